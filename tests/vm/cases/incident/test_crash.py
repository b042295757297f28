# SPDX-License-Identifier: GPL-2.0
"""insmod lbrcap.ko crash=1: histories in the kernel's log, and --read on that log."""

import re
import subprocess

import pytest
from expect import assert_nothing_attached, needs_ordinary_paths
from incidents import VALUE, arm_for_crashes, kept_before, read_log, start_of_warn, store_of
from machine import build, host
from machine.host import TOP

NOT_CANONICAL, UNMAPPED = 0xdead000000000100, 0xffffffffdeadbe00
PATHS = (TOP / "tests/fixture/paths.c").read_text().splitlines()


def source_of(place):
    file, line = place.split(":")
    assert file.endswith("paths.c")
    return PATHS[int(line) - 1]


def log_of(guest, words):
    """The handler of a #GP turns interrupts on, and now and then one uses up the LBR."""
    for _ in range(3):
        status = guest.run(f"fixture {words}", check=False).status
        log = guest.take_log()
        assert status or " oops: " not in log
        if not re.search(r" oops: .* branches 0,", log):
            break
    return log


def with_lines(guest):
    return "--debug-dir", build.modules(guest.kernel)["fixture"].parent


@pytest.mark.every_kernel
def test_warns_and_oopses(guest, fixture, reader):
    ends = {"warn": start_of_warn(fixture, "warn"), "complain": start_of_warn(fixture, "complain"),
            "oops": store_of(fixture, "oops").address, "bug": start_of_warn(fixture, "bug")}
    cases = [("warn", 0, "WARN_ON(1)"), ("complain", 0, "WARN(1,"), ("oops", 8, "movq"),
             ("oops", UNMAPPED, "movq"), ("oops", NOT_CANONICAL, "movq"), ("bug", 0, "BUG()")]
    arm_for_crashes(guest)
    log = "".join(log_of(guest, f"{name} {VALUE} {address}") for name, address, _ in cases)
    hits = read_log(reader, log, *with_lines(guest))
    assert [hit["at"] for hit in hits] == ["warn"] * 2 + ["oops"] * 4
    needs_ordinary_paths(guest)
    for (name, _, source), hit in zip(cases, hits):
        kept = kept_before(fixture, name, hit, ends[name])
        assert kept >= (12 if guest.kernel.version >= (5, 10) else 1), name
        line = source_of(hit["src"])  # gcc 7 gives a bare trap the line before
        assert source in line or guest.kernel.name == "own" and name in ("warn", "bug")
        assert hit["comm"] == "fixture" and hit["kernel"] == guest.kernel.release


@pytest.mark.every_kernel
def test_a_wild_call_or_jump_names_its_instruction(guest, reader):
    cases = [(name, address) for name in ("wild", "leap") for address in (0, UNMAPPED, 0x10000)]
    # A real CPU faults at such a call. The emulated one jumps, and RHEL 8 then faults again.
    cases += [("wild", NOT_CANONICAL)] * (guest.kernel.version != (4, 18))
    arm_for_crashes(guest)
    log = "".join(log_of(guest, f"{name} {VALUE} {address} --context task")
                  for name, address in cases)
    hits = read_log(reader, log, *with_lines(guest))
    assert len(hits) == len(cases)
    needs_ordinary_paths(guest)
    for (name, address), hit in zip(cases, hits):
        assert hit["branches"], (name, hex(address), hit["flags"])
        culprit = next(branch for branch in hit["branches"]
                       if not any(word in branch["from_sym"] for word in ("thunk", "retpoline")))
        assert culprit["from_sym"].startswith(f"fixture_{name}+")
        assert "address)()" in source_of(culprit["from_src"])
        assert int(hit["branches"][0]["to"], 16) == address
    text = subprocess.run([reader, "--read", "-", "--count", "1"], input=log, text=True,
                          capture_output=True, check=True).stdout.splitlines()
    assert text[-3].split()[-4].startswith("fixture_wild+") and text[-3].endswith("-> 0x0")


@pytest.mark.every_kernel
def test_a_panic_leaves_its_history_on_the_console(guest, fixture, reader):
    end = start_of_warn(fixture, "panic")
    fixture.path("panic", VALUE, until=end)
    arm_for_crashes(guest)
    hit, = read_log(reader, guest.crash(f"fixture panic {VALUE}"))
    assert hit["at"] == "panic"
    assert kept_before(fixture, "panic", hit, end) >= 12


