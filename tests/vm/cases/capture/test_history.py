# SPDX-License-Identifier: GPL-2.0
"""The history is exactly the path that was taken, on every CPU, route and filter."""

import pytest

from expect import assert_cut, assert_whole, epoll_function, needs_ordinary_paths, return_path
from machine.fixture import inputs
from machine.trace import history

COUNT = 25


def walks(guest, options, name="walk", seed=1):
    trace = guest.capture(f"{options} -- fixture {name} --seed {seed} --count {COUNT}")
    assert len(trace.hits) == COUNT
    return trace, zip(inputs(seed, COUNT), trace.hits)


def routes(guest, *names):
    return [name for name in names if name != "breakpoint" or guest.cpu.vendor == "intel"]


@pytest.mark.every_kernel
def test_each_call_of_a_command_is_one_hit(guest):
    name = epoll_function(guest, "wait")
    trace = guest.capture(f"--func {name} -- epoll wait 50")
    assert len(trace.hits) == trace.totals["hits"] == 50
    # An interrupt between the call and the freeze uses up the LBR, which the hit then says.
    whole = [hit for hit in trace.hits if hit["flags"] != ["exhausted"]]
    assert len(whole) >= 45
    ends = [int(hit["branches"][0]["to"], 16) for hit in whole]
    assert set(ends) <= {guest.symbol(name), guest.symbol(name) + 4}  # the latter past an ENDBR


@pytest.mark.every_cpu
def test_seeded_paths_are_exactly_right(guest, fixture):
    trace, hits = walks(guest, "--func fixture_target")
    assert (trace.header["lbr"], trace.header["depth"]) == (guest.cpu.lbr, guest.cpu.depth)
    for value, hit in hits:
        assert_whole(guest, hit, fixture.path("walk", value, until="fixture_target"))
        assert hit["wasted"] <= 2


@pytest.mark.every_cpu(usually=("skylake",))
def test_entry_by_every_route(guest, fixture):
    for route in routes(guest, "kprobe", "ftrace", "breakpoint"):
        for value, hit in walks(guest, f"--func fixture_target --attach {route}")[1]:
            assert_whole(guest, hit, fixture.path("walk", value, until="fixture_target"))
            assert hit["attach"] == route and (route != "breakpoint" or hit["wasted"] == 0)


@pytest.mark.every_cpu(usually=("skylake",))
def test_offset_by_every_route(guest, fixture):
    for route in routes(guest, "auto", "kprobe"):
        trace, hits = walks(guest, f"--func {fixture.landmark_spec} --attach {route}")
        for value, hit in hits:
            assert_whole(guest, hit, fixture.path("walk", value, fixture.landmark,
                                                  trace.header["branch"]))
            assert hit["at"] == "offset"
            if route == "auto" and guest.cpu.vendor == "intel":
                assert hit["wasted"] <= 2


@pytest.mark.every_cpu(usually=("skylake", "zen4"))
def test_return_by_every_route(guest, fixture):
    narrowed = []
    for route in ("auto", "kprobe"):
        trace, hits = walks(guest, f"--func fixture_decide --return --attach {route}", "decide")
        for value, hit in hits:
            assert_whole(guest, hit, return_path(fixture, "decide", value, trace.header["branch"]))
            if route == "auto" and guest.cpu.vendor == "intel":
                assert hit["wasted"] <= 2
            elif route == "auto":
                assert trace.header["branch"] == "cond" and "cond" in trace.reader.stderr
                narrowed.append(len(hit["branches"]))
    if narrowed:
        needs_ordinary_paths(guest)
        assert min(narrowed) >= 11


