# SPDX-License-Identifier: GPL-2.0
"""Runs tests, a command or a shell on the emulated machine, after any set-up that it needs."""

import argparse
import contextlib
import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import matrix
from .channel import STDERR, STDOUT
from .guest import Guest
from .host import TOP, MachineError, setup
from .kernels import ALL_KERNELS, STOCK_KERNELS

DEMO = (
    "insmod /modules/lbrcap.ko",
    "lbrcap-read --func do_epoll_wait -- epoll wait 1",
    "lbrcap-read --why -- rmdir /etc",
)


@contextlib.contextmanager
def booted(options: argparse.Namespace, interactive: bool = False) -> Iterator[Guest]:
    """The one guest that the options describe. Trouble in its kernel is an error."""
    machines = list(matrix.machines(options, kernels=matrix.chosen_kernels(options)))
    if len(machines) != 1:
        raise MachineError("give at most one --kernel and one --cpu")
    kernel = matrix.find_kernel(machines[0].kernel, options)
    setup("emulator")
    print(f"Building for Linux {kernel.release} and booting it on an emulated {machines[0].cpu}",
          file=sys.stderr)
    guest = Guest(machines[0], kernel, interactive)
    try:
        for program in options.install:
            guest.install(program)
        for path in options.put:
            guest.put(f"/tmp/{path.name}", path)
        yield guest
        guest.check()
    except MachineError:
        print(guest.qemu.read_console(), file=sys.stderr)
        raise
    finally:
        guest.stop()


def show(guest: Guest, command: str) -> int:
    """Runs a command with its output on ours, and returns its status as a shell would."""
    process = guest.start(command)
    while True:
        guest.channel.wait(lambda: any(process.output.values()) or process.status is not None,
                           None, process)
        with guest.channel.changed:
            for kind, stream in ((STDERR, sys.stderr), (STDOUT, sys.stdout)):
                stream.buffer.write(process.output[kind])
                stream.buffer.flush()
                process.output[kind].clear()
            if process.status is not None:
                return process.status if process.status >= 0 else 128 - process.status


def shell(options: argparse.Namespace) -> int:
    words = options.command
    with booted(options, interactive=not words) as guest:
        guest.load_modules()
        if words:
            return show(guest, words[0] if len(words) == 1 else shlex.join(words))
        return show(guest, "exec sh -i <>/dev/ttyS0 >&0 2>&0")


def demo(options: argparse.Namespace) -> int:
    with booted(options) as guest:
        for command in DEMO:
            print(f"\nguest# {command}", flush=True)
            if status := show(guest, command):
                return status
    return 0


def unit_tests() -> Counter[str]:
    done = subprocess.run(["make", "-s", "-C", TOP, "test-unit"], stdout=subprocess.PIPE, text=True)
    print(done.stdout, end="", flush=True)
    line = "".join(re.findall(r"\d+ passed, \d+ failed.*", done.stdout)[-1:])
    counts = Counter({word: int(count) for count, word in re.findall(r"(\d+) (\w+)", line)})
    if done.returncode or not line:
        counts["failed"] = max(counts["failed"], 1)
    return counts


class Tally:
    """A pytest plugin that adds the outcomes to the counts."""

    def __init__(self, counts: Counter[str]) -> None:
        self.counts = counts

    def pytest_runtest_logreport(self, report: Any) -> None:
        from .results import passed_earlier  # which needs pytest

        if report.when == "call" or not report.passed:
            self.counts["passed" if passed_earlier(report) else report.outcome] += 1


def test(options: argparse.Namespace) -> int:
    import pytest  # set-up may just have installed it

    # Set up here, where the progress can be seen.
    setup("emulator")
    everything = (*ALL_KERNELS, "cloud") if options.all else STOCK_KERNELS
    for name in matrix.chosen_kernels(options) or everything:
        matrix.find_kernel(name, options)

    counts = unit_tests() if options.unit else Counter()
    arguments = [word for word in sys.argv[2:] if word != "--unit"]
    if not any("/" in word or ".py" in word for word in options.others):
        arguments.append(str(TOP / "tests/vm/cases"))
    os.environ["PYTHONPATH"] = str(TOP / "tests/vm")  # for the workers of -n
    status = pytest.main(["-c", str(TOP / "tests/vm/pytest.ini"), "-p", "machine.plugin",
                          "-p", "machine.results", f"--rootdir={TOP}", "--dist=loadgroup",
                          *arguments], [Tally(counts)])
    if status:
        counts["failed"] = max(counts["failed"], 1)
    print(f"{counts['passed']} passed, {counts['failed']} failed"
          + (f", {counts['skipped']} skipped" if counts["skipped"] else ""))
    return int(counts["failed"] > 0)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/vm/run", description=__doc__)
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    parsers = {}
    for action, text in (
            (test, "run the cases; other arguments, such as a file, -k WORD or -n 2, go to pytest"),
            (shell, "run a command in a guest, or without one an interactive shell"),
            (demo, "load lbrcap and show a history")):
        parsers[action] = actions.add_parser(action.__name__, help=text, description=text,
                                             allow_abbrev=False)
        parsers[action].set_defaults(action=action, install=[], put=[])
        matrix.add_options(parsers[action].add_argument)
    add = parsers[test].add_argument
    add("--all", action="store_true", help="every kernel and CPU pair, and the slow cases")
    add("--slow", action="store_true", help="the slow cases too")
    add("--resume", action="store_true", help="keep the results, and run only what has none")
    add("--also", action="append", metavar="COMMIT", help="take that commit's results too")
    add("--unit", action="store_true", help="the unit tests too")
    add = parsers[shell].add_argument
    add("--install", action="append", default=[], metavar="PROGRAM",
        help="copy in a program of the host, such as perf")
    add("--put", action="append", default=[], type=Path, metavar="FILE",
        help="copy a file to the guest's /tmp")
    add("command", nargs="*", metavar="-- COMMAND")

    options, others = parser.parse_known_args()
    if others and options.action is not test:
        parser.error(f"unknown option {others[0]}")
    options.others = others
    return options


def main() -> int:
    options = parse()
    try:
        setup("tools")
        return int(options.action(options))
    except (MachineError, AssertionError, OSError) as error:
        print(f"tests/vm/run: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
