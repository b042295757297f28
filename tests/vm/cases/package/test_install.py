# SPDX-License-Identifier: GPL-2.0
"""The main job from an installed lbrcap, with no checkout in sight.

A compiler is too slow under emulation. So lbrcap is installed and built in a copy of a Debian
root on the host, in a user namespace that can load no module, and the guest then runs from it.
"""

import json
import shutil
import subprocess

import pytest

from machine import build, host
from machine.host import TOP, tool

pytestmark = [pytest.mark.slow, pytest.mark.kernels("6.1")]  # the kernel of the root's compiler

RELEASE = (TOP / "VERSION").read_text().strip()
NOT_FOR_THE_GUEST = ("dev/*", "usr/include", "usr/lib/gcc", "usr/lib/git-core", "usr/share",
                     "usr/bin/*-lto-dump*", "usr/lib/*/*.a", "usr/lib/*/lib*san.so*",
                     "usr/lib/*/perl*", "usr/lib/*/gconv", "var/cache", "var/lib/apt")


class Debian:
    """A Debian root that has the guest's kernel headers."""

    def __init__(self, guest, folder):
        self.guest, self.root = guest, folder / "root"
        self.kernel = host.setup(guest.kernel.name)
        tool("rsync", "-a", "--no-D", "--exclude=/var/cache/apt", f"{host.setup('debian')}/",
             self.root)
        modules = self.root / "usr/lib/modules" / guest.kernel.release
        modules.mkdir(parents=True)
        (modules / "build").symlink_to(guest.kernel.headers)
        (self.root / "etc/dkms/framework.conf").write_text("autoinstall_all_kernels=y\n")

    def run(self, script):
        return tool("bwrap", "--unshare-all", "--uid", "0", "--gid", "0", "--bind", self.root, "/",
                    "--dev", "/dev", "--ro-bind", "/proc", "/proc",
                    "--ro-bind", self.kernel, self.kernel, "--chdir", "/tmp", "--clearenv",
                    "--setenv", "PATH", "/usr/sbin:/usr/bin", "sh", "-ec", script)

    def clone(self):
        """Leaves a clone of a repository with the working tree's files in /tmp/lbrcap."""
        tool("rsync", "-a", "--exclude=.git", f"--exclude-from={TOP}/.gitignore", f"{TOP}/",
             self.root / "tmp/origin")
        self.run("git -C origin init; git -C origin add .\n"
                 "git -C origin -c user.name=test -c user.email=test@localhost commit -m Sources\n"
                 "git clone file:///tmp/origin lbrcap")

    def send_to_guest(self):
        excluded = (f"--exclude=./{name}" for name in (*NOT_FOR_THE_GUEST, "tmp/*"))
        tarball = subprocess.run(["tar", "-cC", self.root, "--owner=0", "--group=0", *excluded,
                                  "."], stdout=subprocess.PIPE, check=True).stdout
        self.guest.spent = True
        self.guest.run("rmmod lbrcap && rm -r /modules /usr/bin/lbrcap-read && mkdir /debian && "
                       "cd /debian && tar -x && cp /usr/bin/epoll usr/bin && "
                       "for name in dev proc sys; do mount --bind /$name $name; done",
                       stdin=tarball, timeout=600)

    def in_guest(self, command, **options):
        return self.guest.run(f"chroot /debian {command}", timeout=600, **options)

    def assert_works_in_guest(self):
        assert self.guest.run("test -d /sys/module/lbrcap", check=False).status
        lines = self.in_guest("lbrcap-read --json --func do_epoll_wait -- epoll wait 50").stdout
        hits = [line for line in map(json.loads, lines.splitlines()) if line["type"] == "hit"]
        assert [hit["branches"][0]["to_sym"] for hit in hits] == ["do_epoll_wait+0x0"] * 50
        self.in_guest("lbrcap-read --check")

    def leftovers(self):
        return self.run("find /usr /var/lib/dkms -name '*lbrcap*'; "
                        "grep -s lbrcap /lib/modules/*/modules.dep || true")


@pytest.fixture
def debian(guest, tmp_path):
    yield Debian(guest, tmp_path)
    shutil.rmtree(tmp_path)


def test_from_the_deb_through_dkms(debian, guest):
    with build.workspace("packages") as top:
        tool("make", "-C", top, build.JOBS, "deb")
        shutil.copy(top / f"build/package/lbrcap_{RELEASE}_amd64.deb", debian.root / "tmp")
    print(debian.run("dpkg -i lbrcap_*.deb"))
    debian.send_to_guest()
    assert debian.in_guest("dkms status").stdout.strip() == (
        f"lbrcap/{RELEASE}, {guest.kernel.release}, x86_64: installed")
    debian.assert_works_in_guest()
    debian.run("dpkg --purge lbrcap")
    assert debian.leftovers() == ""


@pytest.mark.parametrize("prefix", ["", "dkms-"], ids=["plain", "dkms"])
def test_from_make_install_in_a_clone(debian, guest, prefix):
    release = guest.kernel.release
    debian.clone()
    print(debian.run(f"make -C lbrcap {build.JOBS} {prefix}install "
                     f"KDIR=/lib/modules/{release}/build KVER={release}"))
    debian.send_to_guest()
    debian.assert_works_in_guest()
    debian.run(f"make -C lbrcap {prefix}uninstall")
    assert debian.leftovers() == ""
