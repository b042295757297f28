# SPDX-License-Identifier: GPL-2.0
"""A pytest plugin that keeps each case's outcome in the cache, so that a long run can resume.

An outcome holds for the last commit that has changed the product, and for the case's own file as it
is. A case that has failed runs again.
"""

import argparse
import json
import os
import subprocess
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .host import CACHE, TOP, digest

PRODUCT = ("module", "user", "include", "Kbuild", "Makefile", "VERSION")
PASSED_EARLIER = "it passed in an earlier run"


def git(*arguments: str) -> str:
    done = subprocess.run(["git", "-C", TOP, *arguments], capture_output=True, text=True)
    return done.stdout.strip()


def folder_of(commit: str) -> Path:
    changed = git("log", "-1", "--format=%H", commit, "--", *PRODUCT)
    if not changed:
        raise pytest.UsageError(f"{commit} is no commit here, so it has no results")
    return CACHE / "results" / changed[:12]


def passed_earlier(report: Any) -> bool:
    return bool(report.skipped and PASSED_EARLIER in report.longreprtext)


class Results:
    def __init__(self, options: argparse.Namespace) -> None:
        self.folders = [folder_of(commit) for commit in ("HEAD", *options.also)]
        self.folders[0].mkdir(parents=True, exist_ok=True)
        images = [(name, Path(name).stat().st_mtime) for name in options.kernel if "/" in name]
        settings = sorted(pair for pair in os.environ.items() if "LBRCAP_TORTURE" in pair[0])
        self.context = (images, settings)

    def file_name(self, item: pytest.Item) -> str:
        return digest(item.path.name, item.name, item.path.read_bytes(), self.context)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        for path in (folder / self.file_name(item) for folder in self.folders):
            if path.exists():
                kept = json.loads(path.read_text())
                if kept["outcome"] == "failed":
                    return
                pytest.skip(kept["reason"] or PASSED_EARLIER)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if passed_earlier(report) or (report.passed and report.when != "call"):
            return
        path = self.folders[0] / self.file_name(item)
        reason = report.longrepr[2].removeprefix("Skipped: ") if report.skipped else ""
        path.with_suffix(".new").write_text(json.dumps({
            "case": f"{item.path.name}::{item.name}", "images": self.context[0],
            "outcome": report.outcome, "reason": reason, "seconds": round(report.duration, 1),
            "log": report.longreprtext if report.failed else ""}))
        path.with_suffix(".new").rename(path)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> tuple[str, str, str] | None:
        return ("passed earlier", ",", "PASSED EARLIER") if passed_earlier(report) else None


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--resume", action="store_true")
    parser.addoption("--also", action="append", default=[])


def pytest_configure(config: pytest.Config) -> None:
    if not config.option.resume:
        return
    if git("rev-parse", "--show-toplevel") != str(TOP) or git("status", "-s", "--", *PRODUCT):
        print("The product isn't as a commit has it, so this run keeps no results.")
    else:
        config.pluginmanager.register(Results(config.option))
