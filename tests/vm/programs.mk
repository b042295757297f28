# SPDX-License-Identifier: GPL-2.0
# The programs that run in the guest. machine/build.py runs this from a copy of the top folder.

GUEST_CFLAGS := -std=gnu11 -O2 -g -Wall -Wextra -D_GNU_SOURCE -pthread -Iinclude -Iinclude/uapi \
	$(shell pkg-config --cflags libnl-genl-3.0)
GUEST_LIBS := -Wl,--as-needed $(shell pkg-config --libs libnl-genl-3.0 libbpf)

vpath %.c tests/vm/agent tests/vm/guest tests/bench
SOURCES := $(wildcard tests/vm/agent/*.c tests/vm/guest/*.c tests/bench/*.c)

programs: $(patsubst %.c,build/guest/%,$(notdir $(SOURCES)))

# Stripped, it is the same in every checkout, and they can share their snapshots.
build/guest/agent: GUEST_CFLAGS += -s

build/guest/%: %.c tests/vm/programs.mk
	@mkdir -p build/guest build/guest-deps
	$(CC) $(GUEST_CFLAGS) -MMD -MP -MF build/guest-deps/$*.d -o $@ $< $(GUEST_LIBS)

-include $(wildcard build/guest-deps/*.d)
