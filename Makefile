# SPDX-License-Identifier: GPL-2.0
# make [KDIR=headers] [CC=compiler] builds lbrcap.ko and lbrcap-read. Works with make 3.82.

KDIR ?= /lib/modules/$(shell uname -r)/build
RELEASE := $(shell cat VERSION)

# A kernel knows its own compiler, so make's default "cc" isn't passed on.
KBUILD = $(MAKE) -C $(KDIR) M=$(CURDIR) $(if $(filter-out default,$(origin CC)),CC="$(CC)")

.PHONY: all clean clean-module FORCE
all: lbrcap.ko lbrcap-read

lbrcap.ko: FORCE
	@test -f "$(KDIR)/Makefile" || { \
		echo "lbrcap: no kernel headers in $(KDIR)"; \
		echo "  install kernel-devel-$$(uname -r) (RHEL), kernel-default-devel (SLES) or"; \
		echo "  linux-headers-$$(uname -r) (Debian, Ubuntu), or pass KDIR=FOLDER"; \
		exit 1; } >&2
	+@module/compat/detect.sh "$(KDIR)" build/compat $(if $(filter-out default,$(origin CC)),CC="$(CC)")
	+$(KBUILD) modules

# Not kbuild's own "clean", which needs the headers and sweeps every folder below this one.
clean: clean-module
clean-module:
	rm -rf build .tmp_versions lbrcap.ko lbrcap.o lbrcap.mod lbrcap.mod.[co] .module-common.o \
		.*.cmd Module.symvers modules.order \
		$$(find module -name '*.o' -o -name '.*.cmd' -o -name '.*.d')

-include user/build.mk tests/tests.mk scripts/package/package.mk