@pytest.mark.every_cpu(usually=("skylake", "sapphirerapids"))
def test_details_are_those_of_the_hardware(guest, fixture):
    trace = guest.capture("--func fixture_target -- fixture walk 0 --count 3 --cpu 1")
    taken = fixture.branches("walk", 0, until="fixture_target")
    branches = trace.hits[-1]["branches"]
    ran = [instruction.address for instruction, _ in fixture.execute("walk", 0)]

    # The emulator mispredicts a branch that goes elsewhere than last time, and counts instructions.
    missed = {kind: [branch.get("mispredicted", False) for branch, true in zip(branches, taken)
                     if true.kind == kind] for kind in ("cond", "ret")}
    assert sum(missed["cond"]) < len(missed["cond"]) / 2  # some share a slot of its predictor
    assert guest.cpu.depth < 16 or any(missed["ret"])
    for branch, newer, older in zip(branches, taken, taken[1:]):
        assert ("cycles" in branch) == guest.cpu.cycles
        assert ("type" in branch) == (guest.cpu.lbr == "intel-arch")
        if guest.cpu.cycles and newer.kind == older.kind == "cond":
            assert branch["cycles"] == ran.index(newer.source) - ran.index(older.source)


@pytest.mark.every_cpu(usually=("haswell",))
@pytest.mark.parametrize("branch", ["cond", *(pytest.param(branch, marks=pytest.mark.slow)
                                              for branch in ("any_call", "any_ret", "call,cond"))])
def test_narrow_filters_by_every_route(guest, fixture, branch):
    sites = [("--func fixture_target", "walk", routes(guest, "kprobe", "ftrace", "breakpoint"),
              lambda value: fixture.path("walk", value, "fixture_target", branch)),
             (f"--func {fixture.landmark_spec}", "walk", ["kprobe"],
              lambda value: fixture.path("walk", value, fixture.landmark, branch)),
             ("--func fixture_decide --return", "decide", ["kprobe"],
              lambda value: return_path(fixture, "decide", value, branch))]
    for site, name, site_routes, path_of in sites:
        for route in site_routes:
            for value, hit in walks(guest, f"{site} --attach {route} --branch {branch}", name)[1]:
                path = path_of(value)
                if name == "decide":  # the kretprobe's visit to the entry came after the call
                    outside = len(fixture.path(name, value, "fixture_decide", branch))
                    assert_cut(guest, hit, path[:len(path) - outside])
                else:
                    kept = min(len(path), guest.cpu.depth - hit["wasted"])
                    assert history(hit)[:kept] == path[:kept], (site, route)


@pytest.mark.every_cpu(usually=("skylake",))
@pytest.mark.parametrize("branch", ["any", "cond"])
def test_a_probe_in_a_tight_loop_shows_one_turn(guest, fixture, branch):
    loop, leaf = fixture.functions["fixture_loop"], fixture.address("fixture_leaf")
    for route in routes(guest, "kprobe", "ftrace", "breakpoint"):
        trace = guest.capture(f"--func fixture_leaf --attach {route} --branch {branch} "
                              "-- fixture loop 20")
        assert len(trace.hits) == 20
        turn = history(trace.hits[1])
        for hit in trace.hits[1:]:
            assert history(hit) == turn
            assert hit["flags"] == ["cut"] or hit["wasted"] + len(turn) == guest.cpu.depth
        if trace.hits[1]["flags"] != ["cut"]:
            continue
        if branch == "cond":
            assert len(turn) == 1 and turn[0][0] in loop and turn[0][1] in loop
        else:  # the return, perhaps by a thunk; the loop's branch; the call
            assert turn[0][1] == leaf and turn[-1][0] in fixture.functions["fixture_leaf"]
            assert sum(source in loop for source, _ in turn) == 2


