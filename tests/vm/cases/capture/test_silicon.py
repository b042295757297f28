# SPDX-License-Identifier: GPL-2.0
"""What real CPUs do, and the emulated one does only when it is asked to."""

import json
import subprocess

import pytest
from test_neighbours import walk_in_a_storm

from expect import assert_nothing_attached, assert_whole, refusal
from machine.trace import history

EIBRS = [pytest.mark.kernels("6.12"), pytest.mark.cpus("skylake"),
         pytest.mark.boot(emulator="eibrs=on", args="indirect_target_selection=force")]
VULNERABILITIES = "/sys/devices/system/cpu/vulnerabilities"


def with_eibrs(case):
    for mark in EIBRS:
        case = mark(case)
    return case


def check(guest):
    lines = guest.run("lbrcap-read --check --json", check=False).stdout.splitlines()
    return list(map(json.loads, lines))


def finding(lines, name):
    return next(line for line in lines if line.get("name") == name)


@with_eibrs
@pytest.mark.parametrize("branch", ["any_call", "any_call,any_ret"])
def test_its_thunks_on_the_way_in_are_no_history(guest, fixture, branch):
    assert "thunks" in guest.get(f"{VULNERABILITIES}/indirect_target_selection").decode()
    calls = set(fixture.functions["fixture_walk"])
    for site in (fixture.landmark_spec, "fixture_walk --return"):
        hit, = guest.capture(f"--func {site} --attach kprobe --branch {branch} "
                             "-- fixture walk 1").hits
        assert hit["branches"] and calls & set(history(hit)[0]), hit
        assert not any("kprobe" in each.get("from_sym", "") or "handler" in each.get("from_sym", "")
                       for each in hit["branches"]), hit


@with_eibrs
def test_its_thunks_have_a_name_and_fold(guest, reader):
    options = "--func proc_reg_read_iter --func seq_read_iter --func version_proc_show"
    recording = guest.run(f"lbrcap-read {options} --write - -- cat /proc/version").data

    def read(*more):
        return subprocess.run([reader, "--read", "-", *more], input=recording, check=True,
                              capture_output=True).stdout.decode()

    ends = [branch.get(f"{end}_sym", "") for line in map(json.loads, read("--json").splitlines())
            for branch in line.get("branches", ()) for end in ("from", "to")
            if branch[end].startswith("0xffffffffc")]
    assert any(end.startswith("__x86_indirect_its_thunks") for end in ends) and all(ends)
    assert "-> 0xffffffffc" not in read()


@with_eibrs
def test_why_steps_through_its_thunks(guest):
    trace = guest.capture("--why --syscall epoll_ctl -- epoll ctl 1")
    assert len(trace.failures) == 3 and all("origin" in each for each in trace.failures)


@with_eibrs
def test_the_loop_that_clears_the_branch_history_is_folded_and_named(guest):
    """The emulator is slow on new code, so a tick may well get into the first hit's history."""
    hits = guest.run("lbrcap-read --func __x64_sys_epoll_wait -- epoll wait 20").stdout
    text = hits.strip().split("\n\n")[-1]
    assert "clear_bhb_loop" in text and "a mitigation" in text and text.count("clear_bhb") <= 3
    assert "spectre_bhi=vmexit" in finding(check(guest), "mitigations")["remedy"]


@pytest.mark.cpus("silvermont")
def test_format_1_has_no_prediction(guest, fixture):
    hit, = guest.capture("--func fixture_target -- fixture walk 5").hits
    assert_whole(guest, hit, fixture.path("walk", 5, until="fixture_target"))
    assert not any("mispredicted" in branch for branch in hit["branches"])


def sets_a_filter(guest):
    """On Silvermont, which Linux 4.4 takes for an older Atom."""
    return "intel_pmu_lbr_init_slm" in guest.kernel_symbols


@pytest.mark.cpus("silvermont")
def test_a_filter_that_the_kernel_maps_to_nothing_is_refused(guest):
    cause = "no such branches" if sets_a_filter(guest) else "sets no branch filter"
    assert cause in refusal(guest, "--func fixture_target --branch call")
    assert_nothing_attached(guest)
    assert finding(check(guest), "selftest")["status"] == "ok"


@pytest.mark.cpus("silvermont")
@pytest.mark.boot(emulator="kvm-debug=on")
def test_a_return_is_narrowed_only_if_the_kernel_sets_a_filter(guest):
    trace = guest.capture("--func fixture_decide --return -- fixture decide 5")
    assert trace.header["branch"] == ("cond" if sets_a_filter(guest) else "any")
    assert len(trace.hits) == 1


