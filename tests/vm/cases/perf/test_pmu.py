# SPDX-License-Identifier: GPL-2.0
"""The perf PMU, through perf_event_open()."""

import errno
import random

import pytest

from events import (ANY, CALL_STACK, CALLCHAIN, COND, ERRORS, FORMAT_GROUP, INSTRUCTIONS, IP,
                    KERNEL, PERIOD, READ, RETPROBE, TID, command_line, hardware, held, measure,
                    probe, results)
from expect import assert_nothing_attached, eventually, lbr_is_on, return_path
from machine.fixture import inputs
from machine.trace import history

BRANCHES = {"period": 1, "branch": ANY | KERNEL}
REG_DI = 1 << 5


def after_close(guest):
    eventually(lambda: not lbr_is_on(guest))
    assert_nothing_attached(guest)


@pytest.mark.every_cpu(usually=("skylake",))
def test_branch_stacks_are_the_fixtures_path(guest, fixture):
    for branch, word in ((ANY, "any"), (COND, "cond")):
        event = probe(guest, "fixture_target", period=1, sample=IP, branch=branch | KERNEL)
        [seen] = measure(guest, [event], "fixture walk --cpu 0 --seed 4 --count 20")
        assert seen.count == len(seen.samples) == 20
        # RHEL 7 has no short ftrace, and a narrow filter rules out breakpoints.
        waste = 3 if branch == COND and guest.kernel.version < (4,) else 2
        for value, sample in zip(inputs(4, 20), seen.samples):
            kept = len(sample.branches)
            assert kept >= guest.cpu.depth - waste
            assert sample.ip == fixture.address("fixture_target")
            assert sample.branches == fixture.path("walk", value, "fixture_target", word)[:kept]
            verdicts = {0} if guest.cpu.lbr == "intel-format-1" else {1, 2}  # predicted or not
            assert {flags & 3 for flags in sample.branch_flags} <= verdicts
    after_close(guest)


@pytest.mark.parametrize("route, config", [("kprobe", 0), ("ftrace", 0), ("breakpoint", 0),
                                           ("kprobe", RETPROBE), ("breakpoint", RETPROBE)])
def test_ip_call_chain_and_registers_on_every_route(guest, fixture, route, config):
    inner = fixture.address("fixture_inner")
    exits = fixture.exit("inner", 0) - inner + 1 if config and route == "breakpoint" else 0
    event = probe(guest, inner, config, route, exits=exits, period=1, sample=IP | CALLCHAIN,
                  regs=REG_DI)
    [[sample]] = [seen.samples for seen in measure(guest, [event], "fixture outer 0x5678 --cpu 0")]
    assert sample.ip == sample.callchain[0] == inner and sample.regs == [0x5678]
    # A frame pointer leads past the caller, as it does for the kernel's own kprobe events.
    callers = ["fixture_outer", "fixture_call"][not guest.kernel.config.get("UNWINDER_ORC"):]
    for address, caller in zip(sample.callchain[1:], callers):
        assert address in fixture.functions[caller]
    assert len(sample.callchain) > 4


def test_returns_and_their_filters(guest, fixture):
    events = [probe(guest, "fixture_decide", RETPROBE | config, period=1, branch=COND | KERNEL)
              for config in (0, ERRORS, errno.EIO << 16)]
    calls = "; ".join(f"fixture decide 9 {result} --cpu 0" for result in (0, -5, -22, 7))
    seen = measure(guest, events, f"sh -c '{calls}'", "--all --cpu 0")
    assert [(each.count, len(each.samples)) for each in seen] == [(4, 4), (2, 2), (1, 1)]
    branches = seen[2].samples[0].branches
    assert len(branches) >= 8
    assert branches == return_path(fixture, "decide", 9, "cond")[:len(branches)]


def test_a_period_is_honoured_and_a_frequency_means_every_hit(guest):
    events = [probe(guest, "fixture_target", period=7, sample=PERIOD),
              probe(guest, "fixture_target", period=3, freq=True, sample=PERIOD),
              probe(guest, "fixture_target")]
    seen = measure(guest, events, "fixture walk --cpu 0 --count 100")
    assert [each.count for each in seen] == [100] * 3
    periods = [[sample.period for sample in each.samples] for each in seen]
    assert periods == [[7] * 14, [1] * 100, []]


