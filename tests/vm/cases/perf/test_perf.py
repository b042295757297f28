# SPDX-License-Identifier: GPL-2.0
"""Debian's unmodified perf on the PMU."""

import re
from pathlib import Path

import pytest

from events import needs_sampling
from expect import epoll_function
from machine.fixture import inputs

MANUAL = Path(__file__).parents[4] / "docs/perf.md"
QUICK = "--no-buildid --no-bpf-event --synth=no"


def shell(guest, script):
    """With a pipe on either side, perf would pass its data through that."""
    return guest.run(f"(set -e\n{script}\n) </dev/null >out && cat out", timeout=600)


def test_script_gives_the_fixtures_path(guest, fixture, perf):
    needs_sampling(guest)
    event = guest.run("lbrcap-read --func fixture_target --perf-event").stdout.strip()
    assert event == f"lbrcap/addr={fixture.address('fixture_target'):#x}/"
    lines = shell(guest, f"perf record {QUICK} -j any,k -e {event} -- fixture walk --seed 8 "
                         "--count 10; perf script -F brstack").stdout.splitlines()
    assert len(lines) == 10
    for value, line in zip(inputs(8, 10), lines):
        stack = [tuple(int(word, 16) for word in entry.split("/")[:2]) for entry in line.split()]
        assert len(stack) >= guest.cpu.depth - 2
        assert stack == fixture.path("walk", value, until="fixture_target")[:len(stack)]


@pytest.mark.slow
def test_the_manuals_recipes(guest, perf):
    needs_sampling(guest)
    if "do_epoll_wait" not in guest.kernel_symbols:
        pytest.skip("the recipes name do_epoll_wait, which this kernel has inlined or lacks")
    guest.install("addr2line")  # perf dies of SIGPIPE if that ends before it writes to it
    recipes = re.findall(r"```sh\n(.*?)```", MANUAL.read_text(), re.S)
    count, script, tree, errors, group = (shell(guest, recipe) for recipe in recipes)
    assert re.search(r"^ +50 +lbrcap/", count.stderr, re.M)
    ends = re.findall(r"^ *\w+ do_epoll_wait *\S+/do_epoll_wait\+0x0/", script.stdout, re.M)
    assert len(ends) >= 45
    assert "__x64_sys_epoll_wait" in tree.stdout and "do_syscall_64" in tree.stdout
    assert [line.split()[0] for line in errors.stdout.splitlines()] == ["epoll"] * 5
    assert epoll_function(guest, "ctl") + "+" in errors.stdout
    assert len(re.findall(r"\d+ +instructions", group.stdout)) == 50


def test_stat_counts_the_calls(guest, perf):
    event = f"lbrcap/addr={guest.symbol('fixture_target'):#x}/"
    counted = guest.run(f"perf stat -x, -e {event} -- fixture walk --count 37", timeout=300)
    assert counted.stderr.split(",")[0] == "37"
