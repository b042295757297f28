# SPDX-License-Identifier: GPL-2.0
"""Which machines a case runs on, from its markers and the command line."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from .cpus import CPUS, DEFAULT_CPU
from .host import MachineError
from .kernels import (ALL_KERNELS, DEFAULT_KERNEL, NAMED_KERNELS, RECENT_KERNEL, Kernel,
                      named_kernel, own_kernel)
from .qemu import Machine


def add_options(add: Callable[..., object]) -> None:
    """Declares the options that choose a machine, to argparse or to pytest."""
    add("--kernel", action="append", default=[], metavar="NAME|IMAGE",
        help=f"one of {', '.join(NAMED_KERNELS)}, or your own image; repeatable")
    add("--headers", type=Path, metavar="DIR", help="the headers of your own kernel")
    add("--cc", metavar="COMPILER", help="the compiler for your own kernel's modules")
    add("--vmlinux", type=Path, metavar="FILE", help="your own kernel's debug information")
    add("--cpu", action="append", default=[], choices=list(CPUS), metavar="MODEL",
        help=f"one of {', '.join(CPUS)}; repeatable")
    add("--append", default="", metavar="ARGS", help="more boot arguments")
    add("--emulator", default="", metavar="OPTIONS", help="as docs/testing.md lists them")
    add("--smp", type=int, metavar="N", help="the number of CPUs (2)")
    add("--memory", type=int, metavar="MIB", help="the guest's memory (1024)")
    add("--threads", action="store_true", help="a host thread for each CPU")


def chosen_kernels(options: argparse.Namespace) -> list[str]:
    return [name if name in NAMED_KERNELS else "own" for name in options.kernel]


def find_kernel(name: str, options: argparse.Namespace) -> Kernel:
    if name != "own":
        return named_kernel(name)
    images = [image for image in options.kernel if image not in NAMED_KERNELS]
    if len(images) > 1 or not options.headers:
        raise MachineError(f"--kernel {images[-1]}: give one of {', '.join(NAMED_KERNELS)}, "
                           "or a single image with its --headers")
    return own_kernel(Path(images[0]), options.headers, options.cc, options.vmlinux)


def machines(options: argparse.Namespace, kernels: Sequence[str] = (), cpus: Sequence[str] = (),
             usual_kernels: Sequence[str] = (), **boot: Any) -> Iterator[Machine]:
    """The machines for work that must have one of `kernels` and `cpus`, where they are given.

    `usual_kernels` apply when neither the work nor the command line names any.
    """
    def narrow(needed: Sequence[str], chosen: Sequence[str]) -> Sequence[str]:
        return [name for name in chosen if name in needed or not needed] if chosen else needed

    boot["args"] = f"{boot.get('args', '')} {options.append}".strip()
    boot["emulator"] = f"{boot.get('emulator', '')},{options.emulator}".strip(",")
    for name in ("smp", "memory", "threads"):
        if getattr(options, name):
            boot.setdefault(name, getattr(options, name))
    if getattr(options, "all", False):
        usual_kernels = ALL_KERNELS

    for cpu in narrow(cpus, options.cpu) if cpus or options.cpu else [DEFAULT_CPU]:
        recent = CPUS[cpu].recent
        if kernels:
            names = narrow(kernels, chosen_kernels(options))
        else:
            wanted = chosen_kernels(options) or usual_kernels
            names = [name for name in wanted or [RECENT_KERNEL if recent else DEFAULT_KERNEL]
                     if not (recent and name == DEFAULT_KERNEL)]
        yield from (Machine(name, cpu, **boot) for name in names)