@pytest.mark.cpus("zen4", "skylake")
@pytest.mark.boot(emulator="skid=on")
def test_a_pmi_that_skids_into_a_hit(guest, fixture, reader):
    walk_in_a_storm(guest, fixture, reader, "ftrace --branch cond")


@pytest.mark.cpus("zen4")
@pytest.mark.kernels("6.12")
@pytest.mark.boot(emulator="no-freeze=on")
def test_a_zen_4_whose_lbr_runs_on_in_a_pmi(guest, fixture, reader):
    for route in ("auto", "auto --return"):
        walk_in_a_storm(guest, fixture, reader, route)


@pytest.mark.cpus("skylake")
@pytest.mark.boot(emulator="repeat-newest=on")
def test_a_breakpoint_that_repeats_the_newest_entry_isnt_chosen(guest):
    hit, = guest.capture("--func fixture_decide --return -- fixture decide 5").hits
    assert hit["attach"] == "kprobe" and len(hit["branches"]) > 1
    lines = check(guest)
    assert lines[-1]["status"] == "ok" and "came twice" in finding(lines, "selftest")["text"]
    # The reader holds locks during the self-test, and a kretprobe has lockdep walk them.
    if "PROVE_LOCKING" in guest.kernel.config:
        assert lines[-2]["status"] == "warning" and "only some hits" in lines[-2]["text"]


@pytest.mark.cpus("sapphirerapids", "zen4", "skylake")
def test_a_vcpus_history_is_flagged_where_it_may_be_its_guests(guest):
    if "PREEMPT_NOTIFIERS" not in guest.kernel.config:
        pytest.skip("this kernel has no KVM")
    for branch in ("any", "cond"):
        hit, = guest.capture(f"--func fixture_target --branch {branch} "
                             "-- fixture walk 1 --context vcpu").hits
        assert hit["flags"] == ["disturbed"] * (branch == "cond" and guest.cpu.name != "skylake")


def msr_reads_of_a_hit(guest, fixture):
    bare = json.loads(guest.run("meter calls 20 100").stdout)
    with guest.trace("--func do_epoll_wait --func fixture_target") as trace:
        probed = json.loads(guest.run("meter calls 20 100").stdout)
        guest.run("fixture walk 7")
    assert_whole(guest, trace.hits[-1], fixture.path("walk", 7, until="fixture_target"))
    return probed["reads"] - bare["reads"]


@pytest.mark.cpus("sapphirerapids")
@pytest.mark.kernels("6.12")
def test_xsaves_reads_an_architectural_lbr(guest, fixture):
    assert msr_reads_of_a_hit(guest, fixture) <= 2


@pytest.mark.cpus("sapphirerapids")
@pytest.mark.kernels("6.12")
@pytest.mark.boot(emulator="no-xsaves=on")
def test_without_xsaves_the_msrs_are_read(guest, fixture):
    assert msr_reads_of_a_hit(guest, fixture) > 90


@pytest.mark.cpus("sapphirerapids")
@pytest.mark.kernels("6.12")
@pytest.mark.boot(emulator="bad-xsaves=on")
def test_an_xsaves_that_fails_the_self_test_isnt_used(guest, fixture):
    assert msr_reads_of_a_hit(guest, fixture) > 90


@pytest.mark.cpus("zen4")
@pytest.mark.boot(emulator="amd-noise=on")
def test_a_fused_branch_has_its_kind(guest):
    text = guest.run("lbrcap-read --func fixture_target --verbose "
                     "-- fixture walk --seed 1 --count 20").stdout
    kinds = [line.split()[0] for line in text.splitlines() if " -> " in line]
    assert "cond" in kinds and set(kinds) <= {"cond", "jump", "call", "ret"}, text


def test_check_measures_a_hit_and_a_switch(guest):
    lines = check(guest)
    trials = {(line["at"], line["attach"]): line["cycles"] for line in lines if "cycles" in line}
    cost = finding(lines, "cost")
    assert cost["hit_cycles"] == trials["entry", "ftrace"] > 0
    assert cost.get("switch_cycles", 0) > 0, cost["text"]
    with guest.trace("--func fixture_target"):
        assert "in use" in finding(check(guest), "cost")["text"]
