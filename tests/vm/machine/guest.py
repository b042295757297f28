# SPDX-License-Identifier: GPL-2.0
"""A booted guest, as the cases see it."""

import contextlib
import functools
import re
import shlex
import shutil
import signal
import time
from collections.abc import Iterator
from pathlib import Path

from . import archive, build
from .channel import TIMEOUT, Process
from .cpus import CPUS
from .host import MachineError, tool
from .kernels import Kernel
from .qemu import Machine, Qemu, snapshot_of
from .trace import Trace

UNPACK = "cd / && cpio -idu"
KERNEL_TROUBLE = re.compile(
    r"\] (WARNING:|INFO: (task|possible|inconsistent|suspicious|trying))|cut here|BUG[: ]|Oops"
    r"|Kernel panic|UBSAN:|unchecked MSR access|detected stall|NMI received for unknown reason"
    r"|Out of memory|suspected memory leaks|general protection fault")
CHECKER_REPORTS = re.compile(r"BUG: KASAN|UBSAN:|WARNING: (possible|inconsistent|suspicious)")
FIXTURE_WARNS = re.compile(r"cut here|WARNING:.* fixture_(warn|complain)")
SHOW_TASKS = """for task in /proc/[0-9]*/task/*; do
    grep -q '^State:.[DR]' $task/status || [ -e $task/exe ] || continue
    echo "$task $(cat $task/comm)"; head -n 12 $task/stack
done 2>&1 | head -n 200"""


