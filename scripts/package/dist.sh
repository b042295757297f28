#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: dist.sh FOLDER/NAME.tar.gz
#
# Packs the project's files as they are now, under NAME/, with the spec that "rpmbuild -tb" reads.
set -euo pipefail
shopt -s nullglob

tarball=$1
name=$(basename "$tarball" .tar.gz)
copy=$(dirname "$tarball")/$name

# Without git, the top folder is named file by file: recordings get left there, and are private.
sources() {
	if [ -e .git ]; then
		git ls-files -z
	else
		find .ci .clang-format .clang-tidy .gitignore Kbuild LICENSE Makefile VERSION ./*.md \
			setup.cfg docs include module scripts tests user -type f ! -name '*.o' \
			! -name '*.ko' ! -name '*.mod' ! -name '*.mod.c' ! -name '.*.cmd' ! -name '*.pyc' \
			! -name Module.symvers ! -name modules.order -printf '%p\0'
	fi
}

rm -rf "$copy"
mkdir -p "$copy"
sources | xargs -0 cp -a --parents -t "$copy"
sed "s/@RELEASE@/$(cat VERSION)/" scripts/package/lbrcap.spec.in >"$copy/lbrcap.spec"
tar -C "$copy/.." --owner=0 --group=0 --mode=u=rwX,go=rX -czf "$tarball" "$name"
rm -rf "$copy"
echo "made $tarball"
