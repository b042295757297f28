#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: deb.sh FOLDER
#
# Packs the reader and the DKMS sources that are staged in FOLDER, and leaves the deb beside it.
# DEBFULLNAME and DEBEMAIL name its maintainer, who is otherwise the user that runs this.
set -euo pipefail
umask 022

stage=$(realpath "$1")
release=$(cat VERSION)
deb=$(dirname "$1")/lbrcap_${release}_amd64.deb
maintainer="${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@$(uname -n)}>"

if ! command -v dpkg-shlibdeps >/dev/null || ! command -v fakeroot >/dev/null; then
	printf 'lbrcap: make deb needs dpkg-shlibdeps and fakeroot\n  install dpkg-dev and fakeroot\n' >&2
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
printf '%s\n' "Copyright the authors of lbrcap." \
	"License: GPL-2.0-only, as in /usr/share/common-licenses/GPL-2." \
	"The header lbrcap.h has the Linux-syscall-note too." >"$stage/usr/share/doc/lbrcap/copyright"
printf 'lbrcap (%s) unstable; urgency=medium\n\n  * Release %s.\n\n -- %s  %s\n' "$release" "$release" \
	"$maintainer" "$(date -R)" | gzip -9n >"$stage/usr/share/doc/lbrcap/changelog.gz"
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
printf 'Maintainer: %s\n' "$maintainer" >>"$stage/DEBIAN/control"
chmod 755 "$stage"/DEBIAN/{postinst,prerm}
chmod -R u=rwX,go=rX,a-s "$stage"
fakeroot dpkg-deb -Zgzip --build "$stage" "$deb" >/dev/null
rm -r "$stage"
echo "made $deb"