class Guest:
    def __init__(self, machine: Machine, kernel: Kernel, interactive: bool = False) -> None:
        self.machine = machine
        self.kernel = kernel
        self.cpu = CPUS[machine.cpu]
        self.installed: set[str] = set()
        self.spent = False  # set by a case that changes the guest for good
        self.may_warn = False  # in the fixture, and nowhere else
        self.has_crashed = False  # on purpose
        files = archive.project(kernel)
        self.qemu = Qemu(machine, kernel, snapshot_of(machine, kernel), interactive)
        self.channel = self.qemu.channel
        try:
            self.run(f"date -s @{time.time():.0f} && {UNPACK}", stdin=files)
            self.boot_log = self.check()
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self.qemu.close()

    def start(self, command: str, stdin: str | bytes = b"") -> Process:
        """Starts a shell command in /tmp, as root."""
        return self.channel.start(command, stdin.encode() if isinstance(stdin, str) else stdin)

    def run(self, command: str, check: bool = True, timeout: float | None = TIMEOUT,
            stdin: str | bytes = b"") -> Process:
        return self.start(command, stdin).wait(check, timeout)

    def get(self, path: str) -> bytes:
        return self.run(f"cat {shlex.quote(path)}").data

    def put(self, path: str, content: str | bytes | Path) -> None:
        """Writes a file, executable, with any folders that it needs."""
        path = shlex.quote(path)
        self.run(f'mkdir -p "$(dirname {path})" && cat >{path} && chmod 755 {path}',
                 stdin=content.read_bytes() if isinstance(content, Path) else content)

    def install(self, program: str) -> None:
        """Copies one of the host's programs, such as perf, to /usr/bin with its libraries."""
        if program in self.installed:
            return
        path = shutil.which(program, path="/usr/bin:/usr/sbin")
        if not path:
            raise MachineError(f"the host has no {program}; add its package to scripts/setup")
        self.run(UNPACK, stdin=archive.program(Path(path)))
        self.installed.add(program)

    @contextlib.contextmanager
    def trace(self, options: str, timeout: float = TIMEOUT) -> Iterator[Trace]:
        """Runs the reader around a block, which begins once the probes are live."""
        trace = Trace(self.start(f"exec lbrcap-read --json {options}"))
        trace.reader.wait_for("lbrcap-read: tracing", timeout)
        yield trace
        trace.reader.signal(signal.SIGINT)
        trace.finish(timeout)

    def capture(self, options: str, timeout: float = TIMEOUT) -> Trace:
        """Runs a reader that ends by itself, as with "-- COMMAND"."""
        return Trace(self.start(f"exec lbrcap-read --json {options}")).finish(timeout)

    def module_symbols(self, module: str) -> list[tuple[str, int, int]]:
        """The name, address and size of each function of lbrcap or the fixture, if it's loaded."""
        listing = self.run(f"cd /sys/module/{module}/sections && grep -sH . .*text*", check=False)
        sections = {name: int(address, 16)
                    for name, address in re.findall(r"(\S+):(0x\w+)", listing.stdout)}
        table = tool("objdump", "-t", build.modules(self.kernel)[module])
        return [(name, sections[section] + int(offset, 16), int(size, 16))
                for offset, section, size, name
                in re.findall(r"^(\w+) .* F (\S+)\t(\w+) (\S+)$", table, re.M)
                if section in sections and not section.startswith(".init")]

    @functools.cached_property
    def kernel_symbols(self) -> dict[str, int]:
        lines = re.findall(r"^(\w+) . (\S+)$", self.get("/proc/kallsyms").decode(), re.M)
        return {name: int(address, 16) for address, name in reversed(lines)}

    def symbol(self, name: str) -> int:
        """The address of a function of the fixture or lbrcap, or of a symbol of the kernel."""
        for module in build.modules(self.kernel):
            for found, address, _ in self.module_symbols(module):
                if found == name:
                    return address
        return self.kernel_symbols[name]

    @functools.cached_property
    def has_lbr(self) -> bool:
        """Whether this kernel drives this CPU's LBR."""
        caps = self.run("cat /sys/bus/event_source/devices/cpu*/caps/branches", check=False)
        depths = caps.stdout.split() or re.findall(r"(\d+)-deep LBR", self.boot_log)  # before 4.14
        return bool(self.cpu.lbr) and str(self.cpu.depth) in depths

    def load_modules(self) -> None:
        self.run(" && ".join(f"{{ [ -d /sys/module/{name} ] || insmod /modules/{name}.ko; }}"
                             for name in build.modules(self.kernel)))

    def lock_down(self, level: str) -> None:
        """As lockdown=LEVEL at boot, which would have refused the unsigned modules."""
        self.spent = True
        self.run(f"echo {level} >/sys/kernel/security/lockdown")

    def take_log(self) -> str:
        """The kernel's new messages, for a case that expects trouble in them."""
        log = self.run("dmesg -c").stdout
        self.qemu.read_console()
        if CHECKER_REPORTS.search(log):
            raise MachineError(f"one of the kernel's checkers has reported\n{log}")
        return log

    def crash(self, command: str, timeout: float = TIMEOUT) -> str:
        """Runs a command that ends the machine, and returns what came on its console."""
        self.start(command)
        self.qemu.process.wait(timeout)
        self.spent = self.has_crashed = True
        return self.qemu.read_console()

    @property
    def reusable(self) -> bool:
        return not (self.spent or self.channel.closed or self.channel.timed_out)

    def check(self) -> str:
        """Cleans up, and returns the kernel's new messages. Raises if the guest is unwell."""
        log, problem = "", ""
        if self.has_crashed:
            return log
        try:
            if self.channel.timed_out:
                tasks = self.run(SHOW_TASKS, timeout=15 * self.kernel.slowness)
                problem = f"the guest hung\n{tasks.stdout}"
            else:
                reset = self.run("exec reset-guest", check=False)
                log = reset.stdout
                problem = f"a module is stuck: {reset.stderr[-200:]}" if reset.status else ""
        except MachineError as error:
            problem = "the guest died" if self.channel.closed else f"the guest hung: {error}"
        console = self.qemu.read_console()
        if self.may_warn:
            console, log = FIXTURE_WARNS.sub("", console), FIXTURE_WARNS.sub("", log)
        if trouble := KERNEL_TROUBLE.search(console) or KERNEL_TROUBLE.search(log):
            problem = f"the kernel reported {trouble[0].strip('] ')!r}; {problem}"
        if problem:
            raise MachineError(f"{problem}\n{max(console, log, key=len)}")
        return log
