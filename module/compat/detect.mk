# SPDX-License-Identifier: GPL-2.0
# For Kbuild. Writes lbrcap_features.h, with a HAVE_NAME for each features/NAME.c that compiles and
# finds all its symbols among the kernel's exports.

found := $(obj)/build/compat
features := $(basename $(notdir $(wildcard $(src)/module/compat/features/*.c)))
detect = NM=$(NM) $(CONFIG_SHELL) $(src)/module/compat/detect.sh $(abspath $(objtree)) $(found)

$(addprefix $(obj)/,$(lbrcap-y)): $(found)/lbrcap_features.h

$(found)/lbrcap_features.h: $(features:%=$(found)/%.h)
	$(Q)$(detect) gather $(features)

$(features:%=$(found)/%.h): ccflags-y := -DMODULE -Wno-error -Werror=implicit-function-declaration
$(features:%=$(found)/%.h): $(found)/%.h: $(src)/module/compat/features/%.c $(found)/kernel
	$(Q)$(detect) try $* $(CC) $(c_flags)

$(found)/kernel: FORCE
	$(Q)$(detect) check $(CC)

clean-files += build/compat/*
