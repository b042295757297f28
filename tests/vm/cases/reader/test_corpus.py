# SPDX-License-Identifier: GPL-2.0
"""--summary on real failing system calls: it names no wrong check, and many right ones."""

import collections
import json
import subprocess

import pytest
from corpus import is_right
from corpus_labels import LABELS

pytestmark = pytest.mark.kernels("cloud")

OPTIONS = ("--errno", "--return")


def record(guest, path, labels, option):
    sites = " ".join(sorted({f"--func __x64_sys_{label.syscall}" for label in labels}))
    cases = " ".join(label.case for label in labels)
    done = guest.run(f"lbrcap-read {sites} {option} --rate 0 --write - -- failures {cases}",
                     timeout=600)
    assert "command status 0" in done.stderr, done.stderr
    path.write_bytes(done.data)
    return path


def judge(guest, reader, recording, label, option):
    """One wrong check makes the case wrong, however many of its hits have the right one."""
    shown = subprocess.run([reader, "--read", recording, "--comm", label.case, "--summary",
                            "--json", "--vmlinux", guest.kernel.vmlinux,
                            *(["--errno"] if option == "--errno" else [])],
                           capture_output=True, check=True).stdout
    group, = (record for record in map(json.loads, shown.splitlines())
              if record["type"] == "group" and record.get("errno") == label.errno)
    if not group["deciding"]:
        assert all(each["next"].startswith("lbrcap-read --func ") for each in group["obstacles"])
        return "undecided"
    for check in group["deciding"]:
        if not is_right(label, check.get("from_src"), check.get("from_inlined", [])):
            print(f"{label.case}: the check is in {label.function}, and not {check}")
            return "wrong"
    return "right"


def assert_score(verdicts, title, capsys):
    counts = collections.Counter(verdicts)
    with capsys.disabled():
        print(f"\n{title}: {counts['right']} right, {counts['wrong']} wrong, "
              f"{counts['undecided']} undecided")
    assert counts["wrong"] == 0
    assert 10 * counts["right"] >= 4 * len(LABELS)


def test_all_calls_in_one_trace(guest, reader, tmp_path, capsys):
    """Quick, and harder: so many sites get kretprobes, which leave half of each history."""
    recording = record(guest, tmp_path / "all", LABELS, "--return")
    for option in OPTIONS:
        assert_score([judge(guest, reader, recording, label, option) for label in LABELS],
                     f"all calls in one trace, {option}", capsys)


@pytest.mark.slow
@pytest.mark.parametrize("option", OPTIONS)
def test_each_call_in_its_own_trace(guest, reader, tmp_path, capsys, option):
    verdicts = []
    for syscall in sorted({label.syscall for label in LABELS}):
        labels = [label for label in LABELS if label.syscall == syscall]
        recording = record(guest, tmp_path / syscall, labels, option)
        verdicts += [judge(guest, reader, recording, label, option) for label in labels]
    assert_score(verdicts, f"each call in its own trace, {option}", capsys)


@pytest.mark.slow
def test_the_corpus_keeps_its_histories(guest, reader, capsys):
    full, short = [], []
    for syscall in sorted({label.syscall for label in LABELS}):
        labels = [label for label in LABELS if label.syscall == syscall]
        cases = " ".join(label.case for label in labels)
        recording = guest.run(f"lbrcap-read --func __x64_sys_{syscall} --errno --branch any "
                              f"--write - -- failures {cases}").data
        shown = subprocess.run([reader, "--read", "-", "--json"], input=recording, check=True,
                               capture_output=True).stdout
        for label in labels:
            hit = [each for each in map(json.loads, shown.splitlines())
                   if each.get("comm") == label.case[:15] and each["errno"] == label.errno][-1]
            (full if len(hit["branches"]) >= 28 else short).append(
                (label.case, len(hit["branches"]), *hit["flags"]))
    with capsys.disabled():
        print(f"\n{len(full)} of {len(LABELS)} returns keep 28 entries or more; the rest: {short}")
    assert 10 * len(full) >= 9 * len(LABELS)
