# SPDX-License-Identifier: GPL-2.0
"""The reader's start in the guest, and its replay on the host."""

import re
import subprocess

import tracers
from expect import assert_nothing_attached
from machine import build
from tracers import FUNCTION, meter

pytestmark = tracers.BENCH_MACHINE

FEW, MANY = 10_000, 100_000


def test_the_start(guest, table):
    def launch(command):
        return [meter(guest, f"launch {command}") for _ in range(3)]

    cat = min(run["ns"] for run in launch("cat /proc/kallsyms"))
    first, *later = launch(f"lbrcap-read --func {FUNCTION}")
    runs = {"lbrcap-read, first since insmod": first,
            "lbrcap-read, again": min(later, key=lambda run: run["ns"])}
    table("From exec to tracing, by the guest's clock", ("", "ms", "to cat", "KiB"),
          ("cat /proc/kallsyms", cat // 10**6, "1.00", ""),
          *((label, run["ns"] // 10**6, f"{run['ns'] / cat:.2f}", run["kib"])
            for label, run in runs.items()))
    for run in runs.values():
        assert run["ns"] <= 2 * cat
        assert run["kib"] < 16 << 10


def record(guest, folder, hits):
    done = guest.run(f"lbrcap-read --func fixture_target --rate 0 --buffer 128M "
                     f"--write {hits} -- fixture walk --seed 1 --count {hits}", timeout=900)
    assert tracers.totals(done)["delivered"] == hits
    path = folder / str(hits)
    path.write_bytes(guest.get(f"/tmp/{hits}"))
    return path


def replay(reader, recording, *options):
    """The least CPU time of five runs, in seconds, and the most memory, in KiB."""
    script = 'TIMEFORMAT="%3U %3S"; time /usr/bin/time -f "used %M" "$@" >/dev/null'
    runs = []
    for _ in range(5):
        done = subprocess.run(["bash", "-c", script, "-", reader, "--read", recording, "--json",
                               *options], stderr=subprocess.PIPE, text=True, check=True)
        kib, user, system = done.stderr.split()[-3:]
        runs.append((float(user) + float(system), int(kib)))
    return min(seconds for seconds, _ in runs), max(kib for _, kib in runs)


def test_replay(guest, reader, table, tmp_path):
    few, many = (record(guest, tmp_path, hits) for hits in (FEW, MANY))
    lines = ("--debug-dir", build.modules(guest.kernel)["fixture"].parent)
    for options in ((), lines):
        shown = subprocess.run([reader, "--read", few, "--json", *options], check=True,
                               capture_output=True).stdout
        assert shown.count(b'"from":') >= FEW * (guest.cpu.depth - 2), "the hits aren't full"
        assert (b'"from_src":' in shown) == bool(options)

    runs = {"names": (FEW, *replay(reader, few)),
            "names, ten times the hits": (MANY, *replay(reader, many)),
            "source lines": (MANY, *replay(reader, many, *lines))}
    table("Replay to JSON on the host", ("", "hits", "CPU ms", "hits a second", "KiB"),
          *((label, hits, round(seconds * 1000), round(hits / seconds), kib)
            for label, (hits, seconds, kib) in runs.items()))
    (_, short, short_kib), (_, long, long_kib), (_, with_lines, _) = runs.values()
    assert MANY / long >= 100_000
    assert with_lines <= 2 * long
    assert long <= 11 * short
    assert long_kib <= short_kib + 512  # the pages that address randomisation adds and takes


def test_many_return_probes_cost_little_more_than_five(guest, table):
    def seconds(sites):
        guest.run("rmmod lbrcap && insmod /modules/lbrcap.ko")
        done = guest.run(f"cat /proc/uptime; lbrcap-read {sites} --return --attach kprobe -- true; "
                         "cat /proc/uptime", timeout=900)
        start, end = (float(line.split()[0]) for line in done.stdout.splitlines())
        return int(re.search(r"at (\d+) sites", done.stderr)[1]), end - start

    five = " ".join(f"--func tcp_{name}" for name in ("poll", "ioctl", "sendmsg", "close", "abort"))
    (_, few), (count, many) = runs = seconds(five), seconds("--func 'tcp_*'")
    table("Attaching and detaching return probes, by the guest's clock", ("sites", "ms", "to five"),
          *((str(sites), round(time * 1000), f"{time / few:.2f}") for sites, time in runs))
    assert count > 300 and many <= 4 * few


def test_ctrl_c_ends_a_long_attach(guest):
    guest.run("lbrcap-read --func 'tcp_*' --return --attach kprobe -- touch ran 2>said & "
              "until grep -q tcp_ /sys/kernel/debug/kprobes/list; do :; done; "
              "kill -INT $!; ! wait $! && [ ! -e ran ] && ! grep tracing said", timeout=900)
    assert_nothing_attached(guest)
