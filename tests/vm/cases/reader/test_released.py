# SPDX-License-Identifier: GPL-2.0
"""The released reader works with today's module, and today's reader with its recordings."""

import json
import subprocess

import pytest
from machine.build import JOBS
from machine.host import CACHE, TOP, locked, tool
from machine.trace import assert_adds_up

RELEASED = "36f9921"
CHECKS = "fixture check --seed 1 --count 20"


@pytest.fixture(scope="module")
def released():
    """The path of the released lbrcap-read, built once from git's history."""
    folder = CACHE / "builds" / f"released-{RELEASED}"
    with locked(folder):
        if not (folder / "lbrcap-read").exists():
            if subprocess.run(f"git cat-file -e {RELEASED}^{{commit}}", shell=True, cwd=TOP,
                              capture_output=True).returncode:
                pytest.skip(f"this copy of the sources has no git history with {RELEASED}")
            folder.mkdir(exist_ok=True)
            tool("git", "-C", TOP, "archive", f"--output={folder}/sources.tar", RELEASED)
            tool("tar", "-C", folder, "-xf", folder / "sources.tar")
            tool("make", "-s", JOBS, "-C", folder, "CFLAGS=-O1", "lbrcap-read")
    return folder / "lbrcap-read"


@pytest.fixture
def run_released(guest, released):
    guest.put("/tmp/released", released)
    return lambda options: guest.run(f"/tmp/released {options}")


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def replay(reader, recording, *options):
    return records(subprocess.run([reader, "--read", "-", "--json", *options], input=recording,
                                  check=True, capture_output=True).stdout)


def hits_of(shown):
    hits = [record for record in shown if record["type"] == "hit"]
    assert len(hits) == assert_adds_up(shown[-1])["delivered"]
    return hits


def assert_has_all(new, old, where="output"):
    """Objects may have gained members, and all else is the same."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{where} lacks {key}"
            assert_has_all(new[key], value, f"{where}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for index, value in enumerate(old):
            assert_has_all(new[index], value, f"{where}[{index}]")
    else:
        assert new == old, where


def test_the_released_reader_traces_an_entry(run_released):
    done = run_released(f"--func fixture_check -- {CHECKS}")
    assert done.stdout.count("-> fixture_check+0x0") >= 20
    assert "20 hits: 20 delivered" in done.stderr


def test_the_released_reader_traces_failing_returns(run_released):
    def trace(option):
        return hits_of(records(
            run_released(f"--func fixture_check {option} --json -- {CHECKS}").stdout))

    returns, failures = trace("--return"), trace("--errno")
    assert len(returns) == 20 > len(failures) > 0
    assert (sorted(hit["errno"] for hit in failures)
            == sorted(hit["errno"] for hit in returns if "errno" in hit))
    assert all(hit["at"] == "return" and hit["branches"] for hit in failures)


def test_the_released_reader_writes_what_both_can_read(guest, run_released, released, reader):
    run_released(f"--func fixture_check --return --args --stack --write recording -- {CHECKS}")
    recording = guest.get("/tmp/recording")
    old = replay(released, recording)
    assert len(hits_of(old)) == 20
    assert_has_all(replay(reader, recording), old)


def test_the_released_reader_passes_its_check(run_released):
    verdict = records(run_released("--check --json").stdout)[-1]
    assert (verdict["type"], verdict["status"]) == ("verdict", "ok")


@pytest.mark.parametrize("options", [(), ("--insn",), ("--errno",)], ids=" ".join)
def test_the_first_recording_keeps_every_released_field(released, reader, options):
    recording = (TOP / "tests/recordings/v1.lbr").read_bytes()
    old = replay(released, recording, *options)
    assert hits_of(old)
    assert_has_all(replay(reader, recording, *options), old)