@pytest.mark.parametrize("inherit", [True, False])
def test_a_hundred_children(guest, inherit):
    event = probe(guest, "fixture_target", sample=TID, inherit=inherit, **BRANCHES)
    script = "for i in $(seq 100); do fixture walk --cpu 0; done; exec fixture walk --cpu 0"
    [seen] = measure(guest, [event], f"sh -c '{script}'")
    calls = 101 if inherit else 1
    assert seen.count == len({sample.pid for sample in seen.samples}) == len(seen.samples) == calls
    after_close(guest)


def test_task_and_cpu_events_see_their_own(guest):
    event = probe(guest, "fixture_target")
    both = "sh -c 'fixture walk --cpu 0 --count 2; exec fixture walk --cpu 1 --count 5'"
    counts = [measure(guest, [event], both, options)[0].count
              for options in ("--all --cpu 0", "--all --cpu 1", "", "--cpu 0")]
    assert counts == [2, 5, 5, 0]


def test_a_cgroup_event(guest):
    if "CGROUP_PERF" not in guest.kernel.config:
        pytest.skip("this kernel has no cgroup for perf")
    guest.run("mkdir cg && mount -t cgroup -o perf_event none cg && mkdir -p cg/in")
    try:
        script = "fixture walk --cpu 0; echo $$ >cg/in/tasks; fixture walk --cpu 0 --count 4"
        [seen] = measure(guest, [probe(guest, "fixture_target", **BRANCHES)], f"sh -c '{script}'",
                         "--cgroup cg/in --cpu 0")
    finally:
        guest.run("rmdir cg/in; umount cg")
    assert seen.count == len(seen.samples) == 4


@pytest.mark.parametrize("role", ["leader", "member"])
@pytest.mark.parametrize("options", ["", "--all"])
def test_a_group_reads_its_counters_at_each_hit(guest, role, options):
    def two_samples(turns, branch=0):
        group = [probe(guest, "fixture_marker", period=1, sample=READ, read_format=FORMAT_GROUP,
                       branch=branch),
                 hardware(read_format=FORMAT_GROUP), hardware(INSTRUCTIONS)]
        if role == "member":
            group[:2] = group[1::-1]
        return measure(guest, group, f"fixture counted {turns} --cpu 0",
                       f"--group --cpu 0 {options}")[role == "member"].samples

    def instructions_for(turns):
        """With no branch stack, whose reading takes more or fewer as the LBR's ring turns."""
        first, second = two_samples(turns)
        return second.values[2] - first.values[2]

    assert instructions_for(51000) - instructions_for(1000) == 2 * 50000
    assert [bool(sample.branches) for sample in two_samples(1000, ANY | KERNEL)] == [True, True]


@pytest.mark.kernels("6.12")
def test_an_inherited_group_reads_its_counters(guest):
    group = [probe(guest, "fixture_marker", sample=READ | TID, read_format=FORMAT_GROUP,
                   inherit=True, **BRANCHES), hardware(INSTRUCTIONS, inherit=True)]
    script = "fixture counted 1000 --cpu 0; fixture counted 21000 --cpu 0; true"
    values = [sample.values[1] for sample in
              measure(guest, group, f"sh -c '{script}'", "--group --cpu 0")[0].samples]
    assert (values[3] - values[2]) - (values[1] - values[0]) == pytest.approx(40000, abs=200)


@pytest.mark.parametrize("period", [0, 1])
@pytest.mark.parametrize("sample", [0, READ])
def test_the_lbr_is_on_whatever_the_event_looks_like(guest, period, sample):
    event = probe(guest, "fixture_target", period=period, sample=sample, branch=ANY | KERNEL)
    with held(guest, [event]) as seen:
        assert lbr_is_on(guest)
    assert not seen[0].errno


def test_a_reader_and_an_event_share_a_probe(guest):
    event = probe(guest, "fixture_target", **BRANCHES)
    with held(guest, [event]) as seen:
        with guest.trace("--func fixture_target") as trace:
            guest.run("fixture walk --cpu 0 --seed 1 --count 5")
        guest.run("fixture walk --cpu 0 --count 2")
        assert guest.run("rmmod lbrcap", check=False).status
    assert len(seen[0].samples) == 7
    assert [sample.branches for sample in seen[0].samples[:5]] == list(map(history, trace.hits))

    with guest.trace("--func fixture_target") as trace:
        assert measure(guest, [event], "fixture walk --cpu 0")[0].count == 1
        guest.run("fixture walk")
    assert len(trace.hits) == 2 and all(hit["branches"] for hit in trace.hits)
    guest.run(command_line([event], "true", "--cpu 0") + " && rmmod lbrcap")