@pytest.mark.every_cpu(usually=("skylake",))
@pytest.mark.parametrize("branch", ["any", "cond"])
def test_nested_returns_begin_after_each_other(guest, fixture, branch):
    value = next(inputs(5, 1))
    for route in routes(guest, "kprobe", "breakpoint"):
        inner, outer = guest.capture(
            f"--func fixture_outer --func fixture_inner --return --attach {route} "
            f"--branch {branch} -- fixture outer {value} 7").hits
        assert (inner["probe"], outer["probe"]) == ("fixture_inner", "fixture_outer")
        to_inner_exit = fixture.path("outer", value, fixture.exit("inner", value), branch)
        whole = return_path(fixture, "outer", value, branch)
        since = whole[:len(whole) - len(to_inner_exit)]

        if route == "breakpoint":
            assert_whole(guest, inner, to_inner_exit)
            assert_cut(guest, outer, since)
        else:  # a short function: the visit to its entry is still in the LBR
            assert_cut(guest, inner, to_inner_exit[:4])
            assert_cut(guest, outer, since[:4])


def test_depth_keeps_the_newest(guest, fixture):
    for branch in ("any", "cond"):
        for value, hit in walks(guest, f"--func fixture_target --depth 5 --branch {branch}")[1]:
            assert history(hit) == fixture.path("walk", value, "fixture_target", branch)[:5]


@pytest.mark.slow
def test_readers_of_different_depths_share_a_probe(guest, fixture):
    path = fixture.path("walk", 9, until="fixture_target")
    for depths in ((3, 12), (12, 3)):
        with guest.trace(f"--func fixture_target --depth {depths[0]}") as first:
            with guest.trace(f"--func fixture_target --depth {depths[1]}") as second:
                guest.run("fixture walk 9")
        assert [history(trace.hits[0]) for trace in (first, second)] == [path[:n] for n in depths]


def test_user_branches_come_only_when_asked_for(guest):
    def targets(options):
        trace = guest.capture(f"--func fixture_target --branch any_call {options} "
                              "-- fixture target --count 5")
        return [target for hit in trace.hits for _, target in history(hit)]

    needs_ordinary_paths(guest)
    assert min(targets("--user")) < 2**63 <= min(targets(""))


@pytest.mark.cpus("alderlake")
def test_both_kinds_of_core(guest, fixture):
    for cpu in (0, 1):
        [hit] = guest.capture(f"--func fixture_target -- fixture walk 77 --cpu {cpu}").hits
        assert hit["cpu"] == cpu
        assert_whole(guest, hit, fixture.path("walk", 77, until="fixture_target"))


@pytest.mark.cpus("zen4")
@pytest.mark.boot(emulator="amd-noise=on")
def test_amds_junk_entries_are_left_out(guest, fixture):
    for value, hit in walks(guest, "--func fixture_target")[1]:
        path = fixture.path("walk", value, until="fixture_target")
        assert len(hit["branches"]) >= 6 and not hit["flags"]
        for (source, target), (true_source, true_target) in zip(history(hit), path):
            assert target == true_target
            assert 0 <= true_source - source < 16  # a fused pair goes by its first instruction


@pytest.mark.parametrize("route, branch",
                         [("ftrace", "any"), ("kprobe", "any"), ("kprobe", "cond")])
def test_a_hit_in_any_context(guest, fixture, route, branch):
    """The way in differs with the context, and with the number of other probes."""
    others = "--func 'fixture_caller*' --func 'fixture_twin*' --func 'fixture_s*'"
    with guest.trace(f"--func fixture_target {others} --attach {route} --branch {branch}") as trace:
        for context in ("irq", "nmi"):
            guest.run(f"fixture walk --seed 3 --count {COUNT} --context {context}")
    assert len(trace.hits) == 2 * COUNT
    for value, hit in zip(2 * list(inputs(3, COUNT)), trace.hits):
        assert_whole(guest, hit, fixture.path("walk", value, "fixture_target", branch))


def test_only_the_self_tests_ladder_can_be_traced(guest):
    """A hook in the capture path would cost entries, and let a tracer recurse into it."""
    listed = guest.run("grep -F '[lbrcap]' /sys/kernel/debug/tracing/available_filter_functions")
    assert {line.split("_")[0] for line in listed.stdout.splitlines()} == {"ladder"}
