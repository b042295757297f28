# SPDX-License-Identifier: GPL-2.0

obj-m := lbrcap.o

# lbr.o comes first: history.c knows a gap by its leading from a handler back to a lower address.
lbrcap-names := lbr attach_breakpoint attach_kprobe capture chore client cpu_events filter guard history \
	keeper main netlink path pmu probe record refusal request ring route sample selftest \
	sender session site \
	stack $(if $(CONFIG_DYNAMIC_FTRACE_WITH_REGS),attach_ftrace)
lbrcap-y := $(lbrcap-names:%=module/%.o) module/selftest_path.o

ccflags-y := -I$(src)/include -I$(obj)/build/compat -include $(src)/module/compat/compat.h \
	-DLBRCAP_RELEASE='"$(shell cat $(src)/VERSION)"'

# Only the self-test's path may be traced. Kernels before 5.4 name an object without its folder.
$(foreach name,$(lbrcap-names) $(lbrcap-names:%=module/%), \
	$(eval CFLAGS_REMOVE_$(name).o := -pg $(CC_FLAGS_FTRACE)))
