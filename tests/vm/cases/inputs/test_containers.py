# SPDX-License-Identifier: GPL-2.0
"""In namespaces, and with parts of /proc and /sys masked: the host's answer, or the cause."""

import json

import pytest

from machine.trace import Trace, history

WALK = "--func fixture:fixture_target --debug-dir /modules -- fixture walk 7"


@pytest.fixture
def unshare(guest):
    guest.install("unshare")

    def run(options, script, **checks):
        guest.put("/tmp/inside", f"set -e\n{script}")
        if guest.run(f"/usr/bin/unshare {options} true", check=False).status:
            pytest.skip(f"this kernel has no namespace for 'unshare {options}'")
        return guest.run(f"/usr/bin/unshare {options} sh /tmp/inside", **checks)

    return run


def masked(path):
    return f"mount --bind /dev/null {path}"


@pytest.mark.parametrize("options, before", [
    ("--net --ipc --uts", ""), ("--pid --fork --mount-proc", ""), ("--pid --fork", ""),
    ("--mount", masked("/proc/modules")), ("--mount", masked("/proc/kcore")),
    ("--mount", "mount -t tmpfs none /proc/sys"),
])
def test_the_answer_is_the_hosts(guest, fixture, unshare, options, before):
    hit, = Trace(unshare(options, f"{before}\nlbrcap-read --json {WALK}")).finish(60).hits
    assert len(history(hit)) >= guest.cpu.depth - 2
    assert history(hit) == fixture.path("walk", 7, until="fixture_target")[:len(history(hit))]
    assert "paths.c:" in hit["branches"][0]["to_src"]


@pytest.mark.parametrize("options, before, words, cause", [
    ("--mount", masked("/proc/kallsyms"), WALK, "/proc/kallsyms is empty, as when a container"),
    ("--mount", masked("/proc/kallsyms"), "--check", "/proc/kallsyms is empty"),
    ("--mount", masked("/proc/kcore"), "--why -- true", "/proc/kcore is empty"),
    ("--mount", "umount -l /proc", WALK, "mount /proc"),
    ("--user --map-root-user", "", WALK, "outside any user namespace"),
])
def test_or_else_the_cause_is_named(unshare, options, before, words, cause):
    done = unshare(options, f"{before}\nlbrcap-read {words}", check=False)
    assert done.status == 1 and cause in done.stdout + done.stderr


def test_without_sysfs_there_are_hits_and_no_lines(unshare):
    trace = Trace(unshare("--mount", f"umount -l /sys\nlbrcap-read --json {WALK}")).finish(60)
    assert [hit["branches"][0]["to_sym"] for hit in trace.hits] == ["fixture_target+0x0"]
    assert "/sys isn't mounted" in trace.reader.stderr


def test_a_pid_chooses_the_same_hits_live_and_in_the_recording(guest, unshare):
    done = unshare("--pid --fork --mount-proc", """
        sh -c 'until grep -qs tracing log; do sleep 0.1; done; exec fixture walk' & echo $!
        lbrcap-read --func fixture_target --pid $! --write recording 2>log""")
    own, log = int(done.stdout), guest.get("/tmp/log").decode()
    hit, = guest.capture(f"--read recording --pid {own}").hits
    assert hit["pid"] != own and f"{own} is {hit['pid']}" in log
    assert guest.capture(f"--read recording --pid {hit['pid']}").hits == [hit]
    other = guest.capture(f"--read recording --pid {own + 1}")
    assert not other.hits and "recorded in a PID namespace" in other.reader.stderr


def test_the_wall_clock_is_right_in_a_time_namespace(guest, unshare):
    lines = unshare("--time --fork --monotonic 86400", f"lbrcap-read --json {WALK}; date +%s")
    *records, now = map(json.loads, lines.stdout.splitlines())
    wall = (int(records[0]["boot_time_ns"]) + records[1]["time_ns"]) / 1e9
    assert wall == pytest.approx(now, abs=60)
