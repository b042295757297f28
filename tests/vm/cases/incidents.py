# SPDX-License-Identifier: GPL-2.0
"""Where the fixture's functions go wrong, and what a history up to there has to be."""

import json
import subprocess

from machine.trace import history

VALUE = 0x5a_c3a5_96e1


def start_of_warn(fixture, name):
    """The trap, or the call with which the kernel begins."""
    return fixture.first(name, VALUE, lambda it: it.name in ("ud2", "ud2b", "ud1", "call")).address


def store_of(fixture, name):
    return fixture.first(name, VALUE, lambda it: it.name == "mov" and "ptr" in it.operands[0])


def kept_before(fixture, name, hit, end):
    """Checks that the history is the newest part of the true path, and returns its length."""
    got = history(hit)
    assert int(hit["ip"], 16) == end
    assert got == fixture.path(name, VALUE, until=end)[:len(got)]
    assert got or hit["flags"]
    return len(got)


def arm_for_crashes(guest, survive=True):
    guest.spent = True
    guest.run(f"rmmod lbrcap && insmod /modules/lbrcap.ko crash=1 && "
              f"echo {int(not survive)} >/proc/sys/kernel/panic_on_oops")


def read_log(reader, log, *options):
    """On the host, from the log alone."""
    done = subprocess.run([reader, "--read", "-", "--json", *options], input=log.encode(),
                          capture_output=True)
    assert done.returncode == 0, done.stderr.decode() + log
    return [each for each in map(json.loads, done.stdout.splitlines()) if each["type"] == "hit"]
