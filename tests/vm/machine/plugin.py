# SPDX-License-Identifier: GPL-2.0
"""The pytest plugin that gives each case its guest, and orders the cases so that boots are few."""

import argparse
import collections
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from . import build, matrix
from .cpus import CPUS_WITH_LBR
from .fixture import Fixture
from .guest import Guest
from .host import MachineError
from .kernels import STOCK_KERNELS
from .qemu import Machine

CASES_IN_A_SHARE = 25  # how many cases one of several guests takes on at a time


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("machine")
    matrix.add_options(group.addoption)
    group.addoption("--all", action="store_true", help="every kernel, and the slow cases")
    group.addoption("--slow", action="store_true", help="the slow cases too")


def named(node: pytest.Item, marker: str) -> tuple[str, ...]:
    found = node.get_closest_marker(marker)
    return found.args if found else ()


def cpus_of(case: pytest.Item, options: argparse.Namespace) -> tuple[str, ...]:
    every = case.get_closest_marker("every_cpu")
    if not every:
        return named(case, "cpus")
    thorough = options.all or options.slow or options.cpu
    return CPUS_WITH_LBR if thorough else every.kwargs.get("usually", CPUS_WITH_LBR)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "machine" not in metafunc.fixturenames:
        return
    case = metafunc.definition
    boot = case.get_closest_marker("boot")
    machines = matrix.machines(
        metafunc.config.option,
        kernels=named(case, "kernels"),
        cpus=cpus_of(case, metafunc.config.option),
        usual_kernels=STOCK_KERNELS if case.get_closest_marker("every_kernel") else (),
        **(boot.kwargs if boot else {}))
    metafunc.parametrize("machine", list(machines) or [None], ids=str)


def machine_of(item: Any) -> object:
    """None if the command line leaves the case no machine, and () if it needs none."""
    return item.callspec.params["machine"] if "machine" in item.fixturenames else ()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config,
                                  items: list[pytest.Item]) -> Iterator[None]:
    slow_too = config.option.all or config.option.slow
    items[:] = [item for item in items if machine_of(item) is not None
                and (slow_too or not item.get_closest_marker("slow"))]
    # The busiest machines go first, so that the guests finish together.
    load = collections.Counter(map(machine_of, items))
    items.sort(key=lambda item: (-load[machine_of(item)], str(machine_of(item))))
    seen: collections.Counter[object] = collections.Counter()
    for item in items:
        machine = machine_of(item)
        share = seen[machine] // CASES_IN_A_SHARE
        seen[machine] += 1
        item.add_marker(pytest.mark.xdist_group(f"{list(load).index(machine)}.{share}"))
    yield


class Guests:
    """Keeps one guest running for as long as it is the right one, and well."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.current: Guest | None = None
        self.failures: dict[Machine, str] = {}

    def boot(self, machine: Machine) -> Guest:
        if self.current and self.current.machine == machine and self.current.reusable:
            return self.current
        self.stop()
        if machine not in self.failures:
            try:
                self.current = Guest(machine, matrix.find_kernel(machine.kernel, self.options))
                return self.current
            except MachineError as error:
                self.failures[machine] = str(error)
        if machine.kernel == "own" and "hw perf events fixed" in self.failures[machine]:
            pytest.skip(f"this kernel is too old for the PMU of {machine.cpu}, and warns of it")
        pytest.fail(self.failures[machine], pytrace=False)

    def check(self) -> None:
        try:
            print(self.current.check() if self.current else "", end="")
        except MachineError:
            self.stop()
            raise

    def stop(self) -> None:
        if self.current:
            self.current.stop()
        self.current = None


@pytest.fixture(scope="session")
def guests(pytestconfig: pytest.Config) -> Iterator[Guests]:
    guests = Guests(pytestconfig.option)
    yield guests
    guests.stop()


@pytest.fixture
def guest(guests: Guests, machine: Machine) -> Guest:
    """A guest with lbrcap and the fixture loaded, and nothing running."""
    guest = guests.boot(machine)
    if machine.kernel == "own" and guest.cpu.lbr and not guest.has_lbr:
        pytest.skip(f"{guest.kernel.release} has no driver for the LBR of {machine.cpu}")
    try:
        guest.load_modules()
    except (AssertionError, MachineError):
        guests.check()
        raise
    return guest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: Any) -> Iterator[None]:
    """Checks the kernel as part of the case, so that a warning fails it and it counts once."""
    if "guest" in item.fixturenames:
        run = item.runtest

        def run_and_check() -> None:
            try:
                run()
            finally:
                item.funcargs["guests"].check()

        item.runtest = run_and_check
    yield


@pytest.fixture
def fixture(guest: Guest) -> Fixture:
    """The model of the fixture module."""
    return Fixture(guest)


@pytest.fixture
def perf(guest: Guest) -> None:
    """Puts Debian's perf into the guest."""
    guest.install("perf")


@pytest.fixture(scope="session")
def reader() -> Path:
    """The path of lbrcap-read, to run on the host."""
    return build.programs()["lbrcap-read"]
