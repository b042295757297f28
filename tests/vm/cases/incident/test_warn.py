# SPDX-License-Identifier: GPL-2.0
"""--warn: a hit for each WARN, with the branches from before the kernel began to report it."""

import pytest
from expect import assert_nothing_attached, refusal
from incidents import VALUE, kept_before, start_of_warn


@pytest.mark.every_kernel
@pytest.mark.parametrize("name", ["warn", "complain"])
def test_the_history_leads_to_the_warn(guest, fixture, name):
    trace = guest.capture(f"--warn -- fixture {name} {VALUE} --count 2")
    assert guest.take_log().count("WARNING:") == 2
    assert len(trace.hits) == 2
    for hit in trace.hits:
        assert (hit["probe"], hit["at"], hit["comm"]) == ("warn", "warn", "fixture")
        assert hit["sym"].startswith(f"fixture_{name}")
        kept = kept_before(fixture, name, hit, start_of_warn(fixture, name))
        # Since Linux 6.19 a message's arguments are gathered in the trap, on the way here.
        assert kept >= (16 if (5, 10) <= guest.kernel.version < (6, 19) else 8)
    assert_nothing_attached(guest)


@pytest.mark.parametrize("context", ["irq", "nmi"])
def test_a_warn_in_an_interrupt(guest, fixture, context):
    hit, = guest.capture(f"--warn -- fixture complain {VALUE} --context {context}").hits
    guest.take_log()
    kept_before(fixture, "complain", hit, start_of_warn(fixture, "complain"))


def test_text_a_summary_and_a_recording(guest):
    guest.run("lbrcap-read --warn --stack --debug-dir /modules --write warn.lbr -- "
              "sh -c 'fixture warn 1 --count 3; fixture complain 1'")
    guest.take_log()
    text = guest.run("lbrcap-read --read warn.lbr").stdout
    assert text.count("=>    fixture_warn") == 3
    assert "paths.c:" in text.split("=>")[1].split("\n")[0]
    summary = guest.run("lbrcap-read --read warn.lbr --summary").stdout
    assert "warn: 4 hits" in summary and "path 1 of 2: 3 hits" in summary
    assert "=>    fixture_warn" in summary and "=>    fixture_complain" in summary


@pytest.mark.cpus("no-pmu")
def test_without_an_lbr_there_is_the_stack(guest):
    hit, = guest.capture("--warn --no-lbr --stack -- fixture warn").hits
    guest.take_log()
    assert hit["sym"].startswith("fixture_warn")
    assert any(frame["sym"].startswith("fixture_call") for frame in hit["stack"])


def test_a_narrow_filter_is_refused(guest):
    assert '"any"' in refusal(guest, "--warn --branch cond")
