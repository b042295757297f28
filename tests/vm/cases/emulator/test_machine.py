# SPDX-License-Identifier: GPL-2.0
"""The test machine itself: its commands, its verdicts, and the fixture."""

import random
import signal

import pytest

from machine import build
from machine.fixture import inputs
from machine.host import MachineError


def test_a_command_gives_its_status_and_output(guest):
    done = guest.run("cat; echo trouble >&2; exit 3", check=False, stdin="hello")
    assert (done.status, done.stdout, done.stderr) == (3, "hello", "trouble\n")
    with pytest.raises(AssertionError, match="status 1"):
        guest.run("false")


def test_a_background_command_takes_signals(guest):
    process = guest.start("echo ready >&2; exec sleep 100")
    process.wait_for("ready")
    process.signal(signal.SIGTERM)
    assert process.wait(check=False).status == -signal.SIGTERM


def test_a_large_file_comes_back_whole(guest):
    data = random.Random(1).randbytes(5_000_001)
    guest.put("/tmp/new/file", data)
    assert guest.get("/tmp/new/file") == data


def test_leftovers_are_removed(guest):
    process = guest.start("touch /tmp/left; echo ready; exec sleep 100")
    process.wait_for("ready")
    guest.check()
    assert process.wait(check=False).status == -signal.SIGKILL
    assert guest.run("ls -A /tmp").stdout == ""


def test_a_kernel_warning_is_noticed(guest):
    guest.run("echo '<4>WARNING: CPU: 0 PID: 1 at a test' >/dev/kmsg")
    with pytest.raises(MachineError, match="WARNING"):
        guest.check()


def test_a_hang_is_noticed(guest):
    with pytest.raises(MachineError, match="hung"):
        guest.run("sleep 100", timeout=0.1)
    with pytest.raises(MachineError, match="hung"):
        guest.check()
    guest.channel.timed_out = False


def test_the_model_knows_the_seeded_inputs(guest):
    printed = guest.run("fixture long --seed 7 --count 5 --print").stdout.split()
    assert [int(word) % 2**64 for word in printed] == list(inputs(7, 5))


@pytest.mark.every_kernel
@pytest.mark.parametrize("context", ["quiet", "task", "irq", "nmi"])
def test_the_fixture_runs_in_each_context(guest, context):
    assert guest.run(f"fixture decide 5 -22 --context {context} --print").stdout == "-22\n"


@pytest.mark.every_kernel
def test_the_fixture_has_the_shapes_that_cases_rely_on(guest, fixture):
    assert len(fixture.path("walk", 0, fixture.landmark, "cond")) == 36
    assert len({fixture.exit("decide", choice << 40) for choice in range(3)}) == 3
    tail_jump = (fixture.exit("tail", 0), fixture.address("fixture_long"), "jump")
    assert tail_jump in fixture.branches("tail", 0)
    gcc = int(guest.kernel.config.get("GCC_VERSION", 0)) // 10000
    assert gcc < 8 or any(name.startswith("fixture_split.cold") for name in fixture.functions)
    # gcc 8 jumps back from the cold part to return.
    assert gcc < 9 or fixture.exit("split", 1 << 4) not in fixture.functions["fixture_split"]
    names = [name for name, _, _ in guest.module_symbols("fixture")]
    assert (names.count("fixture_twin"), names.count("fixture_inlined")) == (2, 0)
    assert guest.symbol("fixture_walk") == int(
        guest.run("grep -w fixture_walk /proc/kallsyms").stdout.split()[0], 16)


@pytest.mark.parametrize("mode", ["wait", "invalid", "sleep", "file", "ctl"])
def test_the_epoll_workload_gets_the_results_it_expects(guest, mode):
    assert guest.run(f"epoll {mode} 20").stderr == ""


@pytest.mark.slow
def test_commands_work_under_lockdown(guest):
    if not all(name in guest.kernel.config for name in ("SECURITY_LOCKDOWN_LSM", "SECURITYFS")):
        pytest.skip("this kernel has no lockdown")
    guest.lock_down("confidentiality")
    assert b"[confidentiality]" in guest.get("/sys/kernel/security/lockdown")
    assert not guest.reusable


def test_a_warning_fails_the_next_build_too(tmp_path):
    rules = tmp_path / "Makefile"
    rules.write_text("warned.o:\n\tsleep 0.1; touch $@; echo 'warned.c:1: warning: unused'\n")
    for _ in range(2):
        with pytest.raises(MachineError, match="has warnings"), build.workspace("warning") as top:
            build.make("make", "-C", top, "-f", rules)
