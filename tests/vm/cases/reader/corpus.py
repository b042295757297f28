# SPDX-License-Identifier: GPL-2.0
"""Finds a label of corpus_labels.py in the kernel's source, and holds an answer against it."""

import functools
import re

from machine.host import setup


def function_body(text, name):
    """The span of a function's definition, which may be a SYSCALL_DEFINE."""
    found = re.search(rf"^(\w[^\n]*[ *(])?{name}[(,][^;{{]*^{{$.*?^}}$", text, re.M | re.S)
    assert found, f"no function {name}"
    return found.span()


def statement_lines(text, position):
    """The numbers of the line at this position, and of those that close its brackets."""
    first = text.count("\n", 0, position)
    depth = 0
    for number, line in enumerate(text.split("\n")[first:], first + 1):
        yield number
        depth += line.count("(") - line.count(")")
        if depth <= 0:
            return


@functools.cache
def true_lines(label):
    """Each "file:line" that is a right answer."""
    text = (setup("source") / label.file).read_text(errors="replace")
    start, end = function_body(text, label.function)
    lines = set()
    for pattern in filter(None, (label.after, label.via, label.check)):
        start = text.find(pattern, start, end)
        assert start >= 0, f"{label.case}: no {pattern!r} in {label.function}"
        if pattern is not label.after:
            lines |= {f"{label.file}:{number}" for number in statement_lines(text, start)}
    return lines


def is_right(label, line, inlined):
    """A check inside an inlined helper is right if the labelled line calls that helper."""
    return bool(true_lines(label) & {line, *(frame["called_at"] for frame in inlined)})
