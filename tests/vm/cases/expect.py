# SPDX-License-Identifier: GPL-2.0
"""What the cases expect of a history, and of a guest on which nothing is attached."""

import time

import pytest

from machine.trace import history

DOUBTFUL = {"stale", "disturbed", "exhausted"}
DEBUGCTL, ARCH_LBR_CTL, AMD_CONFIG = 0x1d9, 0x14ce, 0xc000010f


def assert_whole(guest, hit, path):
    """Every entry that the capture path left holds the newest branches of `path`."""
    left = guest.cpu.depth - hit["wasted"]
    assert len(path) >= left, "the path is too short to tell"
    assert hit["flags"] == ([] if left else ["exhausted"]), hit
    assert history(hit) == path[:left], hit


def assert_cut(guest, hit, path):
    """The history is `path`, which began at an earlier visit to a probe."""
    left = guest.cpu.depth - hit["wasted"]
    assert history(hit) == path[:left], hit
    if len(path) < left:
        assert hit["flags"] == ["cut"]


def return_path(fixture, name, value, branch="any"):
    """A return's history ends before the instruction that leaves the function."""
    return fixture.path(name, value, until=fixture.exit(name, value), branch=branch)


def needs_ordinary_paths(guest):
    if "PROVE_LOCKING" in guest.kernel.config:
        pytest.skip("the kernel's checkers make its paths too long for the LBR, or for stepping")


def needs_lib(guest):
    if guest.kernel.version < (5, 8):
        pytest.skip("this kernel's blacklist is too short to show that lib/ is safe")


def turn_ftrace_off(guest):
    guest.run("echo 0 >/proc/sys/kernel/ftrace_enabled", check=False)
    if guest.get("/proc/sys/kernel/ftrace_enabled") != b"0\n":
        pytest.skip("this kernel's ftrace can't be turned off")


def epoll_function(guest, call):
    """Some kernels have do_epoll_wait inlined, RHEL 7 has none, and Linux 7 has split the ctl."""
    names = (f"do_epoll_{call}_file", f"do_epoll_{call}", f"__x64_sys_epoll_{call}",
             f"sys_epoll_{call}")
    return next(name for name in names if name in guest.kernel_symbols)


def lbr_is_on(guest):
    msr, bit = {"intel-arch": (ARCH_LBR_CTL, 1), "amd-v2": (AMD_CONFIG, 64)}.get(
        guest.cpu.lbr, (DEBUGCTL, 1))
    return bool(int(guest.run(f"fixture rdmsr {msr} --print").stdout) & bit)


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def assert_nothing_attached(guest):
    """At once: no kprobe, no ftrace hook, no sender, and the LBR off."""
    debugfs = "/sys/kernel/debug"
    assert guest.run(f"cat {debugfs}/kprobes/list {debugfs}/tracing/enabled_functions").stdout == ""
    assert not guest.cpu.lbr or not lbr_is_on(guest)
    eventually(lambda: not guest.run("grep -l ^lbrcap/ /proc/*/comm", check=False).stdout)


def refusal(guest, options):
    """The message of a reader that has to fail at run time, and leave nothing behind."""
    reader = guest.run(f"lbrcap-read {options} -- true", check=False)
    assert reader.status == 1, reader
    return reader.stderr
