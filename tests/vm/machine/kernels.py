# SPDX-License-Identifier: GPL-2.0
"""The kernels that a guest can boot: those that scripts/setup prepares, or a user's own."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from .host import MachineError, setup

DEFAULT_KERNEL = "5.10"
RECENT_KERNEL = "6.12"
STOCK_KERNELS = (DEFAULT_KERNEL, "6.1", RECENT_KERNEL)
ALL_KERNELS = (*STOCK_KERNELS, "rt", "newest")
NAMED_KERNELS = (*ALL_KERNELS, "cloud", "torture")


@dataclass(frozen=True)
class Kernel:
    name: str
    image: Path
    headers: Path
    make: tuple[str, ...]  # the command that builds a module for it
    vmlinux: Path | None = None

    @functools.cached_property
    def release(self) -> str:
        return (self.headers / "include/generated/utsrelease.h").read_text().split('"')[1]

    @property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.release)[:2]))

    @functools.cached_property
    def config(self) -> dict[str, str]:
        """The options that are set, without their CONFIG_."""
        return dict(re.findall(r"^CONFIG_(\w+)=(.*)", (self.headers / ".config").read_text(), re.M))

    @property
    def slowness(self) -> int:
        """About how many times the usual number of instructions it needs for anything."""
        return 5 if "KASAN" in self.config else 1


def named_kernel(name: str) -> Kernel:
    folder = setup(name)
    make, vmlinux = folder / "make", folder / "vmlinux"
    return Kernel(name, folder / "vmlinuz", (folder / "headers").resolve(),
                  (str(make) if make.exists() else "make", "CC=gcc"),
                  vmlinux.resolve() if vmlinux.exists() else None)


def own_kernel(image: Path, headers: Path, cc: str | None, vmlinux: Path | None) -> Kernel:
    if not image.is_file():
        raise MachineError(f"--kernel {image}: not an image, nor one of {', '.join(NAMED_KERNELS)}")
    if not (headers / "include/generated/utsrelease.h").is_file():
        raise MachineError(f"--headers {headers}: not the headers or build folder of a kernel")
    return Kernel("own", image.resolve(), headers.resolve(),
                  ("make", f"CC={cc}") if cc else ("make",), vmlinux)
