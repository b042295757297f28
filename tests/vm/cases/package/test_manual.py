# SPDX-License-Identifier: GPL-2.0
"""The manual page and the bash completion agree with the reader."""

import re
import shlex
from pathlib import Path

import pytest

from machine.host import TOP, tool

PAGE = TOP / "docs/lbrcap-read.8"

# Calls the completion as readline does, which splits words at "=" and ":" too.
COMPLETE = r"""
. "$1"; . "$2"
COMP_LINE=$3 COMP_POINT=${#3}
line=${3//=/ = }
read -ra COMP_WORDS <<<"${line//:/ : }"
[[ $3 != *' ' ]] || COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_lbrcap_read "${COMP_WORDS[0]}" 2>/dev/null
printf '%s\n' "${COMPREPLY[@]}"
"""
LIBRARY = Path("/usr/share/bash-completion/bash_completion")
COMPLETION = TOP / "scripts/package/completion.bash"


@pytest.fixture(scope="module")
def usage(reader):
    return tool(reader, "--help")


@pytest.fixture(scope="module")
def page():
    return re.sub(".\b", "", tool("mandoc", "-T", "ascii", "-O", "width=1000", PAGE))


def options(usage):
    """Each option with its value, as in "--func SPEC", and its help."""
    return dict(re.findall(r"^  (--\S+(?: [A-Z]\S*)?) +(.*)", usage, re.M))


def choices(help):
    return set(re.split(", | or ", help.replace(" (default)", "")))


def test_the_page_is_well_formed():
    assert tool("mandoc", "-T", "lint", "-W", "warning", PAGE) == ""


def test_the_page_has_the_options_of_help_in_its_groups_and_order(usage, page):
    in_help = re.findall(r"^(\w.*):$|^  (--\S+(?: [A-Z]\S*)?)", usage.split("Examples:")[0], re.M)
    section = re.search(r"^OPTIONS$(.*?)^\w", page, re.M | re.S)[1]
    in_page = re.findall(r"^   (\w.*)$|^       (--\S+(?: [A-Z]+(?:,\.\.\.)?$)?)", section, re.M)
    assert len(in_help) > 30 and in_page == in_help


def test_the_page_has_the_usage_examples_and_statuses_of_help(usage, page):
    commands = re.findall(r"(lbrcap-read --.*?)(?:  |$)", usage, re.M)
    assert len(commands) >= 5
    for text in (*commands, re.search("Exit status: (.*)", usage)[1]):
        assert text in page


def test_the_page_has_the_choices_and_defaults_of_help(usage, page):
    for option, help in options(usage).items():
        entry = re.search(rf"^       {re.escape(option)}\s(.*?)\n\n", page, re.M | re.S)[1]
        wanted = choices(help) if "(default)" in help else set(re.findall(r"\((\d+)\)", help))
        assert wanted <= set(re.findall(r"\w+", entry)), option


def complete(reader, line):
    return set(tool("bash", "-c", COMPLETE, "-", LIBRARY, COMPLETION, f"{reader} {line}").split())


def test_completes_the_options_and_choices_of_help(reader, usage):
    names = {re.match(r"[\w-]+", option)[0]: help for option, help in options(usage).items()}
    assert complete(reader, "--") == set(names)
    for option, help in options(usage).items():
        if "(default)" in help:
            assert complete(reader, f"{option.split()[0]} ") == choices(help)
        elif " " in option and not option.startswith("--func"):
            assert "--help" not in complete(reader, f"{option.split()[0]} ")


@pytest.mark.parametrize("line, words", [
    ("--attach=br", {"breakpoint"}),
    ("--branch cond,any_r", {"cond,any_ret"}),
    ("--errno=EPERM,EINV", {"EPERM,EINVAL"}),
    ("--errno EINV", {"EINVAL"}),
    ("--errno --su", {"--summary"}),
    (f"--read {TOP}/VERS", {f"{TOP}/VERSION"}),
    ("--func f -- mandocd", {"mandocd"}),
])
def test_completes(reader, line, words):
    assert complete(reader, line) == words


def test_completes_function_names_without_root(guest):
    guest.install("bash")
    guest.install("grep")  # busybox's takes too long over kallsyms
    for path in (LIBRARY, COMPLETION):
        guest.put(f"/tmp/{path.name}", path)
    guest.put("/tmp/complete", COMPLETE)

    def functions(word, option="--func"):
        command = (f"PATH=/usr/bin:/bin bash complete {LIBRARY.name} {COMPLETION.name} "
                   f"'lbrcap-read {option}{word}'")
        return set(guest.run(f"su nobody -c {shlex.quote(command)}").stdout.split())

    assert functions(" fixture_targ") == functions("=fixture_targ") == {"fixture_target"}
    assert functions(" fixture:fixture_spl") == {"fixture_split"}
    assert functions(" sched:sched_process_fo", "--tracepoint") == {"sched_process_fork"}
    assert functions(" fixture_wor", "--watch") == {"fixture_word"}
    assert functions(" vm_swappin", "--watch") == {"vm_swappiness"}
    assert not functions(" vfs_rea", "--watch")
    assert "vfs_read" in functions(" vmlinux:vfs_rea")
    for word in (" fixture:vfs_rea", " __pfx_vfs", " init_uts_n", " start_kerne"):
        assert not functions(word)
