# SPDX-License-Identifier: GPL-2.0
"""A trace ends when it is told to, whatever the reader is doing."""

import json
import signal

import pytest

from expect import assert_nothing_attached, eventually
from machine.trace import assert_adds_up, assert_losses_add_up

TRACE = "lbrcap-read --func fixture_target --attach ftrace --rate 0 --json"
HOOKS = "/sys/kernel/debug/tracing/enabled_functions"
FLOOD = "fixture walk --cpu 0 --repeat 600"  # more than a pipe and a small socket hold


def is_attached(guest):
    return b"fixture_target" in guest.get(HOOKS)


class Blocked:
    """A reader whose pipe and socket are full, since nothing reads the pipe."""

    def __init__(self, guest, options):
        self.guest = guest
        guest.run("mkfifo pipe go")
        self.pager = guest.start("exec <pipe; read _ <go; exec cat")
        self.reader = guest.start(f"exec {TRACE} --buffer 64K >pipe {options}")
        self.reader.wait_for("lbrcap-read: tracing")

    def finish(self):
        """The probe has to go before the pipe is read."""
        eventually(lambda: not is_attached(self.guest))
        self.guest.run("echo >go")
        self.reader.wait()
        *records, totals = map(json.loads, self.pager.wait().stdout.splitlines())
        assert_losses_add_up(records, assert_adds_up(totals))
        assert totals["delivered"] == sum(record["type"] == "hit" for record in records)
        assert_nothing_attached(self.guest)
        return totals


def flood(guest):
    guest.run(f"for i in 1 2 3; do {FLOOD}; sleep 0.2; done")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_detaches_a_blocked_reader(guest, number):
    blocked = Blocked(guest, "")
    flood(guest)
    blocked.reader.signal(number)
    totals = blocked.finish()
    assert totals["hits"] == 1800 and totals["lost"] and not totals["filtered"]


def test_the_duration_detaches_a_blocked_reader(guest):
    blocked = Blocked(guest, "--duration 5")
    guest.start(f"while :; do {FLOOD}; sleep 0.2; done")
    assert blocked.finish()["lost"]


def test_the_count_detaches_a_blocked_reader(guest):
    """The socket holds as much as one ring, so the last hits wait in the two rings."""
    blocked = Blocked(guest, "--buffer 1M --count 2500")
    guest.run("for cpu in 0 1 0 1 0 1; do fixture walk --cpu $cpu --repeat 500; sleep 0.2; done")
    assert blocked.finish()["delivered"] == 2500


def test_the_commands_end_detaches_a_blocked_reader(guest):
    blocked = Blocked(guest, f"-- sh -c 'for i in 1 2 3; do {FLOOD}; sleep 0.2; done'")
    totals = blocked.finish()
    assert (totals["hits"], totals["command_status"]) == (1800, 0) and totals["lost"]


def test_a_blocked_reader_that_is_killed_leaves_nothing(guest):
    blocked = Blocked(guest, "")
    flood(guest)
    blocked.reader.signal(signal.SIGKILL)
    eventually(lambda: not is_attached(guest))


def test_the_duration_detaches_a_stopped_reader(guest):
    reader = guest.start(f"exec {TRACE} --duration 3")
    reader.wait_for("lbrcap-read: tracing")
    reader.signal(signal.SIGSTOP)
    eventually(lambda: not is_attached(guest))
    reader.signal(signal.SIGCONT)
    assert json.loads(reader.wait().stdout.splitlines()[-1])["type"] == "totals"


def test_a_signal_detaches_while_stderr_is_blocked(guest):
    guest.run("mkfifo pipe")
    guest.start("exec sleep 600 <pipe")
    guest.run("timeout 1 cat /dev/zero >pipe", check=False)
    reader = guest.start(f"exec {TRACE} 2>pipe")
    eventually(lambda: b"pipe_w" in guest.get(f"/proc/{reader.pid}/stack"))
    assert is_attached(guest)
    reader.signal(signal.SIGTERM)
    eventually(lambda: not is_attached(guest))


def attaching(guest, options):
    """A reader that is stopped at the return of its START request."""
    reader = guest.start("exec lbrcap-read --func 'fixture_caller?' --func fixture_target --return "
                         f"--attach kprobe {options} -- touch ran")
    guest.run("until read _ </sys/kernel/debug/kprobes/list; do :; done; "
              f"kill -STOP {reader.pid}; "
              f"until grep -q '^State:.T' /proc/{reader.pid}/status; do :; done")
    if "tracing" in reader.stderr or guest.run("test -e ran", check=False).status == 0:
        pytest.skip("the attach was over before the signal came")
    return reader


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_the_attach_leaves_nothing(guest, number):
    reader = attaching(guest, "--write recording --output hits")
    reader.signal(number)
    reader.signal(signal.SIGCONT)
    assert reader.wait(check=False).status == 1
    assert reader.stderr == "lbrcap-read: interrupted before the trace began\n"
    assert_nothing_attached(guest)
    assert guest.run("ls").stdout == ""


def test_a_stop_during_the_attach_only_delays_it(guest):
    reader = attaching(guest, "")
    reader.signal(signal.SIGCONT)
    assert "lbrcap-read: tracing" in reader.wait().stderr
    assert guest.run("ls").stdout == "ran\n"


def test_a_signal_while_a_file_is_opened_leaves_nothing(guest):
    guest.run("mkfifo unread")
    reader = guest.start(f"exec {TRACE} --write recording --output unread")
    eventually(lambda: b"fifo_open" in guest.get(f"/proc/{reader.pid}/stack"))
    reader.signal(signal.SIGINT)
    assert reader.wait(check=False).status == 1
    assert guest.run("ls").stdout == "unread\n"
