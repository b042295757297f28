# SPDX-License-Identifier: GPL-2.0
"""The emulated CPU, as the kernel's own LBR driver decodes it. lbrcap plays no part."""

import errno
from typing import NamedTuple

import pytest

from machine.cpus import CPUS
from machine.fixture import inputs

BRANCH_SAMPLE_TYPES = {"any": 1 << 3, "cond": 1 << 10}
WRONG_PATH = 1

# A register of each kind, and the CPU models that have it.
LEGACY = {"silvermont", "sandybridge", "haswell", "skylake", "icelake", "goldmont", "tremont"}
REGISTERS = {
    0x040: {"silvermont"},  # FROM
    0x1c8: LEGACY,  # LBR_SELECT
    0x1c9: LEGACY,  # TOS
    0x690: LEGACY - {"silvermont", "sandybridge"},  # a 17th FROM, or something else
    0x6c0: LEGACY - {"silvermont"},  # TO
    0x6d0: {"skylake", "icelake", "goldmont", "tremont"},  # a 17th TO
    0xdc0: {"skylake", "icelake", "tremont"},  # INFO
    0x14ce: {"sapphirerapids", "alderlake"},  # LBR_CTL
    0xc000010f: {"zen4"},  # DBG_EXTN_CFG
    0xc0010300: {"zen4"},  # FROM
}


class Entry(NamedTuple):
    source: int
    target: int
    mispredicted: int
    cycles: int
    speculation: int


def take_samples(guest, value, branch="any", cpu=0, under="", periods=(20011, 17389), scale=1):
    """With two periods, since one may keep step with the walk and see only a few places in it.

    The command starts on the other CPU: with a kernel's checkers its exec outlasts the walks.
    """
    guest.run("sysctl kernel.perf_cpu_time_max_percent=0")  # or a busy host means few samples
    lines = [line for period in periods for line in guest.run(
        f"taskset {2 >> cpu} {under} sample_branches {cpu} {period * scale} "
        f"{BRANCH_SAMPLE_TYPES[branch]} fixture walk {value} --repeat {7500 * scale} --cpu {cpu}"
    ).stdout.splitlines()]
    return [[Entry(*(int(field, 0) for field in word.split("/"))) for word in line.split()]
            for line in lines if line]


def sample_walks(guest, fixture, value, branch="any", cpu=0):
    """The samples whose newest entry is a conditional branch of fixture_walk."""
    steps = fixture.path("walk", value, branch="cond")
    # A period has to outlast the end of a PMI, or the samples show little else.
    samples = take_samples(guest, value, branch, cpu, scale=guest.kernel.slowness)
    return [entries for entries in samples if entries[0][:2] in steps]


def agreeing_entries(sample, path):
    """Asserts that the sample is a stretch of the path, and returns that stretch's length."""
    expected = path[path.index(sample[0][:2]):][:len(sample)]
    assert [entry[:2] for entry in sample[:len(expected)]] == expected
    return len(expected)


@pytest.mark.every_cpu
@pytest.mark.parametrize("branch, cpu", [("any", 0), ("cond", 1)])
def test_sampled_branch_stacks_are_the_fixtures_path(guest, fixture, branch, cpu):
    if guest.cpu.lbr == "intel-format-7" and "intel_pmu_lbr_init" not in guest.kernel_symbols:
        pytest.skip("this kernel's driver turns format 7 on, but can't decode its flags")
    value, = inputs(cpu, 1)
    path = fixture.path("walk", value, branch=branch)
    samples = sample_walks(guest, fixture, value, branch, cpu)
    full = [sample for sample in samples if agreeing_entries(sample, path) == guest.cpu.depth]
    assert len(full) >= 3
    # A step goes where it went in the walk before; only a clash in the predictor misses it.
    steps = fixture.path("walk", value, branch="cond")
    missed = [entry.mispredicted for sample in full for entry in sample if entry[:2] in steps]
    assert sum(missed) < len(missed) / 2
    if branch == "any" and guest.cpu.lbr != "intel-format-1":
        # But fixture_leaf never returns to the same place twice in a row
        assert any(entry.mispredicted for sample in full for entry in sample)
    assert {sample[0].cycles > 0 for sample in full} == {guest.cpu.cycles}


@pytest.mark.cpus("zen4")
@pytest.mark.kernels("6.12")  # the driver in RHEL 8 doesn't know the erratum
@pytest.mark.boot(emulator="amd-noise=on")
def test_the_kernel_sees_through_amds_noise(guest, fixture):
    value, = inputs(2, 1)
    path = fixture.path("walk", value)
    samples = sample_walks(guest, fixture, value)
    real = [[entry for entry in sample if entry.speculation != WRONG_PATH] for sample in samples]
    assert max(agreeing_entries(sample, path) for sample in real) >= 11
    assert real != samples, "no wrong-path entry"
    assert all(len(sample) < guest.cpu.depth for sample in samples), "no erratum entry"


@pytest.mark.cpus("zen3", "no-lbr", "no-pmu")
def test_a_cpu_without_lbr_refuses_branch_sampling(guest):
    done = guest.run("sample_branches 0 20011 8 true", check=False)
    assert done.status == 1 and "perf_event_open" in done.stderr


@pytest.mark.cpus(*CPUS)
def test_the_registers_that_a_model_lacks_fault(guest):
    results = guest.run(";".join(f"fixture rdmsr {msr} --print" for msr in REGISTERS)).stdout
    present = {msr for msr, result in zip(REGISTERS, results.split()) if int(result) != -errno.EIO}
    assert present == {msr for msr, models in REGISTERS.items() if guest.cpu.name in models}


def share_stopped_at_a_breakpoint(guest, fixture):
    """How many of the samples end at fixture_target, while a breakpoint is set there.

    Each PMI starts the LBR again, so a period has to outlast a walk and its debug exception.
    """
    target = fixture.address("fixture_target")
    samples = take_samples(guest, 0, under=f"perf stat -e mem:{target:#x}:x",
                           periods=(200003, 173891))
    return sum(entries[0].target == target for entries in samples) / len(samples)


def test_a_debug_exception_stops_the_lbr(guest, fixture, perf):
    assert share_stopped_at_a_breakpoint(guest, fixture) > 0.5


@pytest.mark.boot(emulator="kvm-debug=on")
def test_a_debug_exception_leaves_the_lbr_on_as_under_kvm(guest, fixture, perf):
    assert share_stopped_at_a_breakpoint(guest, fixture) < 0.1
