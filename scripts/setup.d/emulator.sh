# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# QEMU from Debian's source package, with the CPU in tests/vm/emulator.

EMULATOR=$TOP/tests/vm/emulator

fetch_qemu() {
	open_archive deb-src bookworm
	rm -rf src qemu_*.dsc
	logged "downloading QEMU's source" archive apt-get source --download-only qemu
	logged "unpacking QEMU's source" dpkg-source --no-check -x qemu_*.dsc src
	rm -rf apt qemu_*
}

# Writes only the files that change, so that the build redoes no more than it must.
patch_qemu() {
	local file

	mkdir -p pristine
	sed -n 's|^+++ b/||p' "$EMULATOR/hooks.patch" | while read -r file; do
		[ -e "pristine/$file" ] || install -D -m 644 "src/$file" "pristine/$file"
	done
	rm -rf patched
	cp -r pristine patched
	patch -d patched -p1 --quiet --no-backup-if-mismatch <"$EMULATOR/hooks.patch" >&2
	cp "$EMULATOR"/*.[ch] patched/target/i386/tcg/
	find patched -type f -printf '%P\n' | while read -r file; do
		cmp -s "patched/$file" "src/$file" || cp "patched/$file" "src/$file"
	done
}

configure_qemu() {
	rm -rf build
	mkdir build
	echo CONFIG_I440FX=y >src/configs/devices/x86_64-softmmu/lbrcap.mak
	logged "configuring QEMU" env -C build PATH=/usr/bin:/bin ../src/configure \
		--target-list=x86_64-softmmu --without-default-features --enable-tcg \
		--without-default-devices --with-devices-x86_64=lbrcap --enable-fdt=system \
		--disable-install-blobs --disable-docs --disable-werror --disable-debug-info \
		--disable-qom-cast-debug --with-git-submodules=ignore
}

build_emulator() {
	[ ! -x "$1" ] || return 0
	install_packages build-essential dpkg-dev meson ninja-build pkg-config libglib2.0-dev \
		libpixman-1-dev libfdt-dev zlib1g-dev
	once fetch fetch_qemu
	patch_qemu
	once configure configure_qemu
	logged "building QEMU (a few minutes the first time)" ninja -C build qemu-system-x86_64
	cp build/qemu-system-x86_64 "$1.new"
	mv "$1.new" "$1"
}

# The program is named after its sources, so checkouts that differ share one cache.
setup_emulator() {
	local program

	program=$CACHE/emulator/qemu-$(cat "$EMULATOR"/*.{c,h,patch} | sha256sum | cut -c 1-12)
	install_packages qemu-system-data seabios
	[ -x "$program" ] || locked "$CACHE/emulator" build_emulator "$program"
	echo "$program"
}
