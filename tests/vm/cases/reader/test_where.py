# SPDX-License-Identifier: GPL-2.0
"""--args with types, --where and --slower."""

import shlex

import pytest

DEBUG = "--debug-dir /modules"


def each(words, values):
    return f"-- sh -c 'for n in {' '.join(map(str, values))}; do fixture {words}; done'"


def typed(hit):
    return {arg["name"]: arg["value"] for arg in hit["typed_args"]}


def needs_btf(guest):
    if "DEBUG_INFO_BTF" not in guest.kernel.config:
        pytest.skip("this kernel has no BTF")


@pytest.mark.every_kernel
def test_a_condition_counts_exactly(guest):
    trace = guest.capture("--func fixture_target --args --where 'arg1 > 4 && arg1 != 7' "
                          + each("target $n", range(12)))
    assert [int(hit["args"][0], 16) for hit in trace.hits] == [5, 6, 8, 9, 10, 11]
    assert (trace.totals["hits"], trace.totals["filtered"]) == (12, 6)


def test_parameters_have_their_names_and_types(guest):
    guest.run(f"lbrcap-read --func fixture_typed --args {DEBUG} --write typed.lbr -- "
              "fixture typed -3")
    hit, = guest.capture("--read typed.lbr").hits
    assert {**typed(hit), "node": 0} == {"number": -3, "small": 253, "text": "odd", "node": 0,
                                         "flag": True, "wide": -3}
    text = guest.run("lbrcap-read --read typed.lbr").stdout
    for line in ("int number = -3", 'const char *text = "odd"',
                 "struct fixture_node *node = 0xffff", "bool flag = true"):
        assert line in text


def test_a_clone_and_a_function_with_no_types_keep_their_registers(guest):
    for options in (f"--func fixture_cloned {DEBUG}", "--func fixture_typed"):
        hit, = guest.capture(f"{options} --args -- fixture typed 5 6").hits
        is_cloned = "cloned" in options and "." in hit["branches"][0]["to_sym"]
        if "cloned" in options and not is_cloned:
            assert typed(hit) == {"dropped": 6, "kept": 5}
        else:
            assert "typed_args" not in hit and hit["args"][0] == "0x5"


def test_a_result_has_its_size_and_sign(guest):
    trace = guest.capture("--func fixture_tiny --func fixture_unsigned --func fixture_nothing "
                          f"--func fixture_typed --return {DEBUG} -- fixture typed -21")
    assert {hit["probe"]: (hit.get("retval"), hit.get("errno")) for hit in trace.hits} == {
        "fixture_tiny": (-21, None), "fixture_unsigned": (2**32 - 21, None),
        "fixture_nothing": (None, None), "fixture_typed": (1, None)}


VALUES = [-70, -3, 0, 1, 4, 9, 255, 300]


@pytest.mark.parametrize("condition, wanted", [
    ("number < 0 || small == 44", [-70, -3, 300]),
    ("node->low == 1 && node->middle > 2", [9]),
    ("node->middle == -3 || node->half == 300 || !(node->byte & 0xfe)", [-3, 0, 1, 300]),
    ('text == "odd" && node->next->number >= 18', [9, 255]),
    ('node->next->name == "second" && node->name != "firs" && !flag && 0 < wide', [4, 300]),
    ("retval && (s8)arg1 == -1", [255]),
])
def test_members_and_strings(guest, condition, wanted):
    trace = guest.capture(f"--func fixture_typed --args {DEBUG} --where {shlex.quote(condition)} "
                          + each("typed $n", VALUES))
    assert [typed(hit)["number"] for hit in trace.hits] == wanted


def test_a_bad_pointer_is_counted(guest):
    pointers = [0, 1, -8, 0xdead000000000100, 0xffffffffff5fd000, 0x7ffffffff000]
    trace = guest.capture(f"--func fixture_typed {DEBUG} --where 'node->next->next->number != 1' "
                          + each("typed 1 $n", pointers))
    assert not trace.hits and trace.totals["bad_pointers"] == len(pointers)
    trace = guest.capture(f"--func fixture_typed {DEBUG} --where "
                          "'!node->next->next || node->next->next->number' -- fixture typed 1 0")
    assert len(trace.hits) == 1 and "bad_pointers" not in trace.totals


def check_the_kernels_types(guest, options):
    work = "-- sh -c 'echo >wanted; echo >other; echo abc >>wanted; cat wanted nothing; exit'"
    condition = shlex.quote('file->f_path.dentry->d_name.name == "wanted" && count > 1')
    hit, = guest.capture(f"--func vfs_write --args --where {condition} {options} {work}",
                         timeout=900).hits
    assert typed(hit)["count"] == 4 and typed(hit)["buf"].startswith("abc\n")
    assert hit["typed_args"][0]["type"] == "struct file *"


@pytest.mark.every_kernel
def test_types_from_btf(guest):
    needs_btf(guest)
    check_the_kernels_types(guest, "")
    hit, = guest.capture("--tracepoint sched_process_exec --args --where "
                         "'bprm->filename == \"/bin/true\"' -- sh -c '/bin/false; /bin/true'").hits
    assert list(typed(hit)) == ["p", "old_pid", "bprm"]


@pytest.mark.slow
@pytest.mark.kernels("cloud")
@pytest.mark.boot(memory=3072)
def test_types_from_dwarf(guest):
    guest.spent = True
    guest.put("/vmlinux", guest.kernel.vmlinux)
    guest.run("mount -t tmpfs none /sys/kernel/btf")
    assert "no types" in guest.run("lbrcap-read --list --func vfs_write --where count",
                                   check=False).stderr
    check_the_kernels_types(guest, "--vmlinux /vmlinux")


def test_an_error_points_at_its_place(guest):
    done = guest.run(f"lbrcap-read --func fixture_typed {DEBUG} --where 'flag && node->nope' "
                     "-- true", check=False)
    assert done.status == 2 and "struct fixture_node has no such member" in done.stderr
    assert "    flag && node->nope\n                  ^\n" in done.stderr


def test_a_system_calls_arguments(guest):
    work = "-- sh -c 'mkdir /proc/a /proc/b; exit'"
    for options in ("--syscall mkdir", "--why --syscall mkdir"):
        trace = guest.capture(f"{options} --where 'arg1 == \"/proc/b\" && retval < 0' {work}")
        assert trace.totals["delivered"] == 1 and trace.totals["filtered"] == 1


def test_only_slow_calls(guest):
    trace = guest.capture("--func fixture_sleep --slower 0.9s --args "
                          + each("sleep $n", [1, 1000, 20, 1200]))
    assert [int(hit["args"][0], 16) for hit in trace.hits] == [1000, 1200]
    assert all(hit["duration_ns"] >= int(hit["args"][0], 16) * 10**6 for hit in trace.hits)
    assert trace.totals["filtered"] == 2


def test_a_bad_pointer_leaves_a_page_fault_in_progress_alone(guest):
    """RHEL 7 lets a probe run before the handler has read the fault's address."""
    sites = [f"--func {name}" for name in ("do_page_fault", "handle_mm_fault")
             if name in guest.kernel_symbols]
    for site in sites:
        done = guest.run(f"lbrcap-read {site} --no-lbr --where '(arg2 & 8) == \"x\"' "
                         "-- epoll ctl 1", check=False)
        assert "can't probe" in done.stderr or (
            "command status 0" in done.stderr and "bad pointer" in done.stderr), done
    assert sites
