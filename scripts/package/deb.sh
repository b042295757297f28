#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: deb.sh FOLDER
#
# Packs the reader and the DKMS sources that are staged in FOLDER, and leaves the deb beside it.
set -euo pipefail
umask 022

stage=$(realpath "$1")
release=$(cat VERSION)
deb=$(dirname "$1")/lbrcap_${release}_amd64.deb

if ! command -v dpkg-shlibdeps >/dev/null; then
	printf 'lbrcap: make deb needs dpkg-shlibdeps\n  install dpkg-dev\n' >&2
	exit 1
fi

# dpkg-shlibdeps works only where it sees a debian/control.
libraries() (
	cd "$stage"
	install -D /dev/null debian/control
	dpkg-shlibdeps -O usr/bin/lbrcap-read | sed 's/^shlibs:Depends=//'
	rm -r debian
)

install -D -m 644 -t "$stage/usr/share/doc/lbrcap/docs" docs/*.md
install -m 644 LICENSE "$stage/usr/share/doc/lbrcap/copyright"
find . -maxdepth 1 -name README.md -exec install -m 644 -t "$stage/usr/share/doc/lbrcap" {} +
strip "$stage/usr/bin/lbrcap-read"
gzip -9n "$stage/usr/share/man/man8/lbrcap-read.8"
depends=$(libraries)
size=$(du -sk "$stage" | cut -f 1)

mkdir "$stage/DEBIAN"
(cd "$stage" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
for file in control postinst prerm; do
	sed -e "s/@RELEASE@/$release/" -e "s/@DEPENDS@/$depends/" -e "s/@SIZE@/$size/" \
		"scripts/package/deb/$file" >"$stage/DEBIAN/$file"
done
chmod 755 "$stage"/DEBIAN/{postinst,prerm}
chmod -R u=rwX,go=rX,a-s "$stage"
dpkg-deb --root-owner-group -Zgzip --build "$stage" "$deb" >/dev/null
rm -r "$stage"
echo "made $deb"
