# SPDX-License-Identifier: GPL-2.0
"""--watch: a hit at each write or access to kernel memory."""

import json

import pytest
from expect import assert_nothing_attached, refusal
from incidents import VALUE, kept_before, store_of


@pytest.mark.every_kernel
def test_the_history_leads_to_the_write(guest, fixture):
    store = store_of(fixture, "write")
    guest.run("fixture write 0 7")
    trace = guest.capture(f"--watch fixture_word -- sh -c 'fixture write {VALUE} 0x1122334455667788"
                          f"; fixture read; fixture write {VALUE} 5'")
    assert [(hit["at"], hit["old"], hit["value"]) for hit in trace.hits] == [
        ("write", "0x7", "0x1122334455667788"), ("write", "0x1122334455667788", "0x5")]
    for hit in trace.hits:
        assert kept_before(fixture, "write", hit, store.address + store.size) >= 30
    assert_nothing_attached(guest)


@pytest.mark.kernels("5.10", "6.12")
def test_a_write_in_a_stepped_call_is_one_hit(guest):
    """The step and the watch share a debug exception."""
    with guest.trace("--watch fixture_word --no-lbr") as watched:
        stepped = guest.capture("--step --syscall ioctl --comm fixture -- fixture write 1 2")
    assert [hit["value"] for hit in watched.hits] == ["0x2"]
    assert [hit["flags"] for hit in stepped.hits] == [[]]


def test_reads_sizes_addresses_and_a_condition(guest):
    work = "-- sh -c 'fixture half 0 1; fixture half 1 -2; fixture half 2 3; fixture read'"
    site = json.loads(guest.run("lbrcap-read --list --json --watch fixture_halves").stdout)
    assert site["size"] == 8

    def values(options):
        return [hit["value"] for hit in guest.capture(f"{options} {work}").hits]

    assert values("--watch fixture:fixture_halves+2/2") == ["0xfffe"]
    assert values(f"--watch {site['address']}+4/1") == ["0x3"]
    assert values("--watch fixture_halves+2/2 --watch fixture_halves/2 --where 'value == -2'") == [
        "0xfffe"]
    hit, = guest.capture(f"--watch fixture_word:rw --stack {work}").hits
    assert hit["at"] == "access" and hit["stack"][0]["sym"].startswith("read_word")


def test_a_variable_of_the_kernel_in_text_a_summary_and_a_recording(guest):
    guest.run("lbrcap-read --watch panic_timeout/4 --write watch.lbr -- "
              "sh -c 'for n in 7 7 -1; do echo $n >/proc/sys/kernel/panic; done'")
    text = guest.run("lbrcap-read --read watch.lbr").stdout
    assert "wrote 0x7 (was 0xffffffff)" in text and "wrote 0xffffffff (was 0x7)" in text
    summary = guest.run("lbrcap-read --read watch.lbr --summary").stdout
    assert "panic_timeout/4: 3 hits" in summary and "=>" in summary
    assert "digraph" in guest.run("lbrcap-read --read watch.lbr --format dot").stdout


@pytest.mark.parametrize("context", ["irq", "nmi"])
def test_a_write_in_an_interrupt_does_no_harm(guest, context):
    trace = guest.capture("--watch fixture_word "
                          f"-- fixture write 1 2 --count 5 --context {context}")
    # Since Linux 5.8 the debug registers are off in an NMI.
    assert len(trace.hits) in ({5} if context == "irq" else {0, 5})


def test_an_unload_ends_the_watch(guest):
    reader = guest.start("exec lbrcap-read --watch fixture_word")
    reader.wait_for("tracing")
    guest.run("rmmod fixture")
    assert "its module was unloaded" in reader.wait(check=False).stderr


def test_memory_that_could_recurse_is_refused(guest):
    symbols = guest.kernel_symbols
    stack = symbols.get("init_stack") or symbols["init_thread_union"]
    for place, reason in [
            ("lbrcap:nr_probes", "lbrcap's own"), ("cpu_info", "per-CPU"),
            (hex(stack + 0x3000), "stack"), ("0xfffffe0000001000", "may not be safe"),
            (hex(symbols["schedule"]), "no writable memory"), ("0x1000", "no kernel address"),
            ("no_such_thing", "no variable"), ("panic_timeout+0x1000", "past the end"),
            ("fixture_word+1/4", "multiple")]:
        message = refusal(guest, f"--watch {place}")
        assert reason in message or place == "cpu_info" and "safe" in message, place
    assert "4 are in use" in refusal(guest, " ".join(
        f"--watch fixture_halves+{offset}/1" for offset in range(5)))


@pytest.mark.parametrize("place", ["jiffies_64:rw", "init_task+8:rw", "oops_in_progress:rw",
                                   "mem_section:rw"])
def test_a_busy_variable_is_watched_or_refused_without_harm(guest, place):
    done = guest.run(f"lbrcap-read --watch {place} --stack --rate 20 --duration 1 --summary",
                     check=False)
    assert " hits: " in done.stderr or " hit: " in done.stderr or "safe" in done.stderr, done
