# SPDX-License-Identifier: GPL-2.0
"""The branches that the fixture module must take for an input.

They are worked out from the guest's machine code, with no help from the emulator's LBR or
from lbrcap. That covers whatever thunks this kernel uses on this CPU.
"""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import capstone

from .guest import Guest

WORD = 2**64
BLOCK = 64  # bytes in a peek
LANDMARK = "dword ptr [rax + 0x4c4252]"
ENTRIES = {"int": "call_int", "pointer": "call_pointer"}

# The words of --branch, and the kinds of branch that each lets through.
FILTERS: dict[str, set[str]] = {
    "any": {"cond", "jump", "ind_jmp", "call", "ind_call", "ret"},
    "any_call": {"call", "ind_call"},
    "any_ret": {"ret"},
    **{kind: {kind} for kind in ("cond", "call", "ind_call", "ind_jmp")},
}
# For an erratum, the kernel's table for Nehalem and Silvermont adds jumps. It has no "call".
NEHALEM_FILTERS: dict[str, set[str]] = FILTERS | {
    "any_call": {"call", "ind_call", "jump", "ind_jmp"},
    "any_ret": {"ret", "jump", "ind_jmp"},
    "ind_call": {"ind_call", "ind_jmp"},
    "call": set(),
}


class Branch(NamedTuple):
    source: int
    target: int
    kind: str


class Instruction(NamedTuple):
    address: int
    size: int
    name: str
    operands: list[str]


def inputs(seed: int, count: int) -> Iterator[int]:
    """The inputs of "fixture --seed SEED --count COUNT"."""
    for index in range(1, count + 1):
        z = (seed + index * 0x9e3779b97f4a7c15) % WORD
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9 % WORD
        z = (z ^ z >> 27) * 0x94d049bb133111eb % WORD
        yield z ^ z >> 31


class Fixture:
    """Reads the module's code at once, so make it before any probe has changed that."""

    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        self.functions = {name: range(address, address + size)
                          for name, address, size in guest.module_symbols("fixture")}
        self.decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
        self.blocks: dict[int, bytes] = {}
        self.instructions: dict[int, Instruction] = {}
        code = self.functions.values()
        self.peek(min(span.start for span in code), max(span.stop for span in code))

    def address(self, function: str) -> int:
        return self.functions[function].start

    def peek(self, start: int, stop: int) -> None:
        start -= start % BLOCK
        text = self.guest.run(f"fixture peek {start} {stop - start}").data
        self.blocks |= {start + at: text[at:at + BLOCK] for at in range(0, len(text), BLOCK)}

    def decode(self, address: int) -> Instruction:
        text, block = b"", address - address % BLOCK
        while address not in self.instructions:
            if len(text) > 2 * BLOCK:
                raise AssertionError(f"no instruction at {address:#x}")
            if block not in self.blocks:
                self.peek(block, block + BLOCK)
            text += self.blocks[block]
            block += BLOCK
            for _, size, name, operands in self.decoder.disasm_lite(
                    text[address % BLOCK:], address, 1):
                self.instructions[address] = Instruction(
                    address, size, name.split()[-1], operands.split(", "))
        return self.instructions[address]

    def execute(self, name: str, value: int) -> Iterator[tuple[Instruction, Branch | None]]:
        """Each instruction of "fixture NAME VALUE", with the branch that it takes."""
        caller = self.functions["fixture_call"]
        known = {"rdx": self.address(ENTRIES.get(name, f"fixture_{name}"))}  # code addresses
        stack: list[int] = []
        at, carry, called = caller.start, False, False

        while not (called and not stack and at in caller):
            instruction = _, size, operation, operands = self.decode(at)
            first, last = operands[0], operands[-1]
            target, kind = at + size, None
            if operation == "bt":
                carry = bool(value >> int(last, 0) & 1)
            elif operation in ("jb", "jae"):
                if carry == (operation == "jb"):
                    target, kind = int(first, 0), "cond"
            elif operation in ("call", "jmp"):
                if operation == "call":
                    stack.append(target)
                    called = True
                if first in known:
                    target, kind = known[first], f"ind_{operation}"
                elif first.startswith("r"):
                    target, kind = 0, f"ind_{operation}"  # wild
                else:
                    target, kind = int(first, 0), "call" if operation == "call" else "jump"
            elif operation == "ret":
                target, kind = stack.pop(), "ret"
            elif operation == "mov" and first == "qword ptr [rsp]" and last in known:
                stack[-1] = known[last]  # a retpoline
            elif operation == "lea" and operands == ["rsp", "[rsp + 8]"]:
                stack.pop()  # AMD's safe return
            elif operation == "mov" and (last in known or last.lstrip("-").startswith("0x")):
                known[first] = known[last] if last in known else int(last, 0) % WORD
            elif operation.startswith("j") or operation == "int3":
                raise AssertionError(f"can't follow {operation} at {at:#x}")
            yield instruction, Branch(at, target % WORD, kind) if kind else None
            at = target % WORD

    def branches(self, name: str, value: int, until: str | int | None = None) -> list[Branch]:
        """The branches of "fixture NAME VALUE", newest first.

        They begin with the call of the function. They end on first reaching the function
        or address `until`, or else with the return from the call.
        """
        end = self.address(until) if isinstance(until, str) else until
        taken: list[Branch] = []
        for instruction, branch in self.execute(name, value):
            if instruction.address == end:
                return taken[::-1]
            if branch:
                taken.append(branch)
        if end is not None:
            raise AssertionError(f"fixture {name} {value:#x} doesn't reach {end:#x}")
        return taken[::-1]

    def path(self, name: str, value: int, until: str | int | None = None,
             branch: str = "any") -> list[tuple[int, int]]:
        """The (from, to) of those branches() that the filter `branch` lets through."""
        filters = NEHALEM_FILTERS if self.guest.cpu.name == "silvermont" else FILTERS
        kinds = set().union(*(filters[word] for word in branch.split(",")))
        return [(source, target) for source, target, kind in self.branches(name, value, until)
                if kind in kinds]

    def exit(self, name: str, value: int) -> int:
        """The address of the return or jump by which fixture_NAME, or its cold part, leaves."""
        parts = [span for function, span in self.functions.items()
                 if function.split(".")[0] == f"fixture_{name}"]
        return next(branch.source for branch in self.branches(name, value)
                    if any(branch.source in part for part in parts))

    def first(self, name: str, value: int, wanted: Callable[[Instruction], bool]) -> Instruction:
        """The first such instruction that fixture_NAME itself runs after its forty steps."""
        steps = 0
        for instruction, _ in self.execute(name, value):
            steps += instruction.name == "bt"
            if steps == 40 and wanted(instruction):
                return instruction
        raise AssertionError(f"fixture {name} has no such instruction")

    @functools.cached_property
    def landmark(self) -> int:
        """An instruction in fixture_walk, after 36 of its steps, that every route can probe."""
        return next(instruction.address for instruction, _ in self.execute("walk", 0)
                    if instruction.operands == [LANDMARK])

    @property
    def landmark_spec(self) -> str:
        return f"fixture_walk+{self.landmark - self.address('fixture_walk'):#x}"
