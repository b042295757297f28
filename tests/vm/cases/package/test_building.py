# SPDX-License-Identifier: GPL-2.0
"""The usual ways to build and to sign a module, and the causes of their failures."""

import re
import shutil

import pytest

from machine import build
from machine.host import TOP, MachineError, tool
from machine.kernels import DEFAULT_KERNEL, named_kernel


def copy_sources(folder):
    tool("rsync", "-a", "--exclude=.git", "--exclude=/tests", f"--exclude-from={TOP}/.gitignore",
         f"{TOP}/", f"{folder}/")
    return folder


@pytest.mark.parametrize("name, cause", [("New folder", "a space"), ("a:b", "a ':'"),
                                         ("it's", "a '''"), ("v1,2", "a ','")])
def test_a_path_that_kbuild_cant_take_is_named(tmp_path, name, cause):
    with pytest.raises(MachineError, match=f"{name}' has {cause} in it"):
        tool("make", "-C", copy_sources(tmp_path / name), "lbrcap.ko",
             f"KDIR={named_kernel(DEFAULT_KERNEL).headers}")


@pytest.mark.parametrize("setting, folder", [
    ("KVER=9.9", "/lib/modules/9.9/build"), ("KERNELRELEASE=9.9", "/lib/modules/9.9/build"),
    ("KERNELDIR=/none", "/none"), ("KSRC=/none", "/none"), ("KDIR=~/none", "/home/x/none"),
])
def test_the_usual_variables_choose_the_kernel(tmp_path, setting, folder):
    with pytest.raises(MachineError, match=f"no kernel headers in {folder}\n"):
        tool("env", "HOME=/home/x", "make", "-C", copy_sources(tmp_path), "modules", setting)


@pytest.mark.slow
def test_kbuild_alone_builds_installs_and_cleans(tmp_path):
    kernel = named_kernel(DEFAULT_KERNEL)
    top = copy_sources(tmp_path / "café@2")
    kbuild = (*kernel.make, "-C", kernel.headers, f"M={top}", build.JOBS)
    tool(*kbuild)
    tool(*kbuild, "modules_install", f"INSTALL_MOD_PATH={tmp_path}/root")
    installed, = tmp_path.glob("root/lib/modules/*/*/lbrcap.ko")
    assert tool("/sbin/modinfo", "-F", "vermagic", installed).startswith(kernel.release)
    tool(*kbuild, "clean")
    assert not [*top.glob("*.ko"), *top.glob("build/compat/*")]
    with pytest.raises(MachineError, match="can't build any module.*\n.*CC="):
        tool(*kbuild, "KCFLAGS=-fno-such-option")


def test_capstone_3_is_left_out(tmp_path):
    (tmp_path / "capstone.pc").write_text("Name: capstone\nDescription:\nVersion: 3.0.5\n")
    plan = tool("env", f"PKG_CONFIG_PATH={tmp_path}", "make", "-nBC", TOP, "lbrcap-read")
    assert "capstone_none.c" in plan and "-lcapstone" not in plan


def test_the_manuals_key_can_sign_code(tmp_path):
    kernel = named_kernel("6.1")  # whose sign-file has the host's OpenSSL
    manual = (TOP / "docs/installing.md").read_text()
    make_key = re.search(r"^    printf .*?lbrcap\.der$", manual, re.S | re.M)[0]
    sign = re.search(r"/scripts/sign-file .*", manual)[0]
    shutil.copy(build.modules(kernel)["lbrcap"], tmp_path)
    tool("env", "-C", tmp_path, "sh", "-ec", f"{make_key}\n{kernel.headers}{sign}")
    assert "Code Signing" in tool("openssl", "x509", "-inform", "DER", "-text", "-in",
                                  tmp_path / "lbrcap.der")
    assert tool("/sbin/modinfo", "-F", "signer", tmp_path / "lbrcap.ko") == "lbrcap\n"