def test_an_oops_that_panics_has_both(guest, reader):
    arm_for_crashes(guest, survive=False)
    oops, panic = read_log(reader, guest.crash("fixture oops 1 8 --context irq"))
    assert (oops["at"], panic["at"]) == ("oops", "panic")
    assert oops["sym"].startswith("fixture_oops") and panic["sym"].startswith("oops_end")


def test_a_fault_that_is_fixed_up_prints_nothing_and_a_storm_little(guest, reader):
    arm_for_crashes(guest)
    assert guest.run("fixture rdmsr 0xdead --count 50 --print").stdout
    guest.run("failures fstat_fault")
    guest.run("lbrcap-read --func fixture_target --where 'arg1 == \"x\"' -- fixture target 4096")
    assert "lbrcap:" not in guest.take_log()
    guest.run("fixture warn --count 20")
    log = guest.take_log()
    assert log.count("WARNING:") == 20 and len(read_log(reader, log)) == 5
    guest.run("rmmod lbrcap")
    assert_nothing_attached(guest)


def test_a_reader_beside_it_gets_the_same_history(guest, reader):
    arm_for_crashes(guest)
    live, = guest.capture(f"--warn -- fixture warn {VALUE}").hits
    logged, = read_log(reader, guest.take_log())
    assert [each["from"] for each in live["branches"]] == [
        each["from"] for each in logged["branches"]] != []


@pytest.mark.kernels("cloud")
def test_source_lines_come_from_the_right_vmlinux_only(guest, reader):
    arm_for_crashes(guest)
    log = guest.crash("echo c >/proc/sysrq-trigger")
    hit, = read_log(reader, log, "--vmlinux", guest.kernel.vmlinux)
    assert hit.get("src", "").startswith("drivers/tty/sysrq.c:"), (hit, log)
    assert all("from_src" in branch for branch in hit["branches"][:3])
    for other in (re.sub(r"(sysrq_handle_crash\+0x\w+/0x)", r"\g<1>1", log),
                  log.replace("kernel 6.1.", "kernel 6.2.")):
        hit, = read_log(reader, other, "--vmlinux", guest.kernel.vmlinux)
        assert "src" not in hit


@pytest.mark.cpus("no-pmu")
def test_without_an_lbr_the_load_fails_and_says_why(guest):
    assert guest.run("rmmod lbrcap; insmod /modules/lbrcap.ko crash=1", check=False).status
    assert "crash=1: " in guest.take_log()


KDUMP = r"""
mkdir -p second/proc second/dev && cp -a /bin /lib* /usr second && rm -rf second/usr/local
printf '%s\n' '#!/bin/sh' 'mount -t proc proc /proc' 'echo SAVED' \
    '/usr/bin/vmcore-dmesg /proc/vmcore | sed "s/^/vmcore: /"' 'sleep 2; reboot -f' >second/init
chmod +x second/init && (cd second && find . | cpio -o -H newc) >initrd
load_kdump vmlinuz initrd \
    'console=ttyS0 quiet nr_cpus=1 reset_devices irqpoll cryptomgr.notests no_timer_check panic=-1'
"""


@pytest.mark.slow
@pytest.mark.boot(args="crashkernel=256M")
@pytest.mark.parametrize("name", ["oops", "panic"])
def test_kdump_runs_and_saves_the_history(guest, reader, name):
    if not all(option in guest.kernel.config for option in ("PROC_VMCORE", "KEXEC_FILE")):
        pytest.skip("this kernel has no kdump that kexec_file_load() can set up")
    guest.put("/usr/bin/vmcore-dmesg", host.setup("vmcore-dmesg"))
    guest.put("/tmp/vmlinuz", guest.kernel.image)
    guest.run(KDUMP)
    arm_for_crashes(guest, survive=False)
    # RHEL 7's second kernel boots on another CPU only with more arguments.
    console = guest.crash(f"fixture {name} {VALUE} 8 --cpu 0", timeout=600)
    assert "SAVED" in console, console[-3000:]
    hit, = read_log(reader, console.split("SAVED")[1])
    assert hit["at"] == name and hit["sym"].startswith(f"fixture_{name}") and hit["branches"]
