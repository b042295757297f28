# SPDX-License-Identifier: GPL-2.0
"""A long attach or detach can be interrupted, and holds up nobody else."""

import re
import signal

import pytest

from expect import assert_nothing_attached, eventually, needs_lib
from machine import build
from machine.host import tool

# The kernel arms these one by one, for the best part of a minute under emulation.
SLOW_SITES = "--func 'tcp_*' --attach kprobe --branch cond"
LISTED = "grep -c tcp_ /sys/kernel/debug/kprobes/list"


def listed(guest):
    return int(guest.run(LISTED, check=False).stdout)


def start_slow_attach(guest, first=""):
    reader = guest.start(f"exec lbrcap-read {first} {SLOW_SITES} -- touch ran")
    eventually(lambda: listed(guest) > 1)
    return reader


def interrupt(guest, reader, number=signal.SIGINT):
    reader.signal(number)
    reader.wait(check=False)
    assert reader.status != 0 and "tracing" not in reader.stderr
    guest.run("[ ! -e ran ]")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_an_attach_and_the_command_never_runs(guest, number):
    interrupt(guest, start_slow_attach(guest), number)
    assert_nothing_attached(guest)


def test_an_attach_holds_up_no_module_no_end_and_no_guard(guest):
    with guest.trace("--func do_exit --branch cond"):
        hot = guest.start("exec lbrcap-read --func fixture_leaf --branch cond --comm nobody")
        hot.wait_for("tracing")
        reader = start_slow_attach(guest)
    load = guest.start("exec taskset 2 fixture loop 2000 --context task --count 100000000")
    assert hot.wait(check=False).status == 1 and "quarter of a CPU" in hot.stderr
    load.signal(signal.SIGKILL)
    load.wait(check=False)
    guest.run("rmmod fixture && insmod /modules/fixture.ko")
    interrupt(guest, reader)
    assert_nothing_attached(guest)


def test_the_guard_watches_a_site_that_waits_for_the_others(guest):
    is_armed = "grep -q fixture_leaf /sys/kernel/debug/kprobes/list"
    reader = start_slow_attach(guest, "--func fixture_leaf")
    guest.run(is_armed)
    load = guest.start("exec taskset 2 fixture loop 2000 --context task --count 100000000")
    # Seldom, and on the other CPU: what takes time from the load keeps it under the guard's limit.
    guest.run(f"taskset 1 sh -c 'while {is_armed}; do sleep 1; done'", timeout=30)
    load.signal(signal.SIGKILL)
    load.wait(check=False)
    interrupt(guest, reader)
    assert_nothing_attached(guest)


def test_a_search_for_callers_holds_up_no_module(guest):
    """A busy loop on the reader's CPU makes the search outlast an rmmod."""
    needs_lib(guest)
    searching = "grep -Eq 'callers_hazard|graph_build' /proc/vmallocinfo"
    reader = guest.start("exec taskset 2 lbrcap-read --func kstrtoint --attach kprobe --no-lbr "
                         "--duration 0.1")
    load = guest.start(f"until {searching}; do :; done; renice -n 19 -p {reader.pid}; echo slow; "
                       "exec taskset 2 sh -c 'while :; do :; done'")
    load.wait_for("slow")
    guest.run(f"rmmod fixture && {searching} && ! grep kstrtoint /sys/kernel/debug/kprobes/list")
    load.signal(signal.SIGKILL)
    load.wait(check=False)
    guest.run("insmod /modules/fixture.ko")
    assert "tracing" in reader.wait().stderr


def test_a_module_may_go_while_its_site_waits_for_the_others(guest):
    reader = guest.start(f"exec lbrcap-read --func fixture_target {SLOW_SITES.replace('*', 'v4*')}"
                         " --func 'tcp_s*' -- true")
    eventually(lambda: listed(guest) > 1)
    guest.run("rmmod fixture")
    assert reader.wait(check=False).status == 1 and "unloaded" in reader.stderr
    assert "tracing" not in reader.stderr
    guest.run("insmod /modules/fixture.ko")
    assert_nothing_attached(guest)


@pytest.mark.parametrize("at", ["--attach ftrace", "--return --attach kprobe"])
def test_a_batch_outlives_the_reader_that_armed_it(guest, at):
    first = guest.start(f"exec lbrcap-read --func 'fixture_caller?' {at} --output /dev/null")
    first.wait_for("tracing")
    with guest.trace(f"--func fixture_caller2 --func fixture_long {at}") as second:
        first.signal(signal.SIGINT)
        first.wait()
        hooked = guest.get("/sys/kernel/debug/tracing/enabled_functions").decode()
        guest.run("for name in caller1 caller2 long; do fixture $name; done")
    assert "fixture_caller2" in hooked and "fixture_caller1" not in hooked
    assert [hit["probe"] for hit in second.hits] == ["fixture_caller2", "fixture_long"]
    assert_nothing_attached(guest)


def test_the_module_can_be_reloaded_right_after_a_jump(guest, fixture):
    """A kprobe's jump that outlives its module makes the kernel warn at the next one there."""
    for _ in range(3):
        with guest.trace(f"--func {fixture.landmark_spec} --func do_exit --attach kprobe"):
            guest.run("rmmod fixture")
        guest.run("rmmod lbrcap; insmod /modules/lbrcap.ko && insmod /modules/fixture.ko")
    assert guest.capture(f"--func {fixture.landmark_spec} --attach kprobe -- fixture walk").hits


def test_other_modules_keep_most_of_the_static_per_cpu_memory(guest):
    """All modules share 8 KiB, and one that finds too little can't be loaded."""
    sections = tool("size", "-A", build.modules(guest.kernel)["lbrcap"])
    assert int(re.search(r"percpu +(\d+)", sections)[1]) <= 2560
