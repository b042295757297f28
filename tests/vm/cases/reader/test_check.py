# SPDX-License-Identifier: GPL-2.0
"""lbrcap-read --check: its self-test on each CPU, and its diagnosis of each obstacle."""

import json
import re

import pytest

from events import ANY, KERNEL, hardware, held
from expect import needs_ordinary_paths

PLAN = {("entry", "ftrace"), ("entry", "kprobe"), ("entry", "breakpoint"), ("offset", "kprobe"),
        ("offset", "breakpoint"), ("return", "kprobe"), ("return", "breakpoint")}


class Check:
    """One run of --check --json. Mounts that `before` makes end with it."""

    def __init__(self, guest, options="", before="", user="root"):
        command = f"lbrcap-read --check --json {options}"
        if user != "root":
            command = f"su {user} -c '{command}'"
        guest.put("/tmp/check", f"set -e\n{before}\n{command}")
        self.reader = guest.run("unshare -m sh /tmp/check", check=False)
        print(self.reader.stdout, self.reader.stderr)
        *lines, verdict = map(json.loads, self.reader.stdout.splitlines())
        self.findings = [line for line in lines if line["type"] == "check"]
        self.trials = {(line["at"], line["attach"], line["branch"]): line["cpus"]
                       for line in lines if line["type"] == "selftest"}
        self.failed = {line["name"] for line in self.findings if line["status"] == "failed"}
        self.verdict = verdict["status"]
        assert verdict["type"] == "verdict"
        assert self.reader.status == (0 if self.verdict == "ok" else 1)
        assert (self.verdict == "failed") == bool(self.failed)
        assert all(line["remedy"] for line in self.findings
                   if line["status"] in ("failed", "warning"))

    def __getitem__(self, name):
        return next(line for line in self.findings if line["name"] == name)

    def results(self, *trial):
        return {cpu["result"] for cpu in self.trials[trial]}


def installed(guest, module="/modules/lbrcap.ko"):
    """Commands that install a module until the check ends."""
    folder = f"/lib/modules/{guest.kernel.release}"
    return (f"mkdir -p /lib/modules; mount -t tmpfs none /lib/modules; mkdir -p {folder}/extra\n"
            f"cp {module} {folder}/extra/lbrcap.ko; echo extra/lbrcap.ko: >{folder}/modules.dep")


@pytest.mark.every_cpu(usually=("skylake",))
def test_passes_on_every_cpu(guest):
    check = Check(guest)
    assert check.verdict == "ok"
    assert check["kernel"]["release"] == guest.kernel.release
    assert check["hypervisor"]["signature"] == "TCGTCGTCGTCG"
    assert (check["lbr"]["lbr"], check["lbr"]["depth"]) == (guest.cpu.lbr, guest.cpu.depth)
    assert check["lbr_users"]["status"] == check["selftest"]["status"] == "ok"
    assert {trial[:2] for trial in check.trials} == PLAN
    for (at, attach, branch), cpus in check.trials.items():
        assert [cpu["cpu"] for cpu in cpus] == list(range(guest.machine.smp))
        assert check.results(at, attach, branch) <= {"right", "exhausted"}
        if branch == "any":
            exhausted = "exhausted" in check.results(at, attach, branch)
            assert exhausted == ((at, attach, "cond") in check.trials)


@pytest.mark.slow
def test_waste_is_that_of_a_real_hit(guest):
    """On the reader's CPU: the others are tested in an interrupt, where the way in differs."""
    check = Check(guest, before="taskset -p 1 $$ >/dev/null")
    for attach in ("ftrace", "kprobe", "breakpoint"):
        hit, = guest.capture(
            f"--func fixture_target --attach {attach} --branch any -- fixture walk 1").hits
        assert check.trials["entry", attach, "any"][0]["wasted"] == hit["wasted"]


@pytest.mark.cpus("zen4")
def test_a_route_that_uses_up_the_lbr_is_tried_with_cond(guest):
    check = Check(guest)
    assert check.results("return", "kprobe", "any") == {"exhausted"}
    assert "wrong" not in check.results("return", "kprobe", "cond")
    needs_ordinary_paths(guest)
    assert check.results("return", "kprobe", "cond") == {"right"}
    with guest.trace("--func fixture_target --branch any"):
        check = Check(guest)
    assert check.verdict == "ok"
    assert '"cond" can\'t be tried' in check["selftest"]["text"]


