# SPDX-License-Identifier: GPL-2.0
"""The table in docs/crashes.md: how many entries of the true path come back before each event."""

import pytest
from incidents import VALUE, arm_for_crashes, kept_before, read_log, start_of_warn, store_of

NOT_CANONICAL = 0xdead000000000100


@pytest.mark.slow
@pytest.mark.every_kernel
@pytest.mark.cpus("skylake", "haswell", "zen4")
def test_entries_kept(guest, fixture, reader):
    store = store_of(fixture, "write")
    ends = {name: start_of_warn(fixture, name) for name in ("warn", "complain", "bug", "panic")}
    ends |= {"write": store.address + store.size, "oops": store_of(fixture, "oops").address}
    for name, end in ends.items():  # while the machine lives
        fixture.path(name, VALUE, until=end)
    kept = {}
    for name, site in ("write", "--watch fixture_word"), ("warn", "--warn"), ("complain", "--warn"):
        hit, = guest.capture(f"{site} -- fixture {name} {VALUE}").hits
        kept[name] = kept_before(fixture, name, hit, ends[name])
    arm_for_crashes(guest)
    guest.take_log()
    for name, address in ("bug", 0), ("oops", 8), ("oops", NOT_CANONICAL):
        guest.run(f"fixture {name} {VALUE} {address}", check=False)
        hit = read_log(reader, guest.take_log())[-1]  # the kernel may warn first
        kept[f"{name} {address:#x}"] = kept_before(fixture, name, hit, ends[name])
    hit, = read_log(reader, guest.crash(f"fixture panic {VALUE}"))
    kept["panic"] = kept_before(fixture, "panic", hit, ends["panic"])
    print("entries kept:", guest.kernel.name, guest.cpu.name, kept)
    # From Linux 6.19 on a WARN with a message is a trap too, whose way in takes 16 entries.
    is_used_up = guest.kernel.version >= (6, 19) and guest.cpu.depth == 16
    assert (kept["complain"] or is_used_up) and kept["panic"] or guest.kernel.version < (4, 0)