def test_unprivileged_users_are_refused_at_every_paranoia(guest):
    events = [probe(guest, "fixture_target"), probe(guest, "fixture_target", exclude_kernel=True),
              probe(guest, "fixture_target", **BRANCHES)]
    setting = "/proc/sys/kernel/perf_event_paranoid"
    usual = guest.get(setting).decode().strip()
    try:
        for level in (-1, 0, 1, 2, 3):
            output = guest.run(f"echo {level} >{setting}; "
                               f"su nobody -c '{command_line(events, 'true', '')}'").stdout
            assert [seen.errno for seen in results(events, output)] == [errno.EACCES] * 3
    finally:
        guest.run(f"echo {usual} >{setting}")


def test_bad_attributes_get_their_errno(guest, fixture):
    target = fixture.address("fixture_target")
    cases = [
        (probe(guest, 0), errno.EINVAL),
        (probe(guest, "init_task"), errno.EINVAL),
        (probe(guest, "capture_hit"), errno.EINVAL),
        (probe(guest, fixture.landmark + 1), errno.EILSEQ),
        (probe(guest, fixture.landmark, RETPROBE), errno.EINVAL),
        (probe(guest, target, 1 << 40), errno.EINVAL),
        (probe(guest, target, 9 << 4), errno.EINVAL),
        (probe(guest, target, ERRORS), errno.EINVAL),
        (probe(guest, target, RETPROBE, exits=2), errno.EINVAL),
        (probe(guest, target, exclude_kernel=True), errno.EINVAL),
        (probe(guest, target, RETPROBE, "ftrace"), errno.EOPNOTSUPP),
        (probe(guest, target, period=1, branch=CALL_STACK | KERNEL), errno.EOPNOTSUPP),
        (probe(guest, target, **BRANCHES), 0),
        (probe(guest, target, period=1, branch=COND | KERNEL), errno.EBUSY),
    ]
    seen = measure(guest, [event for event, _ in cases], "true")
    assert [each.errno for each in seen] == [expected for _, expected in cases]
    after_close(guest)


def test_seeded_malformed_attributes(guest, fixture):
    rng, target = random.Random(7), fixture.address("fixture_target")
    good = probe(guest, target, **BRANCHES)
    pmu = int.from_bytes(bytes.fromhex(good.hex[:8]), "little")

    def malformed():
        fault = rng.choice([{"config": rng.getrandbits(64) | 1 << rng.choice([2, 3, 8, 28, 63])},
                            {"addr": rng.getrandbits(63)},
                            {"addr": target ^ 1 << rng.randrange(40, 64)},
                            {"exits": rng.getrandbits(64) | 1},
                            {"config": RETPROBE, "exits": rng.getrandbits(48) << 16 | 2},
                            {"branch": rng.getrandbits(7) | 1 << rng.choice([7, 8, 9, 11, 40])}])
        return type(good)(pmu, **{"addr": target, **BRANCHES, **fault})

    first, *rest = measure(guest, [good] + [malformed() for _ in range(200)],
                           "fixture walk --cpu 0")
    assert all(each.errno for each in rest)
    assert first.count == 1 and first.samples[0].branches
    after_close(guest)


@pytest.mark.cpus("no-pmu")
def test_counting_needs_no_lbr(guest):
    counted, refused = measure(guest, [probe(guest, "fixture_target"),
                                       probe(guest, "fixture_target", **BRANCHES)],
                               "fixture walk --cpu 0 --count 9")
    assert (counted.count, refused.errno) == (9, errno.EOPNOTSUPP)


@pytest.mark.parametrize("leader", ["hardware", "software"])
def test_a_member_of_a_group_never_deadlocks(guest, leader):
    """Attaching makes events on the CPU whose context Linux 4.0 to 4.16 have locked by then."""
    group = [hardware() if leader == "hardware" else probe(guest, "fixture_inner"),
             probe(guest, "fixture_target", route="breakpoint", branch=ANY | KERNEL)]
    _, seen = measure(guest, group, "fixture walk --cpu 0", "--group --all --cpu 0")
    assert seen.count == 1 or (seen.errno == errno.EOPNOTSUPP and guest.kernel.version < (4, 17))
