#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The steps of detect.mk. They work in FOLDER, against the kernel in KDIR.
#
# usage: detect.sh KDIR FOLDER check COMPILER...      is the kernel fit, and is it a new one?
#        detect.sh KDIR FOLDER try NAME COMPILER...   does features/NAME.c compile and link?
#        detect.sh KDIR FOLDER gather NAME...         writes lbrcap_features.h
set -eu

kdir=$1
out=$2
step=$3
shift 3
features=$(dirname "$0")/features

die() {
	printf 'lbrcap: %s\n' "$1" >&2
	shift
	printf '  %s\n' "$@" >&2
	exit 1
}

require() {
	grep -q "^$1=y" "$kdir/include/config/auto.conf" ||
		die "the kernel in $kdir was built without $1" "$2"
}

check() {
	for file in include/config/auto.conf Module.symvers; do
		[ -s "$kdir/$file" ] || die "$kdir has no $file" \
			"build against the headers package of the kernel, or a tree in which it was built"
	done
	require CONFIG_X86_64 "lbrcap runs on x86-64 only"
	for option in MODULES NET KALLSYMS PERF_EVENTS KPROBES KRETPROBES; do
		require "CONFIG_$option" "lbrcap can't work without it"
	done

	mkdir -p "$out"
	stamp=$({ echo "$kdir $*"; cat "$0" "$kdir/include/config/auto.conf" "$kdir/Module.symvers"; } |
		cksum)
	[ "$(cat "$out/kernel" 2>/dev/null)" != "$stamp" ] || return 0
	echo "  DETECT  the features of $kdir"
	echo "$stamp" >"$out/kernel"
}

# Exports with a namespace, such as those for KVM alone, aren't ours to use.
links() {
	"${NM:-nm}" -u "$1" | awk '
		NR == FNR { if (NF == 4) exported[$2]; next }
		!($NF in exported) && $NF != "__this_module" { exit 1 }
	' "$kdir/Module.symvers" -
}

try() {
	name=$1
	shift
	if "$@" -c -o "$out/$name.o" "$features/$name.c" 2>"$out/$name.log" && links "$out/$name.o"; then
		echo "#define HAVE_$(echo "$name" | tr '[:lower:]' '[:upper:]') 1"
	fi >"$out/$name.h"
}

gather() {
	# A broken compiler must not read as a kernel with no features.
	if [ ! -s "$out/baseline.h" ]; then
		tail -n 15 "$out/baseline.log" >&2
		rm "$out/kernel"
		die "can't build any module against $kdir" \
			"install the compiler that built this kernel, or name one with CC="
	fi
	[ -s "$out/supported.h" ] || die "the kernel in $kdir is too old" \
		"lbrcap needs Linux 4.4 or later, or RHEL 7"
	for name; do cat "$out/$name.h"; done >"$out/lbrcap_features.h"
}

case $step in
check) check "$@" ;;
try) try "$@" ;;
gather) gather "$@" ;;
esac
