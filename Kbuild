# SPDX-License-Identifier: GPL-2.0

obj-m := lbrcap.o

# capture.o comes before the handlers. So the LBR resumes at a lower address than it froze at,
# and history.c can't take the gap for straight code.
lbrcap-names := capture attach_breakpoint attach_kprobe chore client cpu_events filter guard \
	history keeper lbr main merge netlink nmi own path pmu probe record refusal release request \
	ring route sample selftest sender session session_sites site stack \
	$(if $(CONFIG_DYNAMIC_FTRACE_WITH_REGS),attach_ftrace)
lbrcap-y := $(lbrcap-names:%=module/%.o) module/selftest_path.o

ccflags-y := -I$(src)/include -I$(obj)/build/compat -include $(src)/module/compat/compat.h \
	-DLBRCAP_RELEASE='"$(shell cat $(src)/VERSION)"'

# Only the self-test's path may be traced. Kernels before 5.4 name an object without its folder.
$(foreach name,$(lbrcap-names) $(lbrcap-names:%=module/%), \
	$(eval CFLAGS_REMOVE_$(name).o := -pg $(CC_FLAGS_FTRACE)))
