#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: check_paths.sh KDIR
#
# Names what would make kbuild fail before it has read any file of ours.
set -eu

die() {
	printf 'lbrcap: %s\n' "$1" >&2
	shift
	printf '  %s\n' "$@" >&2
	exit 1
}

for path in "$(pwd -P)" "$1"; do
	odd=$(printf %s "$path" | LC_ALL=C tr -d 'A-Za-z0-9/._+~@\200-\377-' | cut -c 1)
	case $odd in
	"") continue ;;
	" ") odd="a space" ;;
	*) odd="a '$odd'" ;;
	esac
	die "the path '$path' has $odd in it, and the kernel's build can't work there" \
		"move or rename that folder"
done

[ -f "$1/Makefile" ] || die "no kernel headers in $1" \
	"install kernel-devel-$(uname -r) (RHEL, Amazon Linux), kernel-default-devel (SLES) or" \
	"linux-headers-$(uname -r) (Debian, Ubuntu), or pass KDIR=FOLDER"
