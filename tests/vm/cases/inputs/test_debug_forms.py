# SPDX-License-Identifier: GPL-2.0
"""Debug information in each usual form and place.

dwz takes no module, and a real vmlinux is too slow to pack. So a small program poses as the kernel,
with its own kallsyms and notes mounted over the guest's.
"""

import re
import subprocess

import pytest

from machine.host import tool

SOURCES = {
    "shared.h": """struct node { int value; struct node *next; long room[4]; };
        extern volatile long sink;
        static inline __attribute__((always_inline)) long inlined(struct node *node, long extra)
        {
            sink = node->value + extra;
            return node->next ? sink : -22;
        }""",
    "one.c": """#include "shared.h"
        volatile long sink;
        void _stext(void) { sink = 0; }
        long first(struct node *node) { return inlined(node, 1) + inlined(node->next, 2); }""",
    "two.c": """#include "shared.h"
        long second(struct node *node) { return inlined(node, 3) * 2; }
        int is_int(void) { return sink; }""",
}
QUESTIONS = """lbrcap-read $PLACE --list --func inlined --func two.c:3
    lbrcap-read $PLACE --list --func second --where 'node->next->value == 1'
    lbrcap-read $PLACE --list --func _stext --func is_int --errno"""
DWZ = "cp vmlinux twin; dwz -m common -M {} vmlinux twin; rm twin"
BY_ID = ("id=$(eu-readelf -n common | sed -n 's/.*Build ID: //p'); folder=.build-id/${id:0:2}; "
         "mkdir -p $folder; mv common $folder/${id:2}.debug")


def ask(guest, folder, flags, afterwards, place="--debug-dir debug"):
    folder.mkdir()
    for name, text in SOURCES.items():
        (folder / name).write_text(text + "\n")
    tool("env", "-C", folder, "bash", "-ec", f"""
        gcc -O2 -fno-pie -mcmodel=kernel {flags} -c one.c two.c
        ld -e _stext -Ttext-segment=0xffffffff81000000 --build-id -u _etext -o vmlinux one.o two.o
        nm -n vmlinux >kallsyms
        objcopy -O binary -j .note.gnu.build-id vmlinux notes
        {afterwards}""")
    packed = subprocess.run(["tar", "-cC", folder, "."], stdout=subprocess.PIPE, check=True).stdout
    guest.run("rm -rf debug; mkdir debug; tar -xC debug", stdin=packed)
    guest.put("/tmp/ask", "mount --bind debug/kallsyms /proc/kallsyms\n"
              "mount --bind /dev/null /proc/modules; mount -t tmpfs none /sys/kernel\n"
              f"cp debug/notes /sys/kernel; PLACE='{place}'\n{QUESTIONS}")
    return guest.run("unshare -m sh ask 2>&1", check=False).stdout


@pytest.mark.parametrize("flags, afterwards", [
    ("-gdwarf-4", ""),
    ("-g", "objcopy --compress-debug-sections vmlinux"),
    ("-g", "objcopy --only-keep-debug vmlinux vmlinux.debug; strip vmlinux"),
    ("-g", "mkdir -p .real/boot; mv vmlinux .real/boot; ln -s .real link"),
    ("-g", "dwz vmlinux; readelf -wi vmlinux | grep -q partial_unit"),
    ("-g", DWZ.format("common")),
    ("-gdwarf-4", DWZ.format("/usr/lib/debug/.dwz/common") + "; mkdir .dwz; mv common .dwz"),
    ("-g", f"{DWZ.format('/no/such/file')}; {BY_ID}"),
    ("-g -gsplit-dwarf", ""),
    ("-gdwarf-4 -gsplit-dwarf", ""),
], ids=["dwarf-4", "compressed", "separate", "link", "dwz", "dwz-beside", "dwz-in-folder",
        "dwz-by-id", "split", "split-4"])
def test_each_form_gives_the_same_answers(guest, tmp_path, flags, afterwards):
    plain = ask(guest, tmp_path / "plain", "-g", "")
    assert len(re.findall(r"inline +inlined .* shared.h:\d in inlined, from", plain)) == 3
    assert "two.c:3 " in plain and "entry   second" in plain and "skipping _stext" in plain
    assert ask(guest, tmp_path / "form", flags, afterwards) == plain


@pytest.mark.parametrize("flags, afterwards, cause", [
    ("-g", DWZ.format("common") + "; rm common", "needs common, of the same build"),
    ("-g -gsplit-dwarf", "rm two.dwo", "two.dwo can't be read"),
], ids=["dwz", "split"])
def test_a_missing_part_is_named(guest, tmp_path, flags, afterwards, cause):
    assert cause in ask(guest, tmp_path / "form", flags, afterwards)


def test_lines_without_types_make_no_function_void(guest, tmp_path):
    answers = ask(guest, tmp_path / "form", "-g1", "", "--vmlinux debug/vmlinux")
    assert "return  is_int" in answers and "skipping" not in answers


def test_a_linked_folder_is_searched(guest):
    guest.run("mkdir -p real/deep top; cp /modules/fixture.ko real/deep; ln -s real link; "
              "ln -s ../real top/link")
    for folder in ("link", "link/", "top"):
        assert "paths.c:" in guest.run(f"lbrcap-read --debug-dir {folder} --list "
                                       "--func fixture_target").stdout
