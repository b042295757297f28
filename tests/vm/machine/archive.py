# SPDX-License-Identifier: GPL-2.0
"""Host files packed for the guest, as cpio archives."""

import functools
import re
import stat
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from . import build
from .host import TOP, setup
from .kernels import Kernel

FOLDERS = ("etc", "proc", "root", "sys", "tmp")


def member(name: str, mode: int, data: bytes = b"", device: tuple[int, int] = (0, 0)) -> bytes:
    path = name.encode() + b"\0"
    fields = (0, mode, 0, 0, 1, 0, len(data), 0, 0, *device, len(path), 0)
    header = b"070701" + b"".join(b"%08x" % field for field in fields) + path
    return header + bytes(-len(header) % 4) + data + bytes(-len(data) % 4)


def pack(files: Mapping[str, Path], folders: Iterable[str] = ()) -> bytes:
    """Packs host files under the given relative names."""
    parents = {str(parent) for name in files for parent in PurePosixPath(name).parents}
    return b"".join((
        *(member(name, stat.S_IFDIR | 0o755) for name in sorted({*folders, *parents})),
        *(member(name, stat.S_IFREG | 0o755, path.read_bytes()) for name, path in files.items()),
        member("TRAILER!!!", 0)))


def libraries(programs: Iterable[Path]) -> dict[str, Path]:
    needed = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    return {name[1:]: Path(name) for name in sorted(re.findall(r"(/\S+) \(0x", needed))}


@functools.cache
def base_files() -> dict[str, Path]:
    """What a guest boots with. It changes seldom, so that snapshots last."""
    return {
        "init": TOP / "tests/vm/agent/init",
        "bin/busybox": setup("busybox"),
        "bin/agent": build.programs()["agent"],
        **libraries(build.programs().values()),
    }


@functools.cache
def initramfs() -> bytes:
    console = member("dev/console", stat.S_IFCHR | 0o600, device=(5, 1))
    return member("dev", stat.S_IFDIR | 0o755) + console + pack(base_files(), FOLDERS)


def project(kernel: Kernel) -> bytes:
    """The programs and modules, as they are now."""
    return pack({
        "usr/bin/reset-guest": TOP / "tests/vm/agent/reset",
        **{f"usr/bin/{name}": path for name, path in build.programs().items() if name != "agent"},
        **{f"modules/{path.name}": path for path in build.modules(kernel).values()},
        **{f"modules/{path.name}": path for path in build.spare_modules(kernel)},
    })


def program(path: Path) -> bytes:
    """A program of the host, with the libraries that a guest lacks."""
    missing = {name: file for name, file in libraries([path]).items() if name not in base_files()}
    return pack({f"usr/bin/{path.name}": path, **missing})
