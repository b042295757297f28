#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: detect.sh KDIR FOLDER [MAKE-ARGUMENT]...
#
# Builds each features/NAME.c against the kernel in KDIR, and writes FOLDER/lbrcap_features.h with
# a HAVE_NAME for each that compiles and finds all its symbols among the kernel's exports.
set -eu

kdir=$1
mkdir -p "$2"
out=$(cd "$2" && pwd)
shift 2
features=$(cd "$(dirname "$0")/features" && pwd)
header=$out/lbrcap_features.h
work=$out/features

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

# Exports with a namespace, such as those for KVM alone, aren't ours to use.
links() {
	nm -u "$1" | awk '
		NR == FNR { if (NF == 4) exported[$2]; next }
		!($NF in exported) && $NF != "__this_module" { exit 1 }
	' "$kdir/Module.symvers" -
}

for file in include/config/auto.conf Module.symvers; do
	[ -s "$kdir/$file" ] || die "$kdir has no $file" \
		"pass the headers package of the kernel, or a tree in which it was built, as KDIR"
done
require CONFIG_X86_64 "lbrcap runs on x86-64 only"
for option in MODULES NET KALLSYMS PERF_EVENTS KPROBES KRETPROBES; do
	require "CONFIG_$option" "lbrcap can't work without it"
done

stamp="/* $({ echo "$kdir $*"; cat "$0" "$features"/* "$kdir/include/config/auto.conf" \
	"$kdir/Module.symvers"; } | cksum) */"
[ "$(head -n 1 "$header" 2>/dev/null)" != "$stamp" ] || exit 0

echo "  DETECT  the features of $kdir"
rm -rf "$work"
mkdir "$work"
cp "$features"/*.c "$work"
names=$(cd "$work" && for file in *.c; do echo "${file%.c}"; done)
{
	echo "ccflags-y := -Werror=implicit-function-declaration -Wno-missing-prototypes"
	echo "ccflags-y += -Wno-missing-declarations"
	for name in $names; do echo "obj-m += $name.o"; done
} >"$work/Kbuild"
"${MAKE:-make}" -k -C "$kdir" M="$work" "$@" modules >"$work/log" 2>&1 || true

# A broken compiler must not read as a kernel with no features.
if [ ! -f "$work/baseline.o" ] || ! links "$work/baseline.o"; then
	tail -n 15 "$work/log" >&2
	die "can't build any module against $kdir" \
		"install the compiler that built this kernel, or name one with CC=" "the log is $work/log"
fi

{
	echo "$stamp"
	for name in $names; do
		if [ -f "$work/$name.o" ] && links "$work/$name.o"; then
			echo "#define HAVE_$(echo "$name" | tr '[:lower:]' '[:upper:]') 1"
		fi
	done
} >"$header.new"
mv "$header.new" "$header"
