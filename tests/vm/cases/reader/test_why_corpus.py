# SPDX-License-Identifier: GPL-2.0
"""--why on real failing system calls, on a CPU with no PMU: the true check, and never another."""

import collections
import json
import subprocess

import pytest
from corpus import is_right
from corpus_labels import LABELS, LATER, VERDICTS

pytestmark = [pytest.mark.kernels("cloud"), pytest.mark.cpus("no-pmu")]


def failures_of(guest, reader, labels, path):
    """Each case's failure. The host has the debug information, and analyses the recording."""
    calls = ",".join(sorted({label.syscall for label in labels}))
    cases = " ".join(label.case for label in labels)
    done = guest.run(f"lbrcap-read --why --syscall {calls} --comm failing --write - "
                     f"-- failures --once {cases}", timeout=900)
    assert "command status 0" in done.stderr, done.stderr
    path.write_bytes(done.data)
    shown = subprocess.run([reader, "--read", path, "--json", "--vmlinux", guest.kernel.vmlinux],
                           capture_output=True, check=True).stdout
    return [record for record in map(json.loads, shown.splitlines()) if record["type"] == "failure"]


def names(label, test):
    return is_right(label, test.get("src"), test.get("inlined", []))


def judge(label, failure):
    """The check has to be the labelled one, or the labelled verdict that this passes on."""
    assert failure["errno"] == label.errno
    if "origin" not in failure:
        print(f"{label.case}: undecided: {failure['undecided_because']} {failure.get('lead')}")
        return "undecided"
    origin, later = failure["origin"], failure.get("passed_on_by", [])
    verdict = VERDICTS.get(label.case)
    if names(label, origin) or (verdict and names(verdict, origin)
                                and any(names(label, test) for test in later)):
        return "right"
    print(f"{label.case}: the check is in {(verdict or label).function}, and not {origin} {later}")
    return "wrong"


@pytest.mark.parametrize("labels", [LABELS, LATER], ids=["first", "later"])
def test_the_corpus(guest, reader, tmp_path, capsys, labels):
    failures = failures_of(guest, reader, labels, tmp_path / "corpus")
    counts = collections.Counter(judge(*case) for case in zip(labels, failures, strict=True))
    with capsys.disabled():
        print(f"\n--why: {counts['right']} right, {counts['wrong']} wrong, "
              f"{counts['undecided']} undecided")
    assert counts["wrong"] == 0
    assert counts["right"] >= 0.95 * len(labels)
