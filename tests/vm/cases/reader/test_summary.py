# SPDX-License-Identifier: GPL-2.0
"""--summary, the deciding branch and the graph."""

import json
import re
import subprocess

import pytest
from expect import epoll_function, needs_ordinary_paths
from machine.host import TOP

CHECKS = "sh -c 'for input in 0 1 2 4; do fixture check $input --count $((input + 2)); done'"


def records(text, kind):
    return [record for record in map(json.loads, text.splitlines()) if record["type"] == kind]


def groups(guest, options):
    shown = guest.run(f"lbrcap-read --summary --json {options}").stdout
    return {group["result"]: group for group in records(shown, "group")}


@pytest.mark.slow
def test_paths_are_ranked(guest):
    workload = "sh -c 'fixture walk 0 --count 3; fixture walk 0x8000000000 --count 9'"
    shown = guest.run(f"lbrcap-read --func fixture_target --summary --json -- {workload}").stdout
    common, rare = records(shown, "path")
    assert (common["count"], rare["count"]) == (9, 3)
    assert common["branches"][1]["to"] != rare["branches"][1]["to"]
    # A cycle of the emulated CPU is one instruction, so every hit has the same.
    assert common["median_cycles"] == sum(branch["median_cycles"]
                                          for branch in common["branches"][:-1])
    assert 0 < common["mispredict_rate"] < 1


@pytest.mark.slow
@pytest.mark.cpus("haswell", "skylake", "zen4")
@pytest.mark.parametrize("option", ["--return", "--errno"])
def test_each_errors_check_is_named_with_its_line(guest, option):
    lines = (TOP / "tests/fixture/paths.c").read_text().splitlines()
    found = groups(guest, f"--func fixture_check {option} --debug-dir /modules -- {CHECKS}")
    assert ("0" in found) == (option == "--return")
    for error, count, label in (("EPERM", 3, "forbidden"), ("EEXIST", 4, "present"),
                                ("ENOENT", 6, "absent")):
        check, = found[error]["deciding"]
        assert found[error]["count"] == check["count"] == count
        assert re.search(rf"goto_if_set\(.*{label}\)",
                         lines[int(check["from_src"].split(":")[1]) - 1])


def test_a_result_that_is_no_constant_has_only_a_difference(guest, fixture):
    def call(value, result):
        return f"fixture decide {value | 1 << 20} {result}; fixture decide {value} {result}"

    found = groups(guest, "--func fixture_decide --return -- "
                   f"sh -c '{call(0, 0)}; {call(1 << 41, 2**64 - 22)}'")
    assert (found["EINVAL"]["deciding"], found["EINVAL"]["undecided"]) == ([], 2)
    difference, = found["EINVAL"]["differences"]
    assert (difference["found_by"], difference["count"]) == ("comparison", 2)
    instructions = [instruction for instruction, _ in fixture.execute("decide", 1 << 41)]
    last_test = max(index for index, instruction in enumerate(instructions)
                    if instruction.name == "bt")
    assert int(difference["from"], 16) == instructions[last_test + 1].address


@pytest.mark.slow
def test_it_says_when_the_histories_are_too_short(guest):
    workload = f"sh -c 'fixture decide 0 0; fixture decide 1 {2**64 - 22}'"
    group = groups(guest, f"--func fixture_decide --return -- {workload}")["EINVAL"]
    assert (group["deciding"], group["undecided_because"]) == ([], "too_short")
    assert "too short to tell" in guest.run(
        f"lbrcap-read --func fixture_decide --return --summary -- {workload}").stdout


def test_a_clone_whose_result_was_removed_has_none(guest):
    if b"unused_result.isra" not in guest.get("/modules/fixture.ko"):
        pytest.skip("this compiler removes no results")
    options = "--func unused_result --debug-dir /modules"
    hit, = guest.capture(f"{options} --return -- fixture ignore {2**64 - 22}").hits
    assert hit["retval_raw"] == hex(2**64 - 22)
    assert "retval" not in hit and "errno" not in hit
    assert "has no errno" in guest.run(f"lbrcap-read {options} --errno -- true", check=False).stderr


def test_varied_paths_are_summarised_nearly_as_fast_as_they_are_printed(guest, reader, tmp_path):
    """By the instructions that the reader runs, since those don't depend on the host's load."""
    recording = tmp_path / "recording"
    recording.write_bytes(guest.run("lbrcap-read --func fixture_decide --return --rate 0 --write - "
                                    "-- fixture decide 0 -22 --seed 1 --count 1000").data)

    def instructions(option):
        done = subprocess.run(["valgrind", "--tool=cachegrind", "--cache-sim=no",
                               "--cachegrind-out-file=/dev/null", reader, "--read", recording,
                               option], capture_output=True, text=True, check=True)
        assert option != "--summary" or "of 1000:" in done.stdout, "the paths aren't varied"
        return int(re.search(r"I +refs: +([\d,]+)", done.stderr)[1].replace(",", ""))

    assert instructions("--summary") <= 3 * instructions("--json")


def test_the_graph_renders_with_the_failures_marked(guest):
    graph = guest.run(f"lbrcap-read --func fixture_check --return --format dot -- {CHECKS}").data
    done = subprocess.run(["dot", "-Tplain"], input=graph, capture_output=True, check=True)
    assert not done.stderr
    nodes = done.stdout.decode().splitlines()
    for result, fails in (("0", False), ("EPERM", True), ("EEXIST", True), ("ENOENT", True)):
        node, = (line for line in nodes if f"fixture_check returns {result}" in line)
        assert ("#c62828" in node) == fails
        assert any(f"decides {result}" in line for line in nodes) == fails


def test_epoll_ctls_errors_have_three_checks(guest):
    needs_ordinary_paths(guest)
    name = epoll_function(guest, "ctl")
    found = groups(guest, f"--func {name} --return -- epoll ctl 20")
    checks = [found[error]["deciding"][0] for error in ("EPERM", "EEXIST", "ENOENT")]
    assert len({check["from"] for check in checks}) == 3
    for check in checks:
        assert check["from_sym"].startswith(f"{name}+")
        assert check["count"] >= 15


@pytest.mark.slow
@pytest.mark.kernels("cloud")
def test_epoll_ctls_checks_have_their_lines(guest, reader):
    recording = guest.run("lbrcap-read --func do_epoll_ctl --return --write - -- epoll ctl 20").data
    shown = subprocess.run([reader, "--read", "-", "--summary", "--vmlinux", guest.kernel.vmlinux],
                           input=recording, check=True, stdout=subprocess.PIPE).stdout.decode()
    checks = re.findall(r"^  (E[A-Z]+) +20  .*do_epoll_ctl\+.* fs/eventpoll\.c:(\d+)$", shown, re.M)
    assert [error for error, _ in sorted(checks, key=lambda check: int(check[1]))] == [
        "EPERM", "ENOENT", "EEXIST"]
