# SPDX-License-Identifier: GPL-2.0
"""Recordings that are made in the guest, and read outside it."""

import json
import os
import pty
import subprocess

import pytest
from expect import epoll_function
from machine import build
from machine.host import TOP
from machine.trace import assert_adds_up

FLOOD = "--func fixture_target --rate 0 -- sh -c 'fixture walk --seed 1 --count 1000; sleep 600'"


def replay(reader, recording, *options):
    return subprocess.run([reader, "--read", "-", *options], input=recording, check=True,
                          capture_output=True)


def hits_and_totals(reader, recording):
    _, *hits, totals = map(json.loads, replay(reader, recording, "--json").stdout.splitlines())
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
