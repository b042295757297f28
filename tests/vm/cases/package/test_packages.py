# SPDX-License-Identifier: GPL-2.0
"""What make install, dist, deb, rpm and static produce. Nothing is installed on the host."""

import gzip
import re
import shutil
import tarfile

import pytest

from machine import build
from machine.host import TOP, MachineError, tool
from machine.kernels import DEFAULT_KERNEL, named_kernel

RELEASE = (TOP / "VERSION").read_text().strip()
READER_FILES = ("bin/lbrcap-read", "include/linux/lbrcap.h", "share/man/man8/lbrcap-read.8",
                "share/bash-completion/completions/lbrcap-read")
SOURCES = f"usr/src/lbrcap-{RELEASE}"


@pytest.fixture
def top():
    """A copy of the sources, with what earlier runs have built in it."""
    with build.workspace("packages") as folder:
        yield folder


def make(top, *arguments):
    return tool("make", "-C", top, build.JOBS, *arguments)


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def assert_holds_the_product(names):
    wanted = {f"usr/{name}" for name in READER_FILES} | {
        f"{SOURCES}/{name}" for name in ("dkms.conf", "Makefile", "Kbuild", "VERSION",
                                         "include/uapi/linux/lbrcap.h")} | {
        f"{SOURCES}/module/{name}" for name in files(TOP / "module")
        if name.endswith((".c", ".h", ".sh", ".mk"))}
    assert {name.removesuffix(".gz") for name in names
            if not name.startswith(("usr/share/doc/", "usr/share/licenses/"))} == wanted
    assert any(name.endswith("/installing.md") for name in names)


@pytest.mark.parametrize("is_a_system", [False, True])
def test_install_and_uninstall_under_destdir(top, tmp_path, is_a_system):
    kernel = named_kernel(DEFAULT_KERNEL)
    shutil.copy(build.modules(kernel)["lbrcap"], top)
    root = tmp_path / "a root"
    index = root / f"lib/modules/{kernel.release}/modules.dep"
    if is_a_system:
        index.parent.mkdir(parents=True)
        index.touch()
    settings = (f"DESTDIR={root}", "PREFIX=/opt/x", "KDIR=/no/headers")

    make(top, "install", *settings)
    module = f"lib/modules/{kernel.release}/extra/lbrcap/lbrcap.ko"
    assert {name for name in files(root) if "/modules." not in name} == {
        module, *(f"opt/x/{name}" for name in READER_FILES)}
    assert RELEASE in tool(root / "opt/x/bin/lbrcap-read", "--version")
    tool("gcc", "-fsyntax-only", "-xc", root / "opt/x/include/linux/lbrcap.h")
    assert "extra/lbrcap/lbrcap.ko" in index.read_text() if is_a_system else not index.exists()

    make(top, "uninstall", *settings)
    assert not [name for name in files(root) if "/modules." not in name]
    assert not is_a_system or "lbrcap" not in index.read_text()


@pytest.mark.parametrize("arguments, message", [
    (("install-module", "KDIR=/no/headers"), "no kernel headers"),
    (("dkms-install",), "takes no DESTDIR"),
    (("need-dkms", "DESTDIR=", "DKMS=no-dkms"), "install dkms"),
])
def test_refusals_install_nothing(top, tmp_path, arguments, message):
    (top / "lbrcap.ko").unlink(missing_ok=True)
    with pytest.raises(MachineError, match=message):
        make(top, f"DESTDIR={tmp_path}", *arguments)
    assert not files(tmp_path)


@pytest.mark.parametrize("has_git", [False, True])
def test_dist_holds_the_sources_alone(tmp_path, has_git):
    tool("rsync", "-a", "--exclude=.git", f"--exclude-from={TOP}/.gitignore", f"{TOP}/", tmp_path)
    (tmp_path / "lbrcap.spec").unlink(missing_ok=True)
    sources = files(tmp_path)
    if has_git:
        tool("git", "-C", tmp_path, "init")
        tool("git", "-C", tmp_path, "add", ".")
    for stray in ("customer.lbr", "lbrcap.ko", "module/main.o"):
        (tmp_path / stray).touch()
    make(tmp_path, "dist")
    with tarfile.open(tmp_path / f"build/package/lbrcap-{RELEASE}.tar.gz") as tarball:
        packed = {member.name.removeprefix(f"lbrcap-{RELEASE}/")
                  for member in tarball if member.isfile()}
        assert tarball.getmember(f"lbrcap-{RELEASE}/module/compat/detect.sh").mode == 0o755
    assert {name for name in sources if "/" in name} <= packed <= sources | {"lbrcap.spec"}
    assert {"Makefile", "Kbuild", "VERSION", "LICENSE", "lbrcap.spec"} <= packed


