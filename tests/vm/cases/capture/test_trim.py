# SPDX-License-Identifier: GPL-2.0
"""The module's trimming, built for the host and fed arrays in place of an LBR."""

import ctypes
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from machine.host import TOP, tool

PROGRAM, OWN, MARK, HANDLER, HELPER, IRET, NMI, THUNK, NMI_HELPER = (
    0xffffffff81000000 + (area << 20) for area in range(9))
STALE, DISTURBED, EXHAUSTED, CUT = 1, 2, 4, 8
DEPTH = 8
SITE = PROGRAM + 0x1000
# Newest first, and each leads straight to the one before it.
PATH = [(SITE - 0x20 * age - 0x18, SITE - 0x20 * age - 8) for age in range(DEPTH)]
BY_FTRACE = [(HANDLER + 8, OWN), (SITE, HANDLER)]


class Branch(ctypes.Structure):
    _fields_ = [(name, ctypes.c_uint64) for name in ("source", "target", "details")]


class History(ctypes.Structure):
    _fields_ = [("branches", ctypes.POINTER(Branch)), ("end", ctypes.c_uint64),
                *((name, ctypes.c_uint8) for name in ("nr", "wanted", "wasted", "flags"))]


@pytest.fixture(scope="module")
def trim(tmp_path_factory):
    built, here = tmp_path_factory.mktemp("trim") / "trim.so", Path(__file__).parent
    tool("cc", "-shared", "-fPIC", "-Wall", "-Werror", "-o", built, f"-I{TOP}/include",
         f"-I{TOP}/module", "-include", here / "trim_host.h", here / "trim_host.c",
         *TOP.glob("module/capture/trim_*.c"))
    library = ctypes.CDLL(str(built))

    def run(entries, ip=SITE, narrow=False, debug=False, nmi=False, user=False, way_out=0,
            depth=DEPTH, wanted=None, function=(PROGRAM + 0x800, 0x1000), returned_to=HANDLER,
            thunks=None, partly_learned=False):
        history = History((Branch * depth)(), wanted=wanted or depth)
        hit = (ctypes.c_uint64 * 9)(ip, *function, way_out, returned_to, *(thunks or ()))
        bits = (narrow | debug << 1 | nmi << 2 | user << 3 | (thunks is not None) << 4
                | partly_learned << 5)
        reads = library.trim_array((Branch * depth)(*entries[:depth]), depth, hit, bits,
                                   ctypes.byref(history))
        kept = [(branch.source, branch.target) for branch in history.branches[:history.nr]]
        return SimpleNamespace(kept=kept, wasted=history.wasted, flags=history.flags,
                               end=history.end, reads=reads)
    return run


def test_ftraces_way_in_costs_one_read(trim):
    found = trim(BY_FTRACE + PATH)
    assert (found.kept, found.wasted, found.flags, found.reads) == (PATH[:6], 2, 0, 1 + 3 * 6)
    assert trim(BY_FTRACE + PATH, wanted=2).reads == 1 + 3 * 2


def test_a_debug_exception_wastes_nothing(trim):
    found = trim(PATH, debug=True)
    assert (found.kept, found.wasted, found.flags) == (PATH, 0, 0)
    assert trim([(HELPER, HELPER + 8)] + PATH, debug=True).flags == STALE


def test_a_return_ends_before_its_thunk(trim):
    found = trim([(HANDLER + 8, OWN), (THUNK + 1, HANDLER), (SITE, THUNK)] + PATH, ip=0)
    assert (found.kept, found.wasted, found.end) == (PATH[:5], 3, SITE)


@pytest.mark.parametrize("entries, flag", [
    ([], STALE),
    ([(HANDLER + 0x800 - 0x10 * age, HANDLER + 0x808 - 0x10 * age) for age in range(DEPTH)],
     EXHAUSTED),
    ([(HANDLER + 8, OWN), (IRET, NMI), (SITE, HANDLER)] + PATH, DISTURBED),
    (BY_FTRACE + [(HELPER, HELPER + 8)], DISTURBED)],
    ids=["empty", "no anchor", "broken way in", "leads elsewhere"])
def test_a_doubtful_lbr_is_flagged(trim, entries, flag):
    found = trim(entries)
    assert (found.kept, found.flags) == ([], flag)


@pytest.mark.parametrize("older, options, flags", [
    ([], {}, 0),
    ([(HELPER, HELPER + 8)], {}, CUT),
    ([(IRET, PATH[2][1])], {"way_out": PATH[2][1]}, CUT),
    ([(OWN + 0x40, PATH[2][1]), (OWN + 0x10, OWN + 0x20)], {}, CUT),
    ([(NMI, PATH[2][1])], {"nmi": True}, CUT)],
    ids=["wiped", "gap", "way out", "own code", "nmi"])
def test_where_a_history_begins(trim, older, options, flags):
    found = trim(BY_FTRACE + PATH[:2] + older, **options)
    assert (found.kept, found.flags) == (PATH[:2], flags)


def test_a_narrow_filter_goes_by_the_learned_roles(trim):
    helper, handler, mark = ((area, area + 8) for area in (HELPER, HANDLER, MARK))
    found = trim([helper, handler, helper, *PATH[:2], handler, mark], narrow=True)
    assert (found.kept, found.wasted, found.flags) == ([helper, *PATH[:2]], 2, CUT)
    assert trim([handler, mark] + PATH, narrow=True).kept == []
    assert trim([helper] * DEPTH, narrow=True).flags == EXHAUSTED
    assert trim([PATH[0], (NMI, NMI + 8)], narrow=True, nmi=True).flags == DISTURBED


