# SPDX-License-Identifier: GPL-2.0
"""What a long trace needs: --overwrite, SIGUSR1, errors to leave out, and the wall clock."""

import json
import re
import signal
import struct
import subprocess
import time

from expect import eventually
from machine.fixture import inputs

SIZE = 300 << 10
RING = f"--func fixture_target --args --rate 0 --write ring.lbr --max-size {SIZE} --overwrite"
RECORD_HEADER, RECORD_RING = 16, 12


def read_ring(guest, command="lbrcap-read --json --read ring.lbr"):
    *records, totals = map(json.loads, guest.run(command).stdout.splitlines())
    assert all(each["branches"][0]["to_sym"] == "fixture_target+0x0"
               for each in records if each.get("branches"))
    return [int(each["args"][0], 16) for each in records if each["type"] == "hit"], totals


def test_the_newest_hits_are_kept(guest):
    guest.run(f"lbrcap-read {RING} -- fixture walk --seed 3 --count 2000")
    assert SIZE * 0.9 < int(guest.run("stat -c %s ring.lbr").stdout) <= SIZE
    kept, totals = read_ring(guest)
    assert 100 < len(kept) < 400 and kept == list(inputs(3, 2000))[-len(kept):]
    assert (totals["hits"], totals["overwritten"]) == (2000, 2000 - len(kept))
    assert read_ring(guest, "cat ring.lbr | lbrcap-read --json --read -") == (kept, totals)


def write_and_kill(guest, options):
    reader = guest.start(f"exec lbrcap-read {options}")
    reader.wait_for("tracing")
    guest.run("fixture walk --seed 4 --count 1500")
    eventually(lambda: read_ring(guest)[1]["hits"] == 1500)
    reader.signal(signal.SIGKILL)
    reader.wait(check=False)


def test_the_file_opens_after_a_kill(guest):
    write_and_kill(guest, RING)
    kept, totals = read_ring(guest)
    assert totals["cut_short"] and len(kept) > 100 and kept == list(inputs(4, 1500))[-len(kept):]


def segments_of(ring):
    """Each one's place in the file, oldest first."""
    start, kind = 16, None
    while kind != RECORD_RING:
        kind, size = struct.unpack_from("<II", ring, start)
        start += RECORD_HEADER + size
    size, count = struct.unpack_from("<QI", ring, start - size)
    return sorted((slice(at, at + size) for at in range(start, start + size * count, size)),
                  key=lambda place: struct.unpack_from("<Q", ring, place.start + RECORD_HEADER))


def test_a_segment_may_be_overwritten_while_the_file_is_read(guest, reader, tmp_path):
    write_and_kill(guest, RING.replace(str(SIZE), "900K"))
    ring, path = guest.get("ring.lbr"), tmp_path / "ring.lbr"
    _, middle, newest = segments_of(ring)
    path.write_bytes(ring)
    with subprocess.Popen([reader, "--json", "--read", path], stdout=subprocess.PIPE) as process:
        lines = [process.stdout.readline() for _ in range(5)]  # it waits in the oldest segment
        with path.open("r+b") as file:
            file.seek(middle.start)
            file.write(ring[newest])
        *records, totals = map(json.loads, lines + process.stdout.readlines())
    kept = [int(each["args"][0], 16) for each in records if each["type"] == "hit"]
    assert process.returncode == 0 and totals["lost"] > 0 and kept[-1] == list(inputs(4, 1500))[-1]
    assert len(kept) + totals["lost"] + totals["overwritten"] == totals["hits"] == 1500


def test_sigusr1_prints_the_summary_so_far(guest):
    def groups(text):
        return {each["result"]: (each["count"], [it["count"] for it in each.get("deciding", [])])
                for each in map(json.loads, text.splitlines()) if each["type"] == "group"}

    reader = guest.start("exec lbrcap-read --func fixture_check --return --summary --json -- "
                         "sh -c 'fixture check 1 --count 3; fixture check 0; echo ready; "
                         "while [ ! -e go ]; do sleep 0.1; done; fixture check 1'")
    reader.wait_for("ready")
    time.sleep(1)
    guest.run("killall -USR1 lbrcap-read")
    reader.wait_for("so far: 4 hits")
    guest.run("touch go")
    first, last = reader.wait().stdout.split('{"type":"so_far","delivered":4}\n')
    assert groups(first) == {"EPERM": (3, [3]), "0": (1, [])}
    assert groups(last) == {"EPERM": (4, [4]), "0": (1, [])}
    assert json.loads(last.splitlines()[-1])["command_status"] == 0


def test_errors_to_leave_out(guest):
    work = "-- sh -c 'for n in 0 1 2 4; do fixture check $n; done'"
    trace = guest.capture(f"--func fixture_check --errno '!EEXIST' {work}")
    assert [hit["errno"] for hit in trace.hits] == ["EPERM", "ENOENT"]


def test_the_wall_clock(guest):
    text = guest.run("TZ=XYZ-3 lbrcap-read --func fixture_target --wall-clock --duration 1m -- "
                     "sh -c 'date +%s; fixture target; date +%s'").stdout
    shown = re.search(r"time (\S+ \S+)\.\d{6}", text)[1]
    seconds = int(guest.run(f"TZ=XYZ-3 date -d '{shown}' +%s").stdout)
    before, after = map(int, re.findall(r"^\d+$", text, re.M))
    assert before <= seconds <= after