def test_dkms_makes_no_weak_links():
    assert tool("bash", "-c", '. "$0"; printf %s "$NO_WEAK_MODULES"',
                TOP / "scripts/package/dkms.conf") == "yes"


def test_deb(top, tmp_path):
    make(top, "deb", "DEBFULLNAME=Kernel & Support", "DEBEMAIL=packages@example.org")
    deb = top / f"build/package/lbrcap_{RELEASE}_amd64.deb"
    tool("dpkg-deb", "-x", deb, tmp_path)
    assert_holds_the_product(files(tmp_path))
    depends = tool("dpkg-deb", "-f", deb, "Depends")
    assert "dkms" in depends and "libnl-genl-3" in depends
    maintainer = "Kernel & Support <packages@example.org>"
    assert tool("dpkg-deb", "-f", deb, "Maintainer").strip() == maintainer
    assert maintainer in gzip.open(tmp_path / "usr/share/doc/lbrcap/changelog.gz", "rt").read()
    assert {line.split()[1] for line in tool("dpkg-deb", "-c", deb).splitlines()} == {"root/root"}


def test_rpm(top, tmp_path):
    make(top, "rpm")
    rpm, = (top / "build/package").glob(f"lbrcap-{RELEASE}-*.x86_64.rpm")

    def query(*options):
        return tool("rpm", "--dbpath", tmp_path, "-qp", *options, rpm)

    modes = dict(line.split() for line in query("--qf", "[%{FILENAMES} %{FILEMODES:perms}\n]")
                 .splitlines())
    assert_holds_the_product({name[1:] for name, mode in modes.items() if mode.startswith("-")})
    for program in ("/usr/bin/lbrcap-read", f"/{SOURCES}/module/compat/detect.sh"):
        assert modes[program] == "-rwxr-xr-x"
    assert "dkms" in query("--requires").split() and "libnl-genl-3.so" in query("--requires")
    for action in ("install", "remove"):
        assert f"dkms {action} -m lbrcap -v {RELEASE}" in query("--scripts")


@pytest.mark.slow
def test_the_source_rpm_builds_with_what_it_declares(top, tmp_path):
    make(top, "rpm")
    source, = (top / "build/package").glob("*.src.rpm")
    query = ("rpm", "--dbpath", tmp_path / "db", "-qp", "--requires")
    declared = re.findall(r"pkgconfig\((.*)\)", tool(*query, source))
    for name in declared:  # which grows by what each requires, as an installer's list does
        shutil.copy(tool("pkg-config", "--path", name).strip(), tmp_path)
        needed = tool("pkg-config", "--print-requires", "--print-requires-private", name)
        declared += {line.split()[0] for line in needed.splitlines()} - set(declared)

    def rebuild():
        tool("env", f"PKG_CONFIG_LIBDIR={tmp_path}", "rpmbuild", "--nodeps", "--rebuild",
             "--define", f"_topdir {tmp_path}/top", source)
        return tool(*query, *tmp_path.glob("top/RPMS/*/*.rpm"))

    requires = rebuild()
    for name in ("libdw.so", "libzstd.so", "libcapstone.so", "libbpf.so", "kernel-devel",
                 "elfutils-libelf-devel"):
        assert name in requires
    (tmp_path / "capstone.pc").unlink()
    with pytest.raises(MachineError):
        rebuild()


def test_the_static_reader_needs_no_library(guest, top):
    make(top, "static")
    guest.put("/tmp/bare/lbrcap-read", top / "build/static/lbrcap-read")
    guest.put("/tmp/bare/modules/fixture.ko", build.modules(guest.kernel)["fixture"])
    guest.run("mkdir bare/proc bare/sys")
    reader = guest.start(
        "exec unshare -m sh -c 'mount -t proc proc bare/proc && "
        "mount -t sysfs sysfs bare/sys && DEBUGINFOD_URLS=file:///none exec chroot bare "
        "/lbrcap-read --func fixture_target --debug-dir /modules --insn --count 1'")
    reader.wait_for("lbrcap-read: tracing")
    guest.run("fixture walk 1")
    assert "paths.c:" in reader.wait().stdout and "call" in reader.stdout
