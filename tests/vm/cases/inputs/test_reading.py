# SPDX-License-Identifier: GPL-2.0
"""--read, with the options that choose sites; and a SPEC as this kernel itself prints it."""

import collections
import re

import pytest


def test_sites_of_a_recording_are_chosen(guest):
    def read(options):
        return guest.capture(f"--read recording {options}")

    guest.run("lbrcap-read --func fixture_target --func fixture_inner --syscall rmdir "
              "--tracepoint sched_process_exit --write recording "
              "-- sh -c 'fixture walk; fixture outer --count 2; rmdir /etc; true'")
    for options, probes in {
            "--func fixture_inner": ["fixture_inner"] * 2,
            "--func 'fixture:*target'": ["fixture_target"],
            "--func 'fixture_target+0x0 [fixture]' --syscall rmdir": ["fixture_target", "rmdir"],
            "--tracepoint 'sched_*' --count 1": ["sched:sched_process_exit"]}.items():
        assert [hit["probe"] for hit in read(options).hits] == probes
    for spec in ("vfs_read", "fixture_inner+0x0/0x9999"):
        other = guest.run(f"lbrcap-read --read recording --func {spec}", check=False)
        assert other.status == 1
        assert re.search("no site of recording\\n  it has .*fixture_inner", other.stderr)


@pytest.mark.parametrize("options", ["", "--summary"])
def test_the_text_of_a_recording_names_its_kernel(guest, options):
    guest.run("lbrcap-read --func fixture_target --write recording -- fixture walk")
    text = guest.run(f"lbrcap-read --read recording {options}").stdout
    assert text.startswith(f"recorded on Linux {guest.kernel.release}\n")


def twins(guest):
    """The name and size of each function that has both in common with another."""
    listed = re.findall(r"^(\w+) [tTwW] (\S+)$", guest.get("/proc/kallsyms").decode(), re.M)
    starts = sorted({int(address, 16) for address, _ in listed})
    ends = dict(zip(starts, starts[1:]))
    counts = collections.Counter((name, ends.get(int(address, 16), 0) - int(address, 16))
                                 for address, name in listed)
    return sorted(twin for twin, count in counts.items() if count > 1)


@pytest.mark.every_kernel
def test_every_frame_of_a_warning_can_be_pasted(guest):
    """The frames with a question mark are leftovers on the stack, and differ from run to run."""
    guest.may_warn = True
    guest.run("fixture warn 1")
    log, ambiguous = guest.take_log(), twins(guest)
    frames = {line: f"{name}+0x{offset}" for line in log.splitlines()
              for name, offset, size in re.findall(r"([\w.]+)\+0x(\w+)/0x(\w+)", line)
              if offset != size and (name, int(size, 16)) not in ambiguous}
    assert len(frames) > 5 and any("[fixture]" in line for line in frames)
    guest.put("/tmp/frames", "\n".join(frames) + "\n")
    listed = guest.run('while read -r line; do set -- "$@" --func "$line"; done <frames; '
                       'lbrcap-read --list "$@"').stdout
    for site in frames.values():
        assert site in listed


def test_a_frame_that_fits_two_functions_is_refused(guest):
    name, size = next((name, size) for name, size in twins(guest) if size > 16)
    done = guest.run(f"lbrcap-read --list --func ' ? {name}+0x5/{size:#x}'", check=False)
    assert done.status == 1 and f"several functions are named {name}" in done.stderr