@pytest.mark.boot(smp=4)
@pytest.mark.slow
def test_text_groups_the_online_cpus(guest):
    guest.run("echo 0 >/sys/devices/system/cpu/cpu1/online")
    guest.run("lbrcap-read --check --output report")
    text = guest.get("report").decode()
    for at, attach in PLAN:
        rows = re.findall(rf"^  {at} +{attach} +any +\w+ +\d+ +\d+  (\S+)$", text, re.M)
        assert sorted(re.findall(r"\d", ",".join(rows))) == ["0", "2", "3"]
        assert attach != "breakpoint" or rows == ["0,2-3"]
    assert re.search(r"^cpu +ok .* 3 online$", text, re.M)
    assert text.endswith("\nlbrcap works here\n") and "\033" not in text


@pytest.mark.cpus("no-pmu", "no-lbr", "zen3")
def test_no_lbr_has_its_cause_with_or_without_the_module(guest):
    cause = {"no-pmu": "given no PMU", "no-lbr": "counters but no LBR",
             "zen3": "Zen 3, which is unsupported"}[guest.cpu.name]
    check = Check(guest)
    assert check.failed == {"lbr"} and not check.trials
    assert cause in check["lbr"]["text"] and "--no-lbr" in check["lbr"]["remedy"]
    guest.run("rmmod lbrcap")
    unaided = Check(guest, user="nobody")["lbr"]
    if guest.cpu.name == "no-lbr" and not has_caps(guest):
        assert unaided["status"] == "unknown"
    else:
        assert unaided == check["lbr"]


@pytest.mark.cpus("zen3")
@pytest.mark.boot(emulator="family=23,model=49")
@pytest.mark.slow
def test_zen2_is_named(guest):
    assert "Zen 2, which is unsupported" in Check(guest)["lbr"]["text"]


def has_caps(guest):
    """Before Linux 4.14 sysfs doesn't describe the LBR."""
    return not guest.run("test -d /sys/bus/event_source/devices/cpu/caps", check=False).status


def assert_depth_is_from_sysfs(guest, check):
    if has_caps(guest):
        assert check["lbr"]["depth"] == guest.cpu.depth
    else:
        assert check["lbr"]["status"] == "unknown"


def test_without_root(guest):
    check = Check(guest, user="nobody")
    assert check.verdict == "unknown" and not check.trials
    assert check["module"]["loaded"] and "as root" in check["module"]["remedy"]
    assert_depth_is_from_sysfs(guest, check)


def test_without_the_module(guest):
    guest.run("rmmod lbrcap")
    check = Check(guest)
    assert check.failed == {"module"} and "insmod" in check["module"]["remedy"]
    assert_depth_is_from_sysfs(guest, check)


def test_an_installed_module(guest):
    guest.run("rmmod lbrcap")
    check = Check(guest, before=installed(guest), user="nobody")
    assert check.verdict == "unknown" and check["module"]["text"] == "installed, but not loaded"
    check = Check(guest, before=installed(guest, "/etc/passwd"))
    assert check.failed == {"module"} and "modprobe" in check["module"]["remedy"]
    assert Check(guest, before=installed(guest)).verdict == "ok"


def test_lockdown(guest):
    if not all(name in guest.kernel.config for name in ("SECURITY_LOCKDOWN_LSM", "SECURITYFS")):
        pytest.skip("this kernel has no lockdown that can be switched on")
    assert Check(guest)["lockdown"]["level"] == "none"
    assert Check(guest, before="umount /sys/kernel/security")["lockdown"]["status"] == "unknown"
    guest.lock_down("integrity")
    check = Check(guest)
    assert check.verdict == "ok" and check["signatures"]["enforced"]

    guest.lock_down("confidentiality")
    check = Check(guest)
    assert check.failed == {"lockdown", "selftest"} and not check.trials
    assert "lockdown=integrity" in check["lockdown"]["remedy"]
    refused = guest.run("lbrcap-read --func fixture_target -- true", check=False)
    assert refused.status == 1 and "locked down" in refused.stderr

    guest.run("rmmod lbrcap")
    check = Check(guest, before=installed(guest))
    assert "mokutil" in check["signatures"]["remedy"] and "signature" in check["module"]["remedy"]


@pytest.mark.slow
def test_securelevel_stops_only_unsigned_modules(guest):
    check = Check(guest, before="mount -t tmpfs none /sys/kernel/security\n"
                                "echo 1 >/sys/kernel/security/securelevel")
    assert check.verdict == "ok"
    assert check["lockdown"]["level"] == "securelevel" and check["signatures"]["enforced"]


