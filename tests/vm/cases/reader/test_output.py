# SPDX-License-Identifier: GPL-2.0
"""What a hit looks like: names, text, brstack, instructions and source lines."""

import json
import re
import signal
import subprocess

import pytest
from expect import epoll_function, needs_ordinary_paths
from machine import build
from machine.fixture import inputs
from machine.host import TOP, tool
from machine.trace import history

VALUE = next(inputs(5, 1))
WALK = f"--func fixture_target -- fixture walk {VALUE}"


def test_text_reads_downward_with_thunks_folded(guest, fixture):
    def label(address):
        name = next(name for name, span in fixture.functions.items() if address in span)
        return f"{name}+{address - fixture.address(name):#x}"

    def is_own(address):
        return any(address in span for span in fixture.functions.values())

    branches = fixture.branches("walk", VALUE, until="fixture_target")[::-1]
    sources = [branch.source for branch in branches if is_own(branch.source)]
    targets = [branch.target for branch in branches if is_own(branch.target)]
    text = guest.run(f"lbrcap-read --verbose {WALK}").stdout
    rows = re.findall(r"^  (cond|jump|call|ret) +(\S+) \[fixture\] +-> (\S+) \[fixture\]", text,
                      re.M)
    assert len(rows) >= 20
    assert [row[1:] for row in rows] == list(zip(map(label, sources[-len(rows):]),
                                                 map(label, targets[-len(rows):])))
    assert {kind for kind, source, _ in rows if source.startswith("fixture_leaf")} == {"ret"}
    assert {kind for kind, _, target in rows if target == "fixture_leaf+0x0"} == {"call"}
    assert len({line.index("->") for line in text.splitlines() if "->" in line}) == 1
    assert text.rstrip().endswith("fixture_target+0x0 [fixture]")
    assert "\033" not in text


def test_a_tasks_name_stays_plain_text(guest):
    name = r'a"b\\\033[2J\n\377\303\251'
    guest.run(f"cp $(which fixture) \"$(printf '{name}')\"")
    hit, = guest.capture("--func fixture_target -- sh -c './a* target'").hits
    assert hit["comm"] == 'a"b\\\033[2J\n\ufffd\xe9'
    text = guest.run("lbrcap-read --func fixture_target -- sh -c './a* target'").data.decode()
    assert 'a"b\\\\x1b[2J\\x0a\\xff\xe9' in text


@pytest.mark.slow
def test_brstack_has_perfs_syntax(guest):
    hit, = guest.capture(WALK).hits
    line = guest.run(f"lbrcap-read --format brstack {WALK}").stdout
    assert re.fullmatch(r"( 0x\w+/0x\w+/[MP]/-/-/\d+/ )+\n", line)
    assert [(int(source, 16), int(target, 16)) for source, target
            in re.findall(r"(0x\w+)/(0x\w+)", line)] == history(hit)


@pytest.mark.parametrize("options, name, until", [
    ("--func fixture_target", "walk", "fixture_target"),
    ("--func fixture_decide --return --attach breakpoint", "decide", None)])
def test_the_instructions_are_those_that_ran(guest, fixture, options, name, until):
    ran = [instruction.address for instruction, _ in fixture.execute(name, VALUE)]
    end = ran.index(fixture.address(until)) if until else ran.index(fixture.exit(name, VALUE)) + 1
    hit, = guest.capture(f"--insn {options} -- fixture {name} {VALUE}").hits
    shown = [int(insn["ip"], 16) for branch in hit["branches"][::-1] for insn in branch["insns"]]
    assert len(shown) > 40
    assert shown == ran[end - len(shown):end]


def test_user_addresses_are_named_after_the_process_has_gone(guest):
    needs_ordinary_paths(guest)
    with guest.trace(f"--func {epoll_function(guest, 'wait')} --user") as trace:
        trace.reader.signal(signal.SIGSTOP)
        guest.run("epoll wait 20")
        trace.reader.signal(signal.SIGCONT)
    names = {(branch.get("from_sym", "").partition("+")[0], branch.get("from_module"))
             for hit in trace.hits for branch in hit["branches"]}
    assert ("epoll_wait", "libc.so.6") in names
    assert "epoll" in {module for _, module in names}


