# SPDX-License-Identifier: GPL-2.0
"""What the benchmarks share. Each prints its figures, and then asserts its targets."""

from pathlib import Path

import pytest

from machine.host import tool


@pytest.fixture(scope="session")
def bpf_object(tmp_path_factory):
    built = tmp_path_factory.mktemp("bpf") / "snapshot.o"
    tool("clang", "-O2", "-g", "-target", "bpf", "-I/usr/include/x86_64-linux-gnu", "-c",
         Path(__file__).with_name("bpf") / "snapshot.c", "-o", built)
    return built


@pytest.fixture
def bpf(guest, bpf_object):
    """Puts the BPF program where tracers.bpf() looks for it."""
    guest.put("/tmp/snapshot.o", bpf_object)


@pytest.fixture
def table(capsys):
    """Prints a title, and rows whose first cell is a label."""
    def show(title, *rows):
        cells = [[f"{cell:,}" if isinstance(cell, int) else cell for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells)]
        with capsys.disabled():
            print(f"\n\n{title}")
            for label, *rest in cells:
                print(f"  {label:{widths[0]}}", *map(str.rjust, rest, widths[1:]), sep="  ")

    return show