@pytest.mark.parametrize("branch, verdict", [("any_call", "failed"), ("any", "ok")])
def test_a_pinned_perf_event(guest, perf, branch, verdict):
    holder = guest.start(f"exec perf record -a -e cycles:D -c 4000000000 -j {branch},k -o data "
                         "--no-buildid --synth=no -- sh -c 'echo ready >&2; sleep 600'")
    holder.wait_for("ready")
    check = Check(guest)
    assert check.verdict == verdict
    assert check["lbr_users"]["foreign_cpus"] == guest.machine.smp
    assert f"perf (pid {holder.pid})" in check["lbr_users"]["remedy"]
    if verdict == "failed":
        assert check.failed == {"lbr_users"}
        assert "a pinned perf event holds the LBR" in check["lbr_users"]["text"]


@pytest.mark.cpus("silvermont")
def test_a_pinned_event_with_the_same_filter_only_bars_the_second_try(guest):
    """A kprobe uses up an LBR of eight entries."""
    with held(guest, [hardware(period=10**9, branch=ANY | KERNEL, pinned=True)]):
        check = Check(guest)
    assert check.verdict == "ok" and check.results("entry", "kprobe", "any") == {"exhausted"}
    assert {trial[:2] for trial in check.trials} == PLAN


@pytest.mark.parametrize("options, tested", [
    ("--branch cond", {"cond"}), ("--branch any --user", {"any"}), ("--branch any_call", set())])
def test_beside_a_reader(guest, options, tested):
    with guest.trace(f"--func fixture_target {options}") as trace:
        check = Check(guest)
        guest.run("fixture walk --seed 1 --count 3")
    assert check["lbr_users"]["sessions"] == 1 and options in check["lbr_users"]["text"]
    assert {trial[2] for trial in check.trials} == tested
    assert check.verdict == ("ok" if tested else "unknown")
    assert len(trace.hits) == 3 and all(hit["branches"] for hit in trace.hits)


@pytest.mark.slow
def test_taken_debug_registers_are_only_a_warning(guest):
    functions = "".join(f"--func fixture_{name} " for name in ("target", "leaf", "marker", "walk"))
    with guest.trace(f"{functions} --attach breakpoint"):
        check = Check(guest)
    assert check.verdict == "ok"
    assert (check["selftest"]["status"], check["selftest"]["attach"]) == ("warning", "breakpoint")


def test_disarmed_kprobes_fail(guest):
    switch = "/sys/kernel/debug/kprobes/enabled"
    guest.run(f"echo 0 >{switch}")
    try:
        check = Check(guest)
    finally:
        guest.run(f"echo 1 >{switch}")
    assert check.failed == {"selftest"} and switch in check["selftest"]["remedy"]


def test_kptr_restrict(guest):
    check = Check(guest, before="echo 2 >/proc/sys/kernel/kptr_restrict")
    assert check.failed == {"kptr_restrict"}
    assert "kptr_restrict=1" in check["kptr_restrict"]["remedy"]
    assert Check(guest, before="echo 1 >/proc/sys/kernel/kptr_restrict").verdict == "ok"


@pytest.mark.slow
def test_a_kernel_without_kprobes(guest):
    check = Check(guest, user="nobody", before="grep -v ' register_kprobe$' /proc/kallsyms >syms\n"
                                               "mount --bind syms /proc/kallsyms")
    assert check.failed == {"kernel"} and "CONFIG_KPROBES" in check["kernel"]["text"]


def test_live_patches_are_named(guest):
    check = Check(guest, user="nobody", before="""mount -t tmpfs none /sys/kernel; cd /sys/kernel
        mkdir -p livepatch/on livepatch/off kpatch/patches/old
        echo 0 >livepatch/off/enabled; echo 1 | tee livepatch/on/enabled >kpatch/patches/old/enabled
        """)
    assert check["live_patches"]["text"] == "on, old"
    assert Check(guest, user="nobody")["live_patches"]["count"] == 0


def test_debug_information_of_another_build_is_refused(guest):
    check = Check(guest, "--vmlinux /modules/fixture.ko", user="nobody")
    assert check.failed == {"debuginfo"} and "another build" in check.reader.stderr


@pytest.mark.slow
@pytest.mark.kernels("cloud")
@pytest.mark.boot(memory=3072)
def test_debug_information_is_found_without_root(guest):
    assert not Check(guest, user="nobody")["debuginfo"]["found"]
    guest.put("/tmp/debug/vmlinux", guest.kernel.vmlinux)
    assert Check(guest, "--debug-dir /tmp/debug", user="nobody")["debuginfo"]["found"]
