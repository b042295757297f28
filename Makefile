# SPDX-License-Identifier: GPL-2.0
# make [KDIR=headers | KVER=release] [CC=compiler] builds lbrcap.ko and lbrcap-read.
# Works with make 3.82.

# Other modules' makefiles have taught people the other names.
KVER_GIVEN = $(firstword $(KVER) $(KVERSION) $(KERNELRELEASE) $(shell uname -r))
KDIR ?= $(or $(KERNELDIR),$(KERNEL_DIR),$(KERNEL_SRC),$(KSRC),/lib/modules/$(KVER_GIVEN)/build)
override KDIR := $(patsubst ~/%,$(HOME)/%,$(KDIR))
RELEASE := $(shell cat VERSION)

# A kernel knows its own compiler, so make's default "cc" isn't passed on.
KBUILD = $(MAKE) -C $(KDIR) M=$(CURDIR) $(if $(filter-out default,$(origin CC)),CC="$(CC)")

.PHONY: all modules clean clean-module FORCE
all: lbrcap.ko lbrcap-read
modules: lbrcap.ko

lbrcap.ko: export HEADERS = $(KDIR)
lbrcap.ko: FORCE
	@sh module/compat/check_paths.sh "$$HEADERS"
	+$(KBUILD) modules

# Not kbuild's own "clean", which needs the headers and sweeps every folder below this one.
clean: clean-module
clean-module:
	rm -rf build .tmp_versions lbrcap.ko lbrcap.o lbrcap.mod lbrcap.mod.[co] .module-common.o \
		.*.cmd Module.symvers modules.order \
		$$(find module -name '*.o' -o -name '.*.cmd' -o -name '.*.d')

-include user/build.mk tests/tests.mk scripts/package/package.mk
