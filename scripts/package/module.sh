#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: module.sh install|uninstall DESTDIR
#
# Installs ./lbrcap.ko for the kernel that it was built for, or removes it from every kernel.
set -eu

PATH=$PATH:/usr/sbin:/sbin
root=$2
# In a folder of its own, so that it can't be taken for a copy that DKMS has put in extra/.
place=extra/lbrcap

# A DESTDIR that only stages a package must not get an index, which would replace the real one.
index() {
	if [ -z "$root" ] || [ -e "$root/lib/modules/$1/modules.dep" ]; then
		depmod -b "${root:-/}" "$1"
	fi
}

if [ "$1" = install ]; then
	vermagic=$(modinfo -F vermagic ./lbrcap.ko)
	kernel=${vermagic%% *}
	install -v -D -m 644 lbrcap.ko "$root/lib/modules/$kernel/$place/lbrcap.ko"
	index "$kernel"
	if [ -z "$root" ] && [ -d /sys/module/lbrcap ]; then
		echo "lbrcap: the earlier module stays in use until 'rmmod lbrcap'"
	fi
else
	for folder in "$root"/lib/modules/*; do
		[ -e "$folder/$place/lbrcap.ko" ] || continue
		rm -v "$folder/$place/lbrcap.ko"
		rmdir --ignore-fail-on-non-empty "$folder/$place" "$folder/extra"
		index "${folder##*/}"
	done
fi
