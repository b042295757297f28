# SPDX-License-Identifier: GPL-2.0

obj-m := lbrcap.o

# capture.o comes before the handlers. So the LBR resumes at a lower address than it froze at,
# and history.c can't take the gap for straight code.
lbrcap-names := capture armed attach_breakpoint attach_kprobe attach_kretprobe callers chore \
	client cpu_events filter gate guard health history hook keeper lbr main mark merge netlink nmi own path pmu probe record refusal release request \
	ring route sample selftest sender session session_sites site stack switches \
	$(if $(CONFIG_DYNAMIC_FTRACE_WITH_REGS),attach_ftrace)
lbrcap-y := $(lbrcap-names:%=module/%.o) module/selftest_path.o

ccflags-y := -I$(src)/include -I$(obj)/build/compat -include $(src)/module/compat/compat.h \
	-DLBRCAP_RELEASE='"$(shell cat $(src)/VERSION)"'

# Only the self-test's path may be traced. Kernels before 5.4 name an object without its folder.
$(foreach name,$(lbrcap-names) $(lbrcap-names:%=module/%), \
	$(eval CFLAGS_REMOVE_$(name).o := -pg $(CC_FLAGS_FTRACE)))
