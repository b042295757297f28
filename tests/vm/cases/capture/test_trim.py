# SPDX-License-Identifier: GPL-2.0
"""The module's trimming, built for the host and fed arrays in place of an LBR."""

import ctypes
from pathlib import Path
from types import SimpleNamespace

import pytest

from machine.host import TOP, tool

PROGRAM, OWN, MARK, HANDLER, HELPER, IRET, NMI, THUNK = (
    0xffffffff81000000 + (area << 20) for area in range(8))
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

    def run(entries, ip=SITE, narrow=False, debug=False, nmi=False, way_out=0, wanted=DEPTH):
        history = History((Branch * DEPTH)(), wanted=wanted)
        hit = (ctypes.c_uint64 * 5)(ip, PROGRAM + 0x800, 0x1000, way_out, HANDLER)
        reads = library.trim_array((Branch * DEPTH)(*entries[:DEPTH]), DEPTH, hit,
                                   narrow | debug << 1 | nmi << 2, ctypes.byref(history))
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
