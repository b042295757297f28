# SPDX-License-Identifier: GPL-2.0
"""What the reader can't do gets a message with the cause and the next step."""

import re

import pytest

from machine import build


def refusal(guest, command):
    done = guest.run(command, check=False)
    assert (done.status, done.stdout) == (1, ""), done
    assert "lbrcap-read: tracing" not in done.stderr
    assert "\n  " in done.stderr, "no next step"
    return done.stderr


@pytest.mark.parametrize("command, words", [
    ("rmmod lbrcap; lbrcap-read --func vfs_read", "isn't loaded.*insmod lbrcap.ko"),
    ("su nobody -c 'lbrcap-read --func vfs_read'", "needs root"),
    ("echo 1 >/proc/sys/kernel/kptr_restrict; su nobody -c 'lbrcap-read --func vfs_read --list'",
     "as root"),
    ("lbrcap-read --func fixture_traget", "no function 'fixture_traget'.*names: fixture_target"),
    ("lbrcap-read --func vfs_read --func notify_die -- true", "can't probe notify_die"),
    ("lbrcap-read --func '*'", r"that is \d{5} sites.*1024"),
    ("echo 2 >/proc/sys/kernel/kptr_restrict; lbrcap-read --func vfs_read", "kptr_restrict is 2"),
])
def test_bad_input(guest, command, words):
    assert re.search(words, refusal(guest, command), re.S)


@pytest.mark.slow
@pytest.mark.parametrize("command, words", [
    ("lbrcap-read --func 'nothing_like_*'", "no function matches"),
    ("lbrcap-read --func absent:vfs_read", "no module 'absent'"),
    ("lbrcap-read --func fixture:vfs_read", "no function 'vfs_read' in fixture"),
    ("lbrcap-read --func 0x1000", "in no function"),
    ("lbrcap-read --func fixture_twin+0x5", "ambiguous"),
    ("lbrcap-read --func fixture_walk+0x5 --return", "no site is left"),
    ("lbrcap-read --func paths.c:60", "needs debug information"),
    ("lbrcap-read --func vfs_read --pid 4000000", "--pid"),
    ("lbrcap-read --func vfs_read --vmlinux /modules/fixture.ko", "another build"),
    ("lbrcap-read --func fixture_tail --return --attach breakpoint", "tail call"),
])
def test_rarer_bad_input(guest, command, words):
    test_bad_input(guest, command, words)


def test_a_name_from_a_later_kernel_leads_to_the_system_call(guest):
    if "do_epoll_wait" in guest.kernel_symbols:
        pytest.skip("this kernel has do_epoll_wait")
    assert re.search(r"similar names: \w*sys_epoll_wait\b",
                     refusal(guest, "lbrcap-read --func do_epoll_wait"))


def test_a_refusal_runs_no_command_and_leaves_no_recording(guest):
    refusal(guest, "lbrcap-read --func notify_die --write recording -- touch ran")
    assert guest.run("sleep 0.2; ls").stdout == ""


@pytest.mark.slow
def test_hidden_addresses_are_never_named(guest, fixture):
    address = fixture.address("fixture_target")
    guest.run("echo 2 >/proc/sys/kernel/kptr_restrict")
    hit, = guest.capture(f"--func {address:#x} -- fixture walk").hits
    assert hit["branches"]
    assert not [key for branch in hit["branches"] for key in branch if key.endswith("_sym")]


@pytest.mark.slow
@pytest.mark.cpus("no-pmu", "no-lbr", "zen3")
def test_the_cause_of_no_lbr_is_named(guest):
    causes = {"no-pmu": "virtual machine .* no PMU", "no-lbr": "counters but no LBR",
              "zen3": "AMD Zen 3"}
    message = refusal(guest, "lbrcap-read --func vfs_read")
    assert re.search(causes[guest.cpu.name], message)
    assert "--no-lbr" in message


def module_for_release(kernel, release):
    """lbrcap.ko from this kernel's headers, but for the one that names the release."""
    compiler = next((word for word in kernel.make if word.startswith("CC=")), "CC=gcc")
    with build.workspace(f"{kernel.name}-renamed", kernel.headers, kernel.make) as top:
        header = top / "build/renamed/generated/utsrelease.h"
        header.parent.mkdir(parents=True, exist_ok=True)
        header.write_text(f'#define UTS_RELEASE "{release}"\n')
        build.make(*kernel.make, f"{compiler} -I{header.parents[1]}", "-C", top,
                   "CONFIG_DEBUG_INFO_BTF_MODULES=", f"KDIR={kernel.headers}", "lbrcap.ko")
        return (top / "lbrcap.ko").read_bytes()


def test_a_module_for_another_kernel_doesnt_run(guest):
    """With CONFIG_MODVERSIONS the kernel itself ignores the release that a module was built for."""
    if "MODVERSIONS" not in guest.kernel.config:
        pytest.skip("this kernel refuses such a module by itself")
    release, other = guest.kernel.release, f"{guest.kernel.release}.1"
    guest.put("/tmp/other.ko", module_for_release(guest.kernel, other))
    assert guest.run("rmmod lbrcap && insmod other.ko", check=False).status
    assert f"lbrcap: built for kernel {other}, and not for {release}" in guest.run("dmesg").stdout
    assert f"built for kernel {other}" in refusal(guest, "lbrcap-read --func vfs_read")
    assert f"built for kernel {other}" in guest.run("lbrcap-read --check", check=False).stdout
