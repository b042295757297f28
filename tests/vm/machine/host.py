# SPDX-License-Identifier: GPL-2.0
"""The checkout, the cache, and scripts/setup."""

import contextlib
import fcntl
import functools
import hashlib
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

TOP = Path(__file__).resolve().parents[3]
CACHE = Path(os.environ.get("LBRCAP_CACHE")
             or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lbrcap"
             ).resolve()


class MachineError(Exception):
    """The test machine could not be built, or its guest failed."""


def digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:12]


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other runners away from a file or folder of the cache."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@functools.cache
def setup(part: str) -> Path:
    """Has scripts/setup prepare a part, and returns where it is."""
    done = subprocess.run([TOP / "scripts/setup", part], stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise MachineError(f"scripts/setup {part} failed")
    return Path(done.stdout.strip())


def tool(*command: str | Path) -> str:
    """Runs a program on the host, apart from any make that runs us, and returns its output."""
    hidden = ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "KDIR", "CC")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          errors="replace", env=environment)
    if done.returncode:
        raise MachineError(f"{' '.join(map(str, command))} failed:\n{done.stdout}")
    return done.stdout
