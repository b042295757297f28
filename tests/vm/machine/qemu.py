# SPDX-License-Identifier: GPL-2.0
"""A running emulator, and the snapshots that spare it the boot."""

import contextlib
import hashlib
import json
import shlex
import socket
import struct
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .archive import initramfs
from .channel import TIMEOUT, Channel
from .cpus import CPUS, DEFAULT_CPU
from .host import CACHE, MachineError, digest, locked, setup, tool
from .kernels import DEFAULT_KERNEL, Kernel

BOOT_TIMEOUT = 600
SNAPSHOT_LIFE = 7 * 24 * 3600  # seconds since its last use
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


def arguments(machine: Machine, kernel: Kernel) -> tuple[str, ...]:
    """The emulator and those of its arguments that shape the guest."""
    cpu = (CPUS[machine.cpu].qemu, "check=off", machine.emulator)
    return (str(setup("emulator")), "-L", "/usr/share/qemu", "-L", "/usr/share/seabios",
            "-nodefaults", "-display", "none", "-no-reboot",
            "-accel", f"tcg,thread={'multi' if machine.threads else 'single'}",
            *(("-icount", "shift=3,sleep=off") if machine.icount else ()),
            "-cpu", ",".join(filter(None, cpu)),
            "-smp", str(machine.smp), "-m", str(machine.memory),
            "-kernel", str(kernel.image), "-append", f"{BOOT_ARGUMENTS} {machine.args}")


class Qemu:
    """Boots the kernel or, given a snapshot of that same boot, goes on from there."""

    def __init__(self, machine: Machine, kernel: Kernel, snapshot: Path | None = None,
                 interactive: bool = False) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="lbrcap-")
        self.log = Path(self.folder.name, "console")
        self.console_read = 0
        initrd = Path(self.folder.name, "initramfs")
        initrd.write_bytes(b"\0" if snapshot else initramfs())

        ours, theirs = zip(*(socket.socketpair() for _ in range(3)))
        stream, doorbell, monitor = self.sockets = ours
        stream_fd, doorbell_fd, monitor_fd = fds = [end.fileno() for end in theirs]
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", int(TIMEOUT), 0))
        console = "stdio,signal=off" if interactive else "null"
        command = (
            # The emulator must not outlive a runner that is killed.
            "setpriv", "--pdeathsig=KILL", *arguments(machine, kernel), "-initrd", str(initrd),
            *(("-incoming", f"exec:zstd -dc {shlex.quote(str(snapshot))}") if snapshot else ()),
            "-global", f"x86_64-cpu.channel-fd={stream_fd}",
            "-chardev", f"{console},id=console,logfile={self.log},logappend=on",
            "-chardev", f"socket,id=doorbell,fd={doorbell_fd}",
            "-chardev", f"socket,id=monitor,fd={monitor_fd}",
            "-serial", "chardev:console", "-serial", "chardev:doorbell",
            "-mon", "monitor,mode=control")
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, pass_fds=fds, stderr=log,
                                            stdin=None if interactive else subprocess.DEVNULL)
        for end in theirs:
            end.close()
        self.channel = Channel(stream, doorbell)
        self.monitor = monitor.makefile("rw", buffering=1)

        try:
            self.ask("qmp_capabilities")
            self.await_status("running")
            if not snapshot:
                self.channel.wait(lambda: self.channel.agent.pid, BOOT_TIMEOUT, self.channel.agent)
        except (MachineError, OSError) as error:
            console = self.read_console()
            self.close()
            raise MachineError(f"{machine} didn't start: {error}\n{console}") from None

    def ask(self, command: str, values: dict[str, object] | None = None) -> Any:
        print(json.dumps({"execute": command, "arguments": values or {}}), file=self.monitor,
              flush=True)
        for reply in map(json.loads, self.monitor):
            if "return" in reply:
                return reply["return"]
            if "error" in reply:
                raise MachineError(f"{command}: {reply['error']['desc']}")
        raise MachineError("the emulator has ended")

    def await_status(self, status: str) -> None:
        deadline = time.monotonic() + TIMEOUT
        while self.ask("query-status")["status"] != status:
            if time.monotonic() > deadline:
                raise MachineError(f"the emulator never reached the state '{status}'")
            time.sleep(0.02)

    def save(self, snapshot: Path) -> None:
        """Writes the guest's state, and leaves it stopped."""
        self.ask("migrate-set-parameters", {"max-bandwidth": 1 << 40, "downtime-limit": 100_000})
        self.ask("migrate", {"uri": f"exec:zstd -1 >{shlex.quote(str(snapshot))}"})
        self.await_status("postmigrate")

    def read_console(self) -> str:
        """What has come on the console since the last call."""
        text = self.log.read_bytes()[self.console_read:]
        self.console_read += len(text)
        return text.decode(errors="replace").replace("\r", "")

    def close(self) -> None:
        self.process.terminate()  # lets it restore the terminal
        self.channel.stream.shutdown(socket.SHUT_RDWR)
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        for end in self.sockets:
            end.close()
        self.folder.cleanup()


def snapshot_of(machine: Machine, kernel: Kernel) -> Path:
    """The machine just after its boot, which is done once and then kept in the cache."""
    folder = CACHE / "snapshots"
    snapshot = folder / digest(arguments(machine, kernel), kernel.image.stat().st_mtime_ns,
                               hashlib.sha256(initramfs()).digest())
    with locked(snapshot):
        if not snapshot.exists():
            for old in folder.iterdir():
                if old.stat().st_mtime < time.time() - SNAPSHOT_LIFE:
                    old.unlink(missing_ok=True)
            partial = snapshot.with_suffix(".new")
            with contextlib.closing(Qemu(machine, kernel)) as qemu:
                qemu.save(partial)
            tool("zstd", "--test", partial)
            partial.rename(snapshot)
        snapshot.touch()
    return snapshot
