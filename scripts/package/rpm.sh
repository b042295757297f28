#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: rpm.sh TARBALL [RPMBUILD-OPTION]...
#
# Builds the rpm and its source rpm, and leaves them beside the tarball.
set -euo pipefail

folder=$(realpath "$(dirname "$1")")

if ! command -v rpmbuild >/dev/null; then
	printf 'lbrcap: make rpm needs rpmbuild\n  install rpm-build (Debian, Ubuntu: rpm)\n' >&2
	exit 1
fi

# Apart from the checkout, because rpmbuild fails in a path with a space.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$1" "$work"

# --nodeps: the machine's packages may not be rpms, and make names any library that is missing.
unset MAKEFLAGS MAKELEVEL
rpmbuild --nodeps --define "_topdir $work" "${@:2}" -ta "$work/${1##*/}"
for rpm in "$work"/SRPMS/*.rpm "$work"/RPMS/*/*.rpm; do
	mv "$rpm" "$folder"
	echo "made $(dirname "$1")/${rpm##*/}"
done
