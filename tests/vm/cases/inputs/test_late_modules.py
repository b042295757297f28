# SPDX-License-Identifier: GPL-2.0
"""A module that loads after the reader has started."""

import errno
import signal
import time

import pytest

from expect import assert_nothing_attached, eventually
from machine.host import TOP
from machine.trace import Trace

MAX_HOLD = 20
INSMOD = "insmod /modules/late.ko"
CALL = "echo 1 >/sys/module/late/parameters/call"
CHECK = next(f"late.c:{number}" for number, line
             in enumerate((TOP / "tests/fixture/late.c").read_text().splitlines(), 1)
             if "the check that refuses" in line)


@pytest.mark.every_kernel
def test_its_init_function_has_a_hit_and_the_command_runs_on(guest):
    """The emulator is slow on new code, so an interrupt may well use up the LBR on the way in."""
    for _ in range(4):
        trace = guest.capture(f"--func late:late_init --stack -- sh -c '{INSMOD}; sleep 1; exit 3'")
        hit, = trace.hits
        if hit["flags"] != ["exhausted"]:
            break
        guest.run("rmmod late")
    site, = trace.totals["sites"]
    assert (site["sym"], site["module"], hit["flags"]) == ("late_init+0x0", "late", [])
    assert hit["branches"] and hit["stack"][1]["sym"].startswith("do_one_initcall+")
    if trace.header["branch"] == "any":  # RHEL 7 needs "cond", and its caller may take none
        assert any(branch.get("from_sym", "").startswith("do_one_initcall+")
                   for branch in hit["branches"])
    assert trace.totals["command_status"] == 3 and trace.records[-1]["reason"] == "init_over"


@pytest.mark.every_kernel
def test_why_its_init_function_fails(guest):
    trace = guest.capture("--why --func late:late_init --debug-dir /modules --write recording "
                          f"-- {INSMOD} error={errno.EBUSY}")
    failure, = trace.failures
    assert failure["errno"] == "ENODEV" and failure["origin"]["src"].endswith(CHECK)
    assert guest.capture("--read recording").failures == [failure]


def test_init_code_stays_known_though_another_module_loads(guest):
    """The reader is stopped once it has let the load go on, so both are over before it reads."""
    guest.run("rmmod fixture")
    reader = guest.start("exec lbrcap-read --json --why --func late:late_init --debug-dir /modules "
                         f"-- sh -c '{INSMOD} error={errno.EBUSY} stall=3000; touch over; "
                         "sleep 600'")
    reader.wait_for("tracing the return")
    time.sleep(0.3)
    reader.signal(signal.SIGSTOP)
    # The module's folder tells nothing, since busybox tries a failed load again.
    guest.run("insmod /modules/fixture.ko; until [ -e over ]; do sleep 0.1; done")
    reader.signal(signal.SIGCONT)
    reader.signal(signal.SIGINT)
    failure, = Trace(reader).finish(60).failures
    assert failure["flags"] == []
    assert failure["origin"]["src"].endswith(CHECK)


def test_the_duration_outlasts_the_init_function_and_ends_the_command(guest):
    trace = guest.capture(f"--func late:late_init --duration 6 -- sh -c '{INSMOD}; sleep 600'")
    assert len(trace.hits) == 1 and trace.totals["command_status"] == 128 + signal.SIGTERM


def test_a_glob_in_it_is_traced_from_its_first_call_by_any_task(guest):
    with guest.trace("--func 'late:late_w*' --duration 10m") as trace:
        guest.run(f"{INSMOD} quiet=1 && sleep 1.5 && {CALL}")
    assert [hit["branches"][0]["to_sym"] for hit in trace.hits] == ["late_work+0x0"] * 2
    assert [hit["branches"][0]["from_sym"].partition("+")[0] for hit in trace.hits] == [
        "late_init", "late_call"]


@pytest.mark.parametrize("options, cause", [
    ("--func late:late_work -- true", "none came"),
    ("--func late:late_work --duration 0.3", "none came"),
    ("--func late:late_work", "wait for it with --duration"),
    ("--func late:late_work --func later:work -- true", "can wait for only one"),
])
def test_it_doesnt_come(guest, options, cause):
    done = guest.run(f"lbrcap-read {options}", check=False)
    assert done.status == 1 and "no module 'late' is loaded" in done.stderr and cause in done.stderr


def test_a_refusal_lets_the_load_go_on(guest):
    done = guest.run(f"lbrcap-read --func late:late_wrok -- {INSMOD}", check=False)
    assert done.status == 1 and "similar names: late_work" in done.stderr
    eventually(lambda: guest.run("grep 'late .* Live' /proc/modules", check=False).stdout, 10)
    assert_nothing_attached(guest)


@pytest.mark.parametrize("end", ["the reader is killed", "the loader is killed",
                                 pytest.param("the time is up", marks=pytest.mark.slow)])
def test_a_stopped_reader_holds_the_load_up_only_until(guest, end):
    reader = guest.start("exec lbrcap-read --func late:late_work --duration 10m")
    reader.wait_for("tracing once")
    reader.signal(signal.SIGSTOP)
    began, loader = time.monotonic(), guest.start(f"exec {INSMOD}")
    eventually(lambda: guest.run("sleep 0.5; grep 'late .* Loading' /proc/modules",
                                 check=False).stdout)
    if end == "the time is up":
        loader.wait()
        reader.signal(signal.SIGCONT)
        reader.wait_for("first hits are in no count")
    else:
        (reader if "reader" in end else loader).signal(signal.SIGKILL)
        loader.wait(check=False)
    assert (time.monotonic() - began >= MAX_HOLD) == (end == "the time is up")
