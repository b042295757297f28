# SPDX-License-Identifier: GPL-2.0
"""--step gives a call's whole path, within its budgets."""

import errno

import pytest

import netlink
from events import RETPROBE, measure, probe
from expect import assert_nothing_attached, refusal, return_path
from machine.fixture import inputs
from machine.trace import history


def assert_exact(guest, fixture, context):
    trace = guest.capture("--step --func fixture_marathon -- "
                          f"fixture marathon --seed 5 --count 3 --context {context}")
    for value, hit in zip(inputs(5, 3), trace.hits, strict=True):
        whole = fixture.path("marathon", value, until=fixture.exit("marathon", value))
        entry = whole.index(next(branch for branch in reversed(whole)
                                 if branch[1] == fixture.address("fixture_marathon")))
        assert history(hit) == whole[:entry] and entry > 300
        assert (hit["attach"], hit["flags"], hit["retval"]) == ("step", [], 0)
    assert trace.totals["steps"] == sum(hit["steps"] for hit in trace.hits)


@pytest.mark.every_kernel
@pytest.mark.parametrize("context", ["quiet", "task"])
def test_the_path_is_exact(guest, fixture, context):
    assert_exact(guest, fixture, context)
    assert_nothing_attached(guest)


@pytest.mark.cpus("no-pmu")
def test_it_needs_no_lbr(guest, fixture):
    assert_exact(guest, fixture, "task")


@pytest.mark.cpus("zen4")
def test_amds_safe_return(guest, fixture):
    """The kernel completes it by itself when a trap comes, so the hops in the thunk differ."""
    def in_fixture(path):
        return [end for branch in path for end in branch
                if any(end in function for function in fixture.functions.values())]

    hit, = guest.capture("--step --func fixture_outer --tree -- fixture outer 9 -22").hits
    found = in_fixture(history(hit))
    assert found == in_fixture(return_path(fixture, "outer", 9))[:len(found)] and len(found) > 100
    assert hit["calls"][-1] == {"depth": 1, "function": "fixture_inner", "retval": -22,
                                "errno": "EINVAL"}


def test_a_tail_call_is_followed_to_its_return(guest, fixture):
    hit, = guest.capture("--step --func fixture_tail --args --stack -- fixture tail 5 -22").hits
    assert history(hit)[0][1] == fixture.address("fixture_long")
    assert (hit["errno"], hit["args"][0]) == ("EINVAL", "0x5")
    assert [frame["sym"].split("+")[0] for frame in hit["stack"][:2]] == ["fixture_tail",
                                                                          "fixture_call"]


def test_a_call_past_its_budget_goes_on_and_is_undecided(guest, fixture):
    trace = guest.capture("--step --func fixture_decide --max-steps 30 -- "
                          "fixture decide 0 -22 --print")
    hit, = trace.hits
    assert "-22" in trace.reader.stderr.split()
    assert (hit["steps"], hit["flags"], hit["errno"]) == (30, ["unfinished"], "EINVAL")
    assert hit["undecided_because"] == "out_of_steps" and "--max-steps" in hit["next"]
    oldest = return_path(fixture, "decide", 0)[::-1]
    start = oldest.index(history(hit)[-1])
    assert history(hit)[::-1] == oldest[start:start + len(hit["branches"])]


def test_with_interrupts_off_the_budget_is_shorter_and_the_gap_is_marked(guest):
    quiet, task = guest.capture("--step --func fixture_loop -- sh -c "
                                "'fixture loop 2000; fixture loop 2000 --context task'").hits
    assert quiet["steps"] <= 4097 and quiet["branches"][0]["skipped"]
    assert task["steps"] > 8000 and not any("skipped" in branch for branch in task["branches"])


@pytest.mark.parametrize("context", ["irq", "nmi"])
def test_a_call_in_an_interrupt_is_missed(guest, context):
    with guest.trace("--step --func fixture_walk") as trace:
        guest.run(f"fixture walk --count 3 --context {context}; fixture walk")
    assert (trace.totals["missed"], len(trace.hits)) == (3, 1)


def test_only_the_chosen_task_is_stepped(guest):
    with guest.trace("--step --func fixture_walk --comm nobody") as trace:
        guest.run("fixture walk --count 10")
    assert (trace.totals["steps"], trace.totals["hits"]) == (0, 0)


def test_a_task_is_stepped_for_one_reader_at_a_time(guest):
    with guest.trace("--step --func fixture_walk") as outer:
        with guest.trace("--step --func fixture_target") as inner:
            guest.run("fixture walk; fixture target")
    assert (len(outer.hits), len(inner.hits), inner.totals["missed"]) == (1, 1, 1)


def test_stepping_every_task_is_guarded(guest):
    reader = guest.start("exec lbrcap-read --step --errno --func fixture_loop")
    reader.wait_for("tracing")
    guest.start("fixture loop 3000 --context task --count 1000000 --cpu 1")
    assert reader.wait(check=False).status == 1 and "quarter of a CPU" in reader.stderr


def test_what_cannot_be_stepped_is_refused(guest):
    assert "has none" in refusal(guest, "--step --func strlen")
    address = guest.symbol("fixture_walk")
    for site, flags in ((netlink.site(address, netlink.RETURN), 0), (netlink.site(address), 4)):
        answer, = netlink.talk(guest, netlink.send(
            netlink.START, site, netlink.u32(netlink.A_ROUTE, netlink.STEP),
            netlink.u32(netlink.A_FLAGS, flags)))
        assert answer.errno == errno.EINVAL
    event, = measure(guest, [probe(guest, "fixture_walk", RETPROBE | netlink.STEP << 4)], "true")
    assert event.errno == errno.EINVAL


def test_a_jprobe_is_not_stepped(guest):
    """While its handler runs, the kernel would take a step for the jprobe's own."""
    if guest.run("fixture jprobe 1 --print").stdout != "0\n":
        pytest.skip("this kernel has no jprobes")
    # The first leaves the jprobe in a shared site, which an int3 of ours would make fatal.
    traces = [guest.capture(f"--step --func {function} -- fixture walk")
              for function in ("fixture_target", "fixture_walk")]
    guest.run("fixture jprobe 0")
    assert [(trace.totals["missed"], trace.hits) for trace in traces] == [(1, [])] * 2
