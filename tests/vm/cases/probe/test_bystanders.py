# SPDX-License-Identifier: GPL-2.0
"""The LBR is on only for the tasks and the CPUs that a session names."""

import json

import pytest

from expect import assert_nothing_attached, assert_whole, eventually

WIDE = "the whole machine"
WALK = "fixture walk 3"


def accesses_of_a_switch(guest, cpu=0):
    cost = json.loads(guest.run(f"taskset {1 << cpu} meter switches 50").stdout)
    return (cost["reads"] + cost["writes"]) // 2


def assert_all_whole(guest, fixture, trace, count):
    assert len(trace.hits) == count
    for hit in trace.hits:
        assert_whole(guest, hit, fixture.path("walk", 3, until="fixture_target"))


@pytest.mark.every_kernel
def test_others_pay_nothing_for_a_command(guest, fixture):
    bare = accesses_of_a_switch(guest)
    script = f"{WALK}; {WALK} --threads 3; ({WALK} --cpu 1; {WALK} --cpu 0); touch ran; sleep 600"
    with guest.trace(f"--func fixture_target -- sh -c '{script}'") as trace:
        guest.run("until [ -e ran ]; do sleep 0.1; done")
        assert accesses_of_a_switch(guest) == bare
    assert_all_whole(guest, fixture, trace, 6)
    assert "LBR is on" not in trace.reader.stderr
    assert_nothing_attached(guest)


@pytest.mark.cpus("alderlake")
@pytest.mark.kernels("6.12")
def test_a_command_has_an_lbr_on_each_kind_of_core(guest, fixture):
    trace = guest.capture(f"--func fixture_target -- sh -c '{WALK} --cpu 0; {WALK} --cpu 1'")
    assert_all_whole(guest, fixture, trace, 2)


@pytest.mark.parametrize("option, threads", [("--pid", "--threads 2"), ("--tid", "")])
def test_others_pay_nothing_for_a_task(guest, fixture, option, threads):
    bare = accesses_of_a_switch(guest)
    guest.run("mkfifo go")
    task = guest.start(f"read line <go; exec {WALK} {threads}")
    with guest.trace(f"--func fixture_target {option} {task.pid}") as trace:
        assert accesses_of_a_switch(guest) == bare
        guest.run("echo >go")
        task.wait()
    assert_all_whole(guest, fixture, trace, 2 if threads else 1)


def test_many_sessions_dont_take_all_of_a_tasks_counters(guest):
    options = f"--func fixture_target --pid {guest.start('exec sleep 600').pid}"
    with guest.trace(options) as first, guest.trace(options), guest.trace(options) as third:
        pass
    assert WIDE not in first.reader.stderr and WIDE in third.reader.stderr


def test_other_cpus_pay_nothing(guest, fixture):
    bare = accesses_of_a_switch(guest)
    with guest.trace("--func fixture_target --cpu 1") as trace:
        assert accesses_of_a_switch(guest, 0) == bare < accesses_of_a_switch(guest, 1)
        guest.run(f"{WALK} --cpu 1")
    assert_all_whole(guest, fixture, trace, 1)
    assert WIDE not in trace.reader.stderr


def test_the_whole_machine_pays_only_while_a_session_needs_that(guest):
    bare = accesses_of_a_switch(guest)
    with guest.trace("--func fixture_target -- sleep 600"):
        with guest.trace("--func fixture_target --comm nobody") as wide:
            assert accesses_of_a_switch(guest) > bare
        eventually(lambda: accesses_of_a_switch(guest) == bare)
    assert wide.reader.stderr.count(WIDE) == 1


@pytest.mark.cpus("zen4")
@pytest.mark.parametrize("command_first", [False, True])
def test_a_command_leaves_another_reader_its_filter(guest, fixture, command_first):
    """AMD's driver clears the filter whenever it takes an event off a CPU."""
    options = ["--func fixture_target",
               "--func fixture_decide -- sh -c 'while sleep 0.1; do :; done'"]
    with guest.trace(options[command_first]) as first:
        with guest.trace(options[not command_first]) as second:
            guest.run(f"for cpu in 0 1 0 1 0 1; do sleep 0.2; {WALK} --cpu $cpu; done")
    wide, command = (second, first) if command_first else (first, second)
    assert_all_whole(guest, fixture, wide, 6)
    assert command.reader.stderr.count(WIDE) == 1 and "confines" not in command.reader.stderr
    assert ("another user" in command.reader.stderr) == command_first


def test_a_hit_that_a_tasks_lbr_misses_widens_it(guest):
    """perf turns a task's LBR on in this function."""
    name = min(name for name in guest.kernel_symbols if name.startswith("finish_task_switch"))
    trace = guest.capture(f"--func {name} -- sh -c 'for i in 1 2 3 4; do sleep 0.3; done'")
    assert any(hit["flags"] == ["stale"] for hit in trace.hits) and trace.hits[-1]["branches"]
    assert trace.reader.stderr.count(WIDE) == 1


def test_a_hit_in_an_exit_widens_it(guest):
    trace = guest.capture("--func exit_rcu -- sh -c '/bin/true; sleep 0.3; /bin/true; exit'")
    assert trace.hits[-1]["branches"]


@pytest.mark.boot(emulator="slow-msr=on", smp=1)
def test_slow_switches_are_an_overload(guest):
    """Nothing hits the probe. A session of one command has no part in the load, and stays."""
    with guest.trace("--func fixture_target -- sleep 600") as confined:
        wide = guest.start("exec lbrcap-read --func fixture_decide")
        wide.wait_for("tracing")
        guest.start("while meter switches 20000 ordinary; do :; done")
        assert wide.wait(check=False, timeout=30).status == 1
    assert "quarter of a CPU" in wide.stderr
    assert not confined.records
