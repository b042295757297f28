# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Each kernel gets a folder in the cache with "vmlinuz" and "headers". It may also have
# "vmlinux" (debug information) and "make" (to build modules with another toolchain).

# newest_release PATTERN: the newest matching release that has both an image and headers.
newest_release() {
	archive apt-cache pkgnames linux- | sed -En "s/^linux-(image|headers)-($1)\$/\\2/p" |
		sort -V | uniq -d | tail -n 1
}

# The packages named, and the parts of the same kernel that they depend on.
kernel_packages() {
	echo "$@"
	archive apt-cache depends --important "$@" |
		sed -En 's/^ *(Pre)?Depends: (linux-(headers|kbuild|binary|base)-[0-9].*)/\2/p' | sort -u
}

# unpack_kernel PATTERN SUITE...
unpack_kernel() {
	local release package packages

	open_archive deb "${@:2}"
	release=$(newest_release "$1")
	[ -n "$release" ] || die "no kernel in ${*:2} matches $1" "try another LBRCAP_MIRROR"
	packages=("linux-image-$release" "linux-headers-$release")
	[[ $release != *-cloud-* ]] || packages+=("linux-image-$release-dbg")
	read -d '' -ra packages < <(kernel_packages "${packages[@]}") || true
	logged "downloading Linux $release" archive apt-get download "${packages[@]}"

	rm -rf root
	for package in "${packages[@]}"; do
		logged "unpacking $package" dpkg -x "$(printf '%s\n' "$package"_*.deb | sort -V | tail -n 1)" root
	done
	# Debian's header packages name each other by absolute path.
	sed -Ei "s|([ =])/usr/src/|\\1$PWD/root/usr/src/|" "root/usr/src/linux-headers-$release/Makefile"
	ln -sfn "root/usr/src/linux-headers-$release" headers
	ln -sf "$(find root -type f -name 'vmlinuz*' -print -quit)" vmlinuz
	[[ $release != *-cloud-* ]] || ln -sf "root/usr/lib/debug/boot/vmlinux-$release" vmlinux
	rm -rf apt ./*.deb
}

# Trixie's kernels need its compiler, and their build tools need its C library.
bootstrap_trixie() {
	bootstrap trixie trixie gcc,make,libc6-dev,libelf1t64,libdw1t64,libssl3t64,pahole,kmod
	cat >./make <<-EOF
		#!/bin/sh
		exec bwrap --bind '$PWD/trixie' / --dev /dev --bind /proc /proc --bind '$CACHE' '$CACHE' \\
			--setenv PATH /usr/bin:/usr/sbin --setenv LC_ALL C --unsetenv TMPDIR make "\$@"
	EOF
	chmod +x make
}

build_torture_kernel() {
	install_packages flex bison bc libelf-dev libssl-dev
	once fetch fetch_kernel_source
	logged "configuring the torture kernel" \
		make -C headers KCONFIG_ALLCONFIG="$TOP/tests/vm/torture.config" allnoconfig
	if grep '^CONFIG' "$TOP/tests/vm/torture.config" | grep -vxFf headers/.config >&2; then
		die "the torture kernel didn't take the options above" "see tests/vm/torture.config"
	fi
	logged "building the torture kernel (a quarter of an hour on two cores)" \
		make -C headers -j "$(nproc)" bzImage modules
	ln -sf headers/arch/x86/boot/bzImage vmlinuz
	cp "$TOP/tests/vm/torture.config" built.config
}

fetch_kernel_source() {
	open_archive deb bookworm bookworm-security
	rm -rf headers ./*.deb
	logged "downloading the kernel's source" archive apt-get download linux-source-6.12
	dpkg -x linux-source-6.12_*.deb root
	mkdir headers
	logged "unpacking the kernel's source" \
		tar -xf root/usr/src/linux-source-6.12.tar.xz -C headers --strip-components=1
	rm -rf apt root ./*.deb
}

prepare_kernel() {
	local bookworm=(bookworm bookworm-security)

	case $1 in
	5.10) once unpack unpack_kernel '5\.10\.[0-9-]+-amd64' bullseye ;;
	6.1) once unpack unpack_kernel '6\.1\.[0-9-]+-amd64' "${bookworm[@]}" ;;
	6.12) once unpack unpack_kernel '6\.12\.[0-9]+\+deb12-amd64' "${bookworm[@]}" ;;
	rt) once unpack unpack_kernel '6\.12\.[0-9]+\+deb12-rt-amd64' "${bookworm[@]}" ;;
	cloud) once unpack unpack_kernel '6\.1\.[0-9-]+-cloud-amd64' "${bookworm[@]}" ;;
	newest)
		once unpack unpack_kernel '[0-9.]+\+deb13-amd64' trixie-backports
		once toolchain bootstrap_trixie
		;;
	torture) cmp -s "$TOP/tests/vm/torture.config" built.config || build_torture_kernel ;;
	esac
}

setup_kernel() {
	locked "$CACHE/kernels/$1" prepare_kernel "$1"
	echo "$CACHE/kernels/$1"
}

# The source of the cloud kernel, to the point release, without its drivers for hardware.
unpack_cloud_source() {
	local version

	version=$(sed -En 's/^#define LINUX_PACKAGE_ID " Debian (.*)"/\1/p' \
		headers/include/generated/package.h)
	open_archive deb bookworm bookworm-security
	archive apt-cache show "linux-source-6.1=$version" >/dev/null 2>&1 ||
		die "Debian no longer has the source of Linux $version" \
			"remove $PWD to get its latest build"
	rm -rf source package ./*.deb
	logged "downloading the source of Linux $version" \
		archive apt-get download "linux-source-6.1=$version"
	dpkg -x linux-source-6.1_*.deb package
	mkdir source
	logged "unpacking the source of Linux $version" \
		tar -xf package/usr/src/linux-source-6.1.tar.xz -C source --strip-components=1 \
		--wildcards --no-wildcards-match-slash \
		'*'/{arch/x86,block,fs,include,io_uring,ipc,kernel,lib,mm,net,security} \
		'*'/drivers/{base,char,tty}
	rm -rf apt package ./*.deb
}

setup_cloud_source() {
	local folder

	folder=$(setup_kernel cloud)
	locked "$folder" once source unpack_cloud_source
	echo "$folder/source"
}
