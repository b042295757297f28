# SPDX-License-Identifier: GPL-2.0
"""Incremental builds of all that runs in a guest, in copies of the checkout kept in the cache."""

import contextlib
import functools
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from .host import CACHE, TOP, MachineError, digest, locked, tool
from .kernels import Kernel

JOBS = f"-j{len(os.sched_getaffinity(0))}"


@contextlib.contextmanager
def workspace(name: str, *settings: object) -> Iterator[Path]:
    """An up-to-date copy of the sources, locked. Only files that changed get a new time."""
    folder = CACHE / "builds" / f"{TOP.name}-{name}-{digest(TOP, settings)}".replace(" ", "_")
    with locked(folder):
        tool("rsync", "-rlp", "--checksum", "--delete", "--exclude=.git",
             f"--exclude-from={TOP}/.gitignore", f"{TOP}/", folder)
        began = time.time()
        try:
            yield folder
        except MachineError:
            # Or the next build would take them as done, and not repeat their warnings.
            tool("find", folder, "-type", "f", "-newermt", f"@{began}", "-delete")
            raise


def make(*command: str | Path) -> None:
    """A compiler's warning is an error here, without the -Werror that feature tests can't have."""
    output = tool(*command, "-s", JOBS)
    if re.search(r"\.[cho]:.* warning:|^WARNING:", output, re.M):
        raise MachineError(f"the build has warnings:\n{output}")


@functools.cache
def modules(kernel: Kernel) -> dict[str, Path]:
    """lbrcap.ko and fixture.ko for this kernel, by module name."""
    command = (*kernel.make, "CONFIG_DEBUG_INFO_BTF_MODULES=")
    with workspace(kernel.name, kernel.headers, kernel.make) as top:
        make(*command, "-C", kernel.headers, f"M={top}/tests/fixture", "modules")
        make(*command, "-C", top, f"KDIR={kernel.headers}", "lbrcap.ko")
    return {"fixture": top / "tests/fixture/fixture.ko", "lbrcap": top / "lbrcap.ko"}


def spare_modules(kernel: Kernel) -> list[Path]:
    """Those that only some cases load."""
    return [modules(kernel)["fixture"].with_name(name)
            for name in ("late.ko", "livepatch_fixture.ko")]


@functools.cache
def programs() -> dict[str, Path]:
    """lbrcap-read and the guest's other programs, by name. They run on the host too."""
    with workspace("programs") as top:
        make("make", "-C", top, "-f", "tests/vm/programs.mk")
        built = {path.name: path for path in (top / "build/guest").iterdir()}
        make("make", "-C", top, "lbrcap-read")
    return built | {"lbrcap-read": top / "lbrcap-read"}