def test_a_partly_learned_way_in_has_to_reach_the_program(trim):
    handler, unknown = (HANDLER, HANDLER + 8), (PROGRAM + 0x9000, PROGRAM + 0x9008)
    found = trim([handler, unknown, *PATH], narrow=True, partly_learned=True)
    assert (found.kept, found.wasted, found.flags) == ([], DEPTH, EXHAUSTED)
    assert trim([handler, *PATH], narrow=True, partly_learned=True).kept == PATH[:-1]
    anchored = [handler, (SITE, HANDLER), unknown]
    assert trim(anchored, narrow=True, partly_learned=True).kept == [unknown]


@pytest.mark.kernels("6.1")
@pytest.mark.cpus("silvermont")
@pytest.mark.parametrize("branch, remedy", [("any", "try --branch cond, or"),
                                            ("cond,any_call", "try another --attach")])
def test_the_remedy_for_waste_is_one_that_isnt_in_use(guest, branch, remedy):
    reader = guest.run(f"lbrcap-read --func fixture_decide --return --attach kprobe "
                       f"--branch {branch} -- true")
    assert "the way to the probe uses" in reader.stderr and remedy in reader.stderr


def test_a_narrow_history_doesnt_begin_in_a_helper_of_an_nmi(trim):
    entries = PATH[:6] + [(NMI_HELPER, NMI_HELPER + 8)] * 2
    found = trim(entries, narrow=True, nmi=True)
    assert (found.kept, found.flags) == (PATH[:6], CUT)
    assert trim(PATH, narrow=True, nmi=True).flags == 0


def test_a_breakpoint_on_the_return_address_wastes_the_return(trim):
    caller = PROGRAM + 0x9000
    found = trim([(THUNK + 1, caller), (SITE, THUNK)] + PATH, 0, debug=True, returned_to=caller)
    assert (found.kept, found.wasted, found.end) == (PATH[:6], 2, SITE)
    older = [(caller + 8, caller + 16), (SITE, caller)]
    assert trim(older + PATH, 0, debug=True, returned_to=caller).flags == STALE


@pytest.mark.parametrize("narrow", [False, True])
def test_firmware_is_no_user_space(trim, narrow):
    low = [(0x7f008040, PATH[2][1]), (0x7f008010, 0x7f008030), (0x7f008000, 0x7f008008)]
    found = trim(PATH[:2] + low, debug=True, narrow=narrow)
    assert (found.kept, found.flags) == (PATH[:2] + low[:1], CUT)
    assert trim(PATH[:2] + low, debug=True, narrow=narrow, user=True).kept == PATH[:2] + low


# What dumps from real CPUs have shown.


def test_a_repeated_newest_entry_is_a_gap(trim):
    """Skylake-SP. The copy stands in for a branch that is missing, so it can't be dropped."""
    found = trim(PATH[:1] + PATH, debug=True)
    assert (found.kept, found.flags) == (PATH[:1], CUT)


def test_a_loop_repeats_its_entry_and_is_whole(trim):
    loop = [(SITE - 2, SITE - 0x20)] * DEPTH
    assert (trim(loop, debug=True).kept, trim(loop, debug=True).flags) == (loop, 0)


def test_a_source_just_before_the_last_target_is_a_gap(trim):
    """Westmere, once in 9,232 samples."""
    found = trim([PATH[0], (SITE - 0x200, PATH[0][0] + 49)] + PATH[2:], debug=True)
    assert (found.kept, found.flags) == (PATH[:1], CUT)


def test_a_crossing_from_user_space_is_kept(trim):
    crossing = [(0x7fbf1daaec7e, PATH[1][1]), (PROGRAM + 0x9000, 0x7fbf1daae000)]
    assert trim(PATH[:1] + crossing, debug=True, user=True).kept == PATH[:1] + crossing


def assert_replays(trim, report):
    """Trims each snapshot of a --check --write file. What is kept has to be the ladder."""
    machine, *snapshots = map(json.loads, report.splitlines())
    replayed = 0
    for snapshot in (each for each in snapshots if each["branch"] == "any"):
        found = trim([(int(each["from"], 16), int(each["to"], 16)) for each in snapshot["entries"]],
                     int(snapshot["ip"], 16), debug=snapshot["stopped_by_debug"],
                     depth=machine["depth"], returned_to=int(snapshot["returned_to"], 16),
                     function=(int(snapshot["function"], 16), snapshot["function_size"]),
                     thunks=[int(thunk, 16) for thunk in snapshot["thunks"]])
        if found.flags == EXHAUSTED:
            continue
        rungs = found.kept[snapshot["at"] == "entry":]  # after the call
        assert (found.flags, len(found.kept) + found.wasted) == (0, machine["depth"]), snapshot
        assert all(pair == (rungs[0][0] - 3 * age, rungs[0][1] - 3 * age)
                   for age, pair in enumerate(rungs)), snapshot
        replayed += 1
    assert replayed >= 2


@pytest.mark.parametrize("report", sorted((TOP / "tests/machines").glob("*.json")),
                         ids=lambda path: path.stem)
def test_a_saved_report_replays(trim, report):
    assert_replays(trim, report.read_text())


@pytest.mark.cpus("skylake", "sapphirerapids")
def test_a_new_report_replays(guest, trim):
    assert "lbrcap works here" in guest.run("lbrcap-read --check --write report").stdout
    report = guest.get("report").decode()
    assert json.loads(report.splitlines()[0])["kernel"] == guest.kernel.release
    assert_replays(trim, report)
    assert "exists" in guest.run("lbrcap-read --check --write report", check=False).stderr
