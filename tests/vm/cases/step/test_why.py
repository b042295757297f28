# SPDX-License-Identifier: GPL-2.0
"""--why, --syscall and --tree as a user meets them, with no debug information."""

import json
import re
import subprocess

import pytest

from expect import needs_ordinary_paths, refusal
from machine import build

ROOT_IS_FULL = "rmdir /bin"


@pytest.mark.cpus("no-pmu")
def test_one_command_answers_on_a_machine_with_no_lbr(guest):
    assert "lbrcap-read --why -- COMMAND" in refusal(guest, "--func fixture_walk")
    trace = guest.capture(f"--why -- {ROOT_IS_FULL}", timeout=120 * guest.kernel.slowness)
    failure, = (each for each in trace.failures if each["syscall"] == "rmdir")
    assert (failure["errno"], failure["retval"]) == ("ENOTEMPTY", -39)
    assert failure["strings"][0] == "/bin"
    assert failure["origin"]["sym"].startswith("simple_empty+")
    assert "rmdir" in failure["passed_on_by"][0]["sym"]
    assert all("rmdir" in call["sym"] for call in failure["chain"])
    assert trace.totals["command_status"] == 1 and trace.totals["filtered"] > 3


@pytest.mark.parametrize("value,error,label", [(1, "EPERM", "forbidden"), (2, "EEXIST", "present"),
                                               (4, "ENOENT", "absent")])
def test_each_check_has_its_line(guest, reader, tmp_path, value, error, label):
    recording = tmp_path / "recording"
    recording.write_bytes(guest.run(
        f"lbrcap-read --why --func fixture_check --write - -- fixture check {value}").data)
    folder = build.modules(guest.kernel)["fixture"].parent
    text = subprocess.run([reader, "--read", recording, "--debug-dir", folder], check=True,
                          capture_output=True, text=True).stdout
    source = (folder / "paths.c").read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if f", {label});" in text)
    assert f" {error}  " in text and f"paths.c:{line} in fixture_check\n" in text


def test_repeats_are_folded_and_paths_are_text(guest):
    command = r"""cat /a /b /a /a "$(printf '/\033[1m\377')" """
    done = guest.run(f"lbrcap-read --why --syscall open,openat -- {command}")
    needs_ordinary_paths(guest)
    lines = [line for line in done.stdout.splitlines() if line.startswith("open")]
    assert [re.search('"(.*)"', line)[1] for line in lines] == ["/a", "/b", r"/\x1b[1m\xff"]
    assert ["as above" in line for line in lines] == [False, True, True]
    assert re.search(r'repeated:\n +3 times  open.*"/a"', done.stdout)
    assert re.search(r"stepping took [\d.]+ s, for \d+ instructions in 5 calls", done.stderr)
    verbose = guest.run(f"lbrcap-read --why --syscall open,openat --verbose -- {command}").stdout
    assert verbose.count("returned through") == 5


def test_a_recording_reads_as_the_live_trace_did(guest, reader):
    command = "-- sh -c 'cat /a /b; rmdir /bin; kill 30000'"
    live = guest.run(f"lbrcap-read --why --syscall openat,open,rmdir,kill --errno=ENOENT,ESRCH "
                     f"--tree --json --write recording {command}").stdout
    recording = guest.get("/tmp/recording")

    def read(*options):
        return subprocess.run([reader, "--read", "-", *options], input=recording, check=True,
                              capture_output=True).stdout.decode()

    assert read("--json", "--tree") == live
    needs_ordinary_paths(guest)
    kinds = [json.loads(line) for line in read("--json", "--summary").splitlines()[1:-1]]
    assert [(kind["type"], kind["errno"], kind["count"]) for kind in kinds] == [
        ("failures", "ENOENT", 2), ("failures", "ESRCH", 1)]
    assert read("--summary").partition("\n\n")[2].startswith("2 failures, such as open")
    assert json.loads(read("--step", "--json").splitlines()[1])["branches"]


def test_the_tree_has_the_results_that_were_used(guest):
    text = guest.run("lbrcap-read --step --func fixture_outer --tree -- fixture outer 0 -22").stdout
    assert "    fixture_leaf  (5 times)\n    fixture_inner = -22 (EINVAL)\n" in text


def test_a_stepped_summary_names_the_check(guest, fixture):
    trace = guest.capture("--step --func fixture_check --summary -- fixture check 4 --count 2")
    group, = (record for record in trace.records if record["type"] == "group")
    check, = group["deciding"]
    assert check["count"] == 2 and int(check["from"], 16) in fixture.functions["fixture_check"]


@pytest.mark.parametrize("name", ["mount", "SYS_mount", "mount(2)", "__x64_sys_mount"])
def test_a_system_call_is_a_site_with_its_own_arguments(guest, name):
    hit, = guest.capture(f"--syscall '{name}' --errno -- mount -t nofs -o ro none /tmp").hits[:1]
    assert (hit["probe"], hit["errno"]) == ("mount", "ENODEV")
    assert hit["args"][3] == "0x8001" and hit["branches"]  # MS_SILENT | MS_RDONLY, from %r10


def test_a_process_is_stepped_by_its_number(guest):
    worker = guest.start("exec sh -c 'while :; do cd /absent 2>/dev/null; done'")
    trace = guest.capture(f"--why --pid {worker.pid} --syscall chdir --count 2")
    assert [(each["pid"], each["errno"]) for each in trace.failures] == [(worker.pid, "ENOENT")] * 2


def test_an_unknown_call_is_named(guest):
    assert "no system call 'opne'" in refusal(guest, "--why --syscall opne")
