# SPDX-License-Identifier: GPL-2.0
"""Recordings that are made in the guest, and read outside it."""

import itertools
import json
import os
import pty
import re
import subprocess

import pytest
from expect import epoll_function, eventually
from machine import build
from machine.host import TOP
from machine.trace import assert_adds_up

FLOOD = "--func fixture_target --rate 0 -- sh -c 'fixture walk --seed 1 --count 1000; sleep 600'"


def replay(reader, recording, *options):
    return subprocess.run([reader, "--read", "-", *options], input=recording, check=True,
                          capture_output=True)


def hits_and_totals(reader, recording):
    *records, totals = map(json.loads, replay(reader, recording, "--json").stdout.splitlines())
    hits = [record for record in records if record["type"] == "hit"]
    assert sum(record["count"] for record in records if record["type"] == "lost") == totals["lost"]
    assert len(hits) == totals["delivered"]
    return hits, assert_adds_up(totals)


@pytest.mark.parametrize("output", [
    "--json --insn", "--summary",
    *(pytest.param(output, marks=pytest.mark.slow) for output
      in ("--format text --insn", "--format brstack", "--summary --json", "--format dot"))])
def test_a_recording_reads_identically_outside(guest, reader, output):
    live = guest.run(
        f"lbrcap-read --write recording {output} --func {epoll_function(guest, 'ctl')} "
        "--func fixture_check --return --args --stack --user --debug-dir /modules -- "
        "sh -c 'epoll ctl 3; fixture check --seed 1 --count 20'")
    assert len(live.data) > 2000
    assert replay(reader, guest.get("/tmp/recording"), *output.split()).stdout == live.data


@pytest.mark.slow
def test_debug_information_can_be_added_outside(guest, reader):
    live = guest.run("lbrcap-read --func fixture_target --write recording --json -- fixture walk")
    recording = guest.get("/tmp/recording")
    folder = build.modules(guest.kernel)["fixture"].parent
    with_lines = guest.run("lbrcap-read --read recording --json --debug-dir /modules").data
    assert b"from_src" in with_lines and b"from_src" not in live.data
    assert replay(reader, recording, "--json", "--debug-dir", folder).stdout == with_lines


def test_a_recording_is_private_and_overwrites_nothing(guest):
    command = "lbrcap-read --func fixture_target --write recording -- fixture walk"
    assert guest.run(f"umask 0; {command}; stat -c %a recording").stdout == "600\n"
    first = guest.get("/tmp/recording")
    done = guest.run(command, check=False)
    assert (done.status, guest.get("/tmp/recording")) == (1, first)
    assert "exists" in done.stderr
    assert "=>" in guest.run("rmmod lbrcap; chown nobody recording; "
                             "su nobody -c 'lbrcap-read --read /tmp/recording'").stdout


@pytest.mark.slow
def test_it_stops_at_the_size(guest, reader):
    guest.run(f"lbrcap-read --write recording --max-size 100K {FLOOD}")
    recording = guest.get("/tmp/recording")
    hits, totals = hits_and_totals(reader, recording)
    assert 98 << 10 < len(recording) <= 100 << 10
    assert hits and totals["filtered"] and "cut_short" not in totals


def test_it_stops_on_a_full_disk(guest, reader):
    guest.run("mkdir disk && mount -t tmpfs -o size=200k none disk")
    try:
        done = guest.run(f"lbrcap-read --write disk/recording {FLOOD}", check=False)
        hits, totals = hits_and_totals(reader, guest.get("/tmp/disk/recording"))
    finally:
        guest.run("umount disk")
    assert done.status == 1 and "No space left" in done.stderr
    assert len(hits) > 150 and "cut_short" not in totals


@pytest.mark.slow
def test_a_killed_reader_leaves_its_hits(guest, reader):
    writer = guest.start("exec lbrcap-read --func fixture_target --write recording")
    writer.wait_for("lbrcap-read: tracing")
    guest.run("fixture walk --count 5; "
              "until lbrcap-read --read recording 2>&1 | grep -q 'after 5 whole'; do :; done")
    writer.signal(9)
    hits, totals = hits_and_totals(reader, guest.get("/tmp/recording"))
    assert len(hits) == 5 and totals["cut_short"]


@pytest.mark.parametrize("environment, has_colour", [
    ({"TERM": "xterm"}, True), ({"TERM": "dumb"}, False), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour(reader, environment, has_colour):
    ours, theirs = pty.openpty()
    subprocess.run([reader, "--read", TOP / "tests/recordings/v1.lbr", "--count", "1"],
                   stdout=theirs, env=environment, check=True)
    assert (b"\033[" in os.read(ours, 4096)) == has_colour
    os.close(ours)
    os.close(theirs)


def test_the_count_ends_the_reading_of_a_pipe(reader):
    with subprocess.Popen([reader, "--read", "-", "--count", "1", "--json"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        process.stdin.write((TOP / "tests/recordings/v1.lbr").read_bytes()[:-1])
        process.stdin.flush()
        assert process.wait(timeout=30) == 0
        _, hit, totals = map(json.loads, process.stdout)
    assert hit["type"] == "hit" and totals["cut_short"]


def test_a_closed_pipe_gets_the_totals_of_the_whole_file(guest):
    live = guest.run("lbrcap-read --func fixture_target --rate 0 --buffer 256K --write recording "
                     "-- fixture walk --repeat 3000")
    head = guest.run("lbrcap-read --read recording | head -n 1")
    for count in (r"\d+ hits:", r"\d+ lost;"):
        assert re.search(count, head.stderr)[0] == re.search(count, live.stderr)[0]


def test_a_rebuilt_module_at_the_same_address_gets_its_own_names(guest, reader, request):
    """The copy has another build ID, and another name for the function that makes the hit."""
    module = build.modules(guest.kernel)["fixture"].read_bytes()
    old_id = guest.get("/sys/module/fixture/notes/.note.gnu.build-id")[16:]
    new_id = old_id[::-1]
    guest.put("/tmp/rebuilt.ko",
              module.replace(old_id, new_id).replace(b"fixture_ioctl\0", b"FIXTURE_IOCTL\0"))
    builds = itertools.cycle([("/modules/fixture.ko", "fixture_ioctl"),
                              ("/tmp/rebuilt.ko", "FIXTURE_IOCTL")])
    addresses = []
    request.addfinalizer(lambda: guest.run("rmmod fixture"))  # later cases get the usual build

    def callers():
        return re.findall(r'"stack":\[[^]]*"sym":"(fixture_ioctl)\+', trace.reader.stdout, re.I)

    with guest.trace("--func msleep_interruptible --comm fixture --stack "
                     "--write recording") as trace:
        for path, name in itertools.islice(builds, 30):
            addresses.append(guest.run(f"rmmod fixture && insmod {path} && fixture sleep 1 && "
                                       "cat /sys/module/fixture/sections/.text").stdout)
            eventually(lambda: len(callers()) >= len(addresses))
            assert callers()[len(addresses) - 1:] == [name]
            if addresses[-2:-1] == addresses[-1:]:
                break
        else:
            pytest.skip("this kernel gives the module another address each time")
    recording = guest.get("/tmp/recording")
    assert old_id in recording and new_id in recording
    assert replay(reader, recording, "--json").stdout == trace.reader.data
