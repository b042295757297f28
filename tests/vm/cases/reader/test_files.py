# SPDX-License-Identifier: GPL-2.0
"""The reader writes only where it is meant to, and a refused run changes no file."""

import json
import subprocess

import pytest

from machine.host import TOP

TRACE = "lbrcap-read --func fixture_target"
SAMPLE = TOP / "tests/recordings/v1.lbr"


@pytest.mark.parametrize("closed", ["<&- >&- 2>&-", ">&- 2>&-", "2>&-"])
def test_closed_descriptors_keep_messages_out_of_the_files(guest, closed):
    guest.run(f"{TRACE} --write recording --json --output hits --count 2 {closed} & "
              "while kill -0 $!; do fixture target; sleep 0.1; done; wait $!")
    hits = guest.get("/tmp/hits")
    assert [json.loads(line)["type"] for line in hits.splitlines()] == [
        "header", "hit", "hit", "totals"]
    assert guest.run("lbrcap-read --read recording --json").data == hits


@pytest.mark.parametrize("options", ["", "--write -"])
def test_a_closed_stdout_is_refused_if_it_is_needed(guest, options):
    done = guest.run(f"{TRACE} {options} -- touch ran >&-", check=False)
    assert done.status == 1 and "stdout is closed" in done.stderr
    assert guest.run("ls").stdout == ""


def test_the_command_gets_its_descriptors_as_they_were(guest):
    guest.run(f"{TRACE} --write recording -- sh -c '! [ -e /proc/$$/fd/0 ] && touch closed' <&-")
    assert guest.run("ls").stdout == "closed\nrecording\n"


@pytest.mark.parametrize("options", [
    "--func fixture_target --pid 99999",
    "--func fixture_target --write recording --max-size 10",
    "--func fixture_target --write recording -- /no/such/program",
    "--func fixture_tail --return --attach breakpoint --perf-event",
    "--read /modules/fixture.ko",
])
def test_a_refused_run_changes_no_file(guest, options):
    guest.run("echo precious >old; ln -s target link")
    for name in ("old", "new", "link"):
        assert guest.run(f"lbrcap-read --output {name} {options}", check=False).status == 1
    assert guest.run("ls; cat old").stdout == "link\nold\nprecious\n"


def test_an_existing_output_is_replaced(reader, tmp_path):
    output = tmp_path / "output"
    output.write_bytes(bytes(1 << 20))
    subprocess.run([reader, "--read", SAMPLE, "--json", "--output", output], check=True)
    assert output.read_bytes() == SAMPLE.with_suffix(".json").read_bytes()


@pytest.mark.parametrize("options", ["--read F --output F", "--read - --output F <F",
                                     "--read F >>F"])
def test_the_output_never_overwrites_the_recording(reader, tmp_path, options):
    (tmp_path / "F").write_bytes(SAMPLE.read_bytes())
    done = subprocess.run(["sh", "-c", f'"$0" {options}', reader], cwd=tmp_path)
    assert (done.returncode, (tmp_path / "F").read_bytes()) == (2, SAMPLE.read_bytes())
