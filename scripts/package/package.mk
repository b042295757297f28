# SPDX-License-Identifier: GPL-2.0
# Installing and packaging; docs/installing.md describes the targets.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions

DKMS ?= dkms
DKMS_MODULE := -m lbrcap -v $(RELEASE)
DKMS_FOLDER = $(DESTDIR)/usr/src/lbrcap-$(RELEASE)
DKMS_SOURCES = Makefile Kbuild VERSION include/uapi/linux/lbrcap.h \
	$(sort $(shell find module -name '*.[ch]' -o -name '*.sh' -o -name '*.mk'))

PACKAGES := build/package
TARBALL := $(PACKAGES)/lbrcap-$(RELEASE).tar.gz

.PHONY: install install-module install-reader modules_install uninstall uninstall-module \
	uninstall-reader dkms-sources dkms-install dkms-uninstall need-dkms static dist deb rpm

install: install-module install-reader
modules_install: install-module
uninstall: uninstall-module uninstall-reader

# Where there are no headers, a module that was built elsewhere is installed as it is.
install-module: $(if $(wildcard $(KDIR)/Makefile),lbrcap.ko,$(if $(wildcard lbrcap.ko),,lbrcap.ko))
	@scripts/package/module.sh install "$(DESTDIR)"

uninstall-module:
	@scripts/package/module.sh uninstall "$(DESTDIR)"

install-reader: lbrcap-read
	install -D -m 755 lbrcap-read "$(DESTDIR)$(BINDIR)/lbrcap-read"
	install -D -m 644 include/uapi/linux/lbrcap.h "$(DESTDIR)$(INCLUDEDIR)/linux/lbrcap.h"
	install -D -m 644 docs/lbrcap-read.8 "$(DESTDIR)$(MANDIR)/man8/lbrcap-read.8"
	install -D -m 644 scripts/package/completion.bash "$(DESTDIR)$(COMPLETIONDIR)/lbrcap-read"

uninstall-reader:
	rm -f "$(DESTDIR)$(BINDIR)/lbrcap-read" "$(DESTDIR)$(INCLUDEDIR)/linux/lbrcap.h" \
		"$(DESTDIR)$(MANDIR)/man8/lbrcap-read.8" "$(DESTDIR)$(COMPLETIONDIR)/lbrcap-read"

dkms-sources:
	rm -rf "$(DKMS_FOLDER)"
	install -d "$(DKMS_FOLDER)"
	@tar -c --mode=u=rwX,go=rX $(DKMS_SOURCES) | tar -xp --no-same-owner -C "$(DKMS_FOLDER)"
	umask 022 && sed 's/@RELEASE@/$(RELEASE)/' scripts/package/dkms.conf >"$(DKMS_FOLDER)/dkms.conf"

need-dkms:
	@test -z "$(DESTDIR)" || { echo "lbrcap: DKMS works on this machine, and takes no DESTDIR"; \
		echo "  to stage its files, run 'make dkms-sources install-reader DESTDIR=...'"; \
		exit 1; } >&2
	@command -v $(DKMS) >/dev/null || { echo "lbrcap: no dkms in the PATH"; \
		echo "  install dkms (RHEL: from EPEL), and run this as root"; exit 1; } >&2

# An earlier build of the same release goes first, or DKMS would keep it.
DKMS_REMOVE = test -z "$$($(DKMS) status $(DKMS_MODULE))" || $(DKMS) remove $(DKMS_MODULE) --all

# DKMS asks a make for the compiler's name, and would take "Entering directory" for part of it.
dkms-install: need-dkms lbrcap-read
	$(DKMS_REMOVE)
	$(MAKE) --no-print-directory dkms-sources install-reader
	unset MAKEFLAGS MAKELEVEL && $(DKMS) install $(DKMS_MODULE) $(if $(KVER),-k $(KVER))

dkms-uninstall: need-dkms
	$(DKMS_REMOVE)
	rm -rf "$(DKMS_FOLDER)"
	$(MAKE) --no-print-directory uninstall-reader

# libnl 3.2 doesn't name its own libraries.
STATIC_LIBS = $(shell $(PKG_CONFIG) --static --libs $(READER_PACKAGES)) -pthread -lm

static: build/static/lbrcap-read
build/static/lbrcap-read: $(READER_OBJECTS) scripts/package/no_dlopen.c
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) -static -s -Wl,--gc-sections -o $@ $^ $(STATIC_LIBS) || { \
		echo "lbrcap: make static needs the static libraries of libc and $(READER_PACKAGES)"; \
		echo "  install them, or leave some out with LIBDW=0, CAPSTONE=0 or LIBBPF=0"; exit 1; } >&2
	@echo "made $@"

dist:
	@scripts/package/dist.sh $(TARBALL)

deb:
	rm -rf $(PACKAGES)/deb
	$(MAKE) --no-print-directory install-reader dkms-sources DESTDIR=$(PACKAGES)/deb PREFIX=/usr
	@scripts/package/deb.sh $(PACKAGES)/deb

# With the libraries that a plain make would use here.
rpm_library = --$(if $(call with,$(1),y),with,without) $(2)
rpm: dist
	@scripts/package/rpm.sh $(TARBALL) $(call rpm_library,LIBDW,libdw) $(call rpm_library,ZSTD,zstd) \
		$(call rpm_library,CAPSTONE,capstone) $(call rpm_library,LIBBPF,libbpf)
