# SPDX-License-Identifier: GPL-2.0

obj-m := lbrcap.o

lbrcap-y := module/main.o $(patsubst %,module/%.o, \
	$(addprefix base/,cpu_events ksym loading lock own refusal release work) \
	$(addprefix arch/x86/,callers debug_address ladder lbr lbr_read lbr_xsave) \
	$(addprefix arch/x86/,mark peek step swaps text unwind) \
	$(addprefix capture/,capture cpu history hit nmi overhead path) \
	$(addprefix capture/,trim_any trim_narrow trim_nmi) \
	$(addprefix filter/,filter where) \
	$(addprefix probe/,gate guard health keeper modules probe site switches) \
	$(addprefix trigger/,armed breakpoint debugreg hook kprobe kretprobe) \
	$(addprefix trigger/,tracepoint trigger watch) \
	$(if $(CONFIG_DYNAMIC_FTRACE_WITH_REGS),\
		$(addprefix trigger/,ftrace pending return_address step step_call stepper)) \
	$(addprefix route/,choose learn selftest) \
	$(addprefix incident/,crash lookout report snapshot warn) \
	$(addprefix netlink/,attrs await client family merge record request scope) \
	$(addprefix netlink/,sender session) \
	$(addprefix perf/,pmu sample))

ccflags-y := -I$(src)/include -I$(src)/module -I$(obj)/build/compat \
	-include $(src)/module/compat/compat.h -DLBRCAP_RELEASE='"$(shell cat $(src)/VERSION)"'

include $(src)/module/compat/detect.mk

# Only the self-test's ladder may be traced. Kernels before 5.4 name an object without its folder.
untraced := $(filter-out %/ladder.o,$(lbrcap-y))
$(foreach object,$(untraced) $(notdir $(untraced)), \
	$(eval CFLAGS_REMOVE_$(object) := -pg $(CC_FLAGS_FTRACE)))
