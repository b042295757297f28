# SPDX-License-Identifier: GPL-2.0
"""One running emulator."""

import socket
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .archive import initramfs
from .channel import TIMEOUT, Channel
from .cpus import CPUS, DEFAULT_CPU
from .host import setup
from .kernels import DEFAULT_KERNEL, Kernel

BOOT_ARGUMENTS = ("console=ttyS0 loglevel=5 printk.time=1 oops=panic panic=-1 "
                  "cryptomgr.notests no_timer_check tsc=reliable")


@dataclass(frozen=True, order=True)
class Machine:
    """What to boot. Cases with equal machines share a guest."""

    kernel: str = DEFAULT_KERNEL
    cpu: str = DEFAULT_CPU
    args: str = ""  # more boot arguments
    emulator: str = ""  # more CPU properties, such as "kvm-debug=on"
    smp: int = 2
    memory: int = 1024  # MiB
    threads: bool = False  # a host thread for each CPU: only for work that patches no code
    icount: bool = False  # the clock advances 8 ns for each instruction; allows no PMI

    def __str__(self) -> str:
        plain = Machine(self.kernel, self.cpu)
        extras = (value if isinstance(value, str) else f"{name}={value}"
                  for name, value in vars(self).items() if value != getattr(plain, name))
        return "-".join((self.kernel, self.cpu, *extras)).replace(" ", ",")


class Qemu:
    def __init__(self, machine: Machine, kernel: Kernel, interactive: bool) -> None:
        program, files = setup("emulator"), initramfs(kernel)
        self.folder = tempfile.TemporaryDirectory(prefix="lbrcap-")
        self.log = Path(self.folder.name, "console")
        initrd = Path(self.folder.name, "initramfs")
        initrd.write_bytes(files)

        stream, their_stream = socket.socketpair()
        doorbell, their_doorbell = socket.socketpair()
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", int(TIMEOUT), 0))
        cpu = (CPUS[machine.cpu].qemu, "check=off", machine.emulator,
               f"channel-fd={their_stream.fileno()}")
        console = "stdio,signal=off" if interactive else "null"
        command = (
            # The emulator must not outlive a runner that is killed.
            "setpriv", "--pdeathsig=KILL", str(program),
            "-L", "/usr/share/qemu", "-L", "/usr/share/seabios",
            "-nodefaults", "-display", "none", "-no-reboot",
            "-accel", f"tcg,thread={'multi' if machine.threads else 'single'}",
            *(("-icount", "shift=3") if machine.icount else ()),
            "-cpu", ",".join(filter(None, cpu)),
            "-smp", str(machine.smp), "-m", str(machine.memory),
            "-kernel", str(kernel.image), "-initrd", str(initrd),
            "-append", f"{BOOT_ARGUMENTS} {machine.args}",
            "-chardev", f"{console},id=console,logfile={self.log},logappend=on",
            "-chardev", f"socket,id=doorbell,fd={their_doorbell.fileno()}",
            "-serial", "chardev:console", "-serial", "chardev:doorbell")
        with their_stream, their_doorbell, self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, pass_fds=(their_stream.fileno(), their_doorbell.fileno()), stderr=log,
                stdin=None if interactive else subprocess.DEVNULL)
        self.channel = Channel(stream, doorbell)
        self.console_read = 0

    def read_console(self) -> str:
        """What has come on the console since the last call."""
        text = self.log.read_bytes()[self.console_read:]
        self.console_read += len(text)
        return text.decode(errors="replace").replace("\r", "")

    def stop(self) -> None:
        self.process.terminate()  # lets it restore the terminal
        self.channel.stream.shutdown(socket.SHUT_RDWR)
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self.channel.stream.close()
        self.channel.doorbell.close()
        self.folder.cleanup()
