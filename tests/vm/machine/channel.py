# SPDX-License-Identifier: GPL-2.0
"""Processes in the guest, through the messages that agent/agent.c defines."""

import contextlib
import os
import socket
import struct
import threading
from collections.abc import Callable

from .host import MachineError

RUN, STDOUT, STDERR, SIGNAL, STARTED, EXITED = range(6)
HEADER = struct.Struct("<iiiI")
TIMEOUT = 120.0


class Process:
    """A shell command in the guest. Its output grows while it runs."""

    def __init__(self, channel: "Channel", command: str) -> None:
        self.channel = channel
        self.command = command
        self.pid = 0
        self.status: int | None = None  # negative if a signal ended it
        self.output = {STDOUT: bytearray(), STDERR: bytearray()}

    @property
    def data(self) -> bytes:
        return bytes(self.output[STDOUT])

    @property
    def stdout(self) -> str:
        return self.data.decode(errors="surrogateescape")

    @property
    def stderr(self) -> str:
        return bytes(self.output[STDERR]).decode(errors="surrogateescape")

    def __repr__(self) -> str:
        return (f"`{self.command}`: status {self.status}\n"
                f"stdout: {self.data[-2000:].decode(errors='replace')}\n"
                f"stderr: {self.output[STDERR][-4000:].decode(errors='replace')}")

    def signal(self, number: int, group: bool = False) -> None:
        """Signals the command or, as a terminal does, its whole process group."""
        if self.status is None:
            self.channel.send(SIGNAL, -self.pid if group else self.pid, number)

    def wait_for(self, text: str, timeout: float = TIMEOUT) -> None:
        """Waits until the text has come on stderr or stdout."""
        def seen() -> bool:
            return any(text.encode() in stream for stream in self.output.values())

        self.channel.wait(lambda: seen() or self.status is not None, timeout, self)
        if not seen():
            raise AssertionError(f"ended without printing {text!r}: {self}")

    def wait(self, check: bool = True, timeout: float | None = TIMEOUT) -> "Process":
        self.channel.wait(lambda: self.status is not None, timeout, self)
        if check and self.status:
            raise AssertionError(self)
        return self


class Channel:
    def __init__(self, stream: socket.socket, doorbell: socket.socket) -> None:
        self.stream = stream
        self.doorbell = doorbell
        self.changed = threading.Condition()
        self.sending = threading.RLock()
        self.closed = False
        self.timed_out = False
        self.agent = Process(self, "boot")
        self.starting: list[Process] = []
        self.processes: dict[int, Process] = {}
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self) -> None:
        with self.stream.makefile("rb") as stream, contextlib.suppress(OSError):
            while len(header := stream.read(HEADER.size)) == HEADER.size:
                kind, pid, value, length = HEADER.unpack(header)
                self.receive(kind, pid, value, stream.read(length))
        with self.changed:
            self.closed = True
            self.changed.notify_all()

    def receive(self, kind: int, pid: int, value: int, data: bytes) -> None:
        with self.changed:
            if (kind, pid) == (STARTED, 1):
                self.agent.pid = pid
            elif kind == STARTED:
                self.processes[pid] = self.starting.pop(0)
                self.processes[pid].pid = pid
            elif pid not in self.processes:  # an orphan, or a child that outlived its command
                return
            elif kind == EXITED:
                self.processes.pop(pid).status = os.waitstatus_to_exitcode(value)
            else:
                self.processes[pid].output[kind] += data
            self.changed.notify_all()

    def wait(self, done: Callable[[], object], timeout: float | None, process: Process) -> None:
        with self.changed:
            self.changed.wait_for(lambda: done() or self.closed, timeout)
            if done():
                return
        if self.closed:
            raise MachineError(f"the guest died during {process}")
        self.timed_out = True
        raise MachineError(f"hung for {timeout} s in {process}")

    def send(self, kind: int, pid: int, value: int, data: bytes = b"") -> None:
        try:
            with self.sending:
                self.doorbell.sendall(b"!")
                self.stream.sendall(HEADER.pack(kind, pid, value, len(data)) + data)
        except OSError as error:
            self.timed_out = True
            raise MachineError(f"the guest takes no more commands: {error}") from None

    def start(self, command: str, stdin: bytes) -> Process:
        process = Process(self, command)
        with self.sending:
            self.starting.append(process)
            self.send(RUN, 0, 0, command.encode(errors="surrogateescape") + b"\0" + stdin)
        self.wait(lambda: process.pid, TIMEOUT, process)
        return process