def test_user_addresses_of_an_older_process_are_named(guest):
    """Though it has run another program by the time that the hits are read.

    There are three, since an interrupt may fill the history of one.
    """
    needs_ordinary_paths(guest)
    shell = guest.start("mkfifo fifo; echo ready; read word <fifo; "
                        "for i in 1 2 3; do echo $word >/dev/null; done; "
                        "exec sh -c 'echo replaced; sleep 60'")
    shell.wait_for("ready")
    with guest.trace(f"--syscall write --user --pid {shell.pid}") as trace:
        trace.reader.signal(signal.SIGSTOP)
        guest.run("echo word >fifo")
        shell.wait_for("replaced")
        trace.reader.signal(signal.SIGCONT)
    assert {branch.get("from_module") for hit in trace.hits[:3] for branch in hit["branches"]
            if int(branch["from"], 16) < 1 << 63} == {"busybox"}


@pytest.mark.slow
def test_a_module_that_is_loaded_later_is_named(guest):
    guest.run("rmmod fixture")
    with guest.trace("--func msleep_interruptible --comm fixture") as trace:
        guest.run("insmod /modules/fixture.ko && fixture sleep 1")
    assert trace.hits[0]["branches"][0]["from_sym"].startswith("fixture_sleep+")


def test_a_modules_branches_have_their_lines_and_inline_chains(guest):
    lines = (TOP / "tests/fixture/paths.c").read_text().splitlines()
    hit, = guest.capture(f"--debug-dir /modules --stack {WALK}").hits
    call, step = hit["branches"][:2]

    def source(place):
        path, number = place.split(":")
        assert path.split("/")[-2:] in (["fixture", "paths.c"], ["paths.c"])  # from Linux 6.13
        return lines[int(number) - 1].strip()

    assert source(call["from_src"]) == "fixture_target(input, 0);"
    assert hit["stack"][1]["src"] == call["from_src"]
    assert source(step["from_src"]) == "step(input, 39);"
    frame, = step["from_inlined"]
    assert (frame["function"], source(frame["called_at"])) == ("forty_steps",
                                                               "forty_steps(input);")


@pytest.mark.slow
@pytest.mark.kernels("cloud")
def test_the_kernels_lines_agree_with_addr2line(guest, reader):
    vmlinux = guest.kernel.vmlinux
    recording = guest.run("lbrcap-read --func 'ep_*' --func 'vfs_*' --write - -- "
                          "sh -c 'epoll ctl 2; epoll sleep 2; ls -l /proc/self/'").data
    shown = subprocess.run([reader, "--read", "-", "--json", "--vmlinux", vmlinux], check=True,
                           input=recording, stdout=subprocess.PIPE).stdout
    stext = int(re.search(r"^(\w+) T _stext$", tool("nm", vmlinux), re.M)[1], 16)
    slide = guest.symbol("_stext") - stext
    ours = {int(branch[end], 16) - slide: branch[f"{end}_src"]
            for record in map(json.loads, shown.splitlines())
            for branch in record.get("branches", ()) for end in ("from", "to")
            if f"{end}_src" in branch}
    theirs = tool("eu-addr2line", "-e", vmlinux, *map(hex, ours)).splitlines()
    assert len(ours) == len(theirs) > 500
    for line, expected in zip(ours.values(), theirs):
        assert not line.startswith(("/", "debian"))
        assert re.fullmatch(rf"(.*/)?{re.escape(line)}(:\d+)?", expected)


@pytest.mark.slow
def test_without_libdw_and_capstone_the_main_job_works(guest):
    with build.workspace("bare-reader") as top:
        build.make("make", "-C", top, "lbrcap-read", "LIBDW=0", "CAPSTONE=0", "LIBBPF=0",
                   "CFLAGS=-O0 -Werror")
        assert not re.search("libdw|libelf|libbpf|capstone", tool("ldd", top / "lbrcap-read"))
        guest.put("/tmp/bare", top / "lbrcap-read")
    assert re.search(r"call +fixture_walk\+.* -> fixture_target\+0x0", guest.run(
        f"./bare {WALK}").stdout)
    assert "returns -1 (EPERM)" in guest.run(
        "./bare --func fixture_check --errno -- fixture check 1").stdout
    for options, library in (("--insn", "capstone"), ("--return --attach breakpoint", "capstone"),
                             ("--vmlinux bare", "libdw"), ("--debug-dir .", "libdw"),
                             ("--func paths.c:1", "libdw")):
        done = guest.run(f"./bare --func fixture_target {options}", check=False)
        assert done.status == 1
        assert f"needs {library}" in done.stderr
