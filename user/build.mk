# SPDX-License-Identifier: GPL-2.0
# lbrcap-read and its tests. libdw, capstone, libbpf and libzstd are used where pkg-config finds
# them; LIBDW=0, CAPSTONE=0, LIBBPF=0 and ZSTD=0 leave them out.

PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
READER_BUILD ?= build/user

have = $(if $(shell $(PKG_CONFIG) --exists $(1) 2>/dev/null && echo y),1,0)
ifndef LIBDW
LIBDW := $(call have,libdw)
endif
ifndef CAPSTONE
CAPSTONE := $(call have,'capstone >= 4')
endif
ifndef LIBBPF
LIBBPF := $(call have,'libbpf >= 0.3')
endif
ifndef ZSTD
ZSTD := $(if $(filter 1,$(LIBDW)),$(call have,libzstd),0)
endif

# $(call with,LIBDW,words): the words, if that library is used.
with = $(if $(filter 1,$($(1))),$(2))
READER_PACKAGES := libnl-genl-3.0 $(call with,LIBDW,libdw libelf) $(call with,CAPSTONE,capstone) \
	$(call with,LIBBPF,libbpf) $(call with,ZSTD,libzstd)
READER_CPPFLAGS := -std=gnu99 -D_GNU_SOURCE -Iuser -Iinclude/uapi \
	-DLBRCAP_RELEASE=\"$(RELEASE)\" \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(READER_PACKAGES) 2>/dev/null))
READER_WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
READER_LIBS := $(shell $(PKG_CONFIG) --libs $(READER_PACKAGES) 2>/dev/null)
READER_COMPILE = $(CC) $(READER_CPPFLAGS) $(READER_WARNINGS) $(CPPFLAGS) $(CFLAGS)

# A library that is left out has a stand-in, *none.c, for the files that call it.
READER_UNUSED := $(if $(call with,CAPSTONE,y),%/capstone_none.c,%/capstone.c) \
	$(if $(call with,LIBBPF,y),%/btf_none.c,%/btf.c) \
	$(if $(call with,ZSTD,y),%/unzstd_none.c,%/unzstd.c) \
	$(if $(call with,LIBDW,y),%/dwarf/none.c,$(filter-out %/none.c,$(wildcard user/symbols/dwarf/*.c)))
READER_SOURCES := $(filter-out $(READER_UNUSED),$(wildcard user/*/*.c user/*/*/*.c))
READER_OBJECTS := $(READER_SOURCES:user/%.c=$(READER_BUILD)/%.o)

lbrcap-read: $(READER_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(READER_LIBS)
	@test $(CAPSTONE) = 1 || echo "lbrcap: built without capstone 4 or later, so --why won't work"

$(READER_BUILD)/%.o: user/%.c $(READER_BUILD)/flags
	@mkdir -p $(@D)
	$(READER_COMPILE) -MMD -MP -c -o $@ $<

# Changes when the flags do, so that another choice of libraries builds everything again.
READER_SETTINGS = $(READER_COMPILE) $(LDFLAGS) $(READER_PACKAGES)
$(READER_BUILD)/flags: FORCE
	@$(PKG_CONFIG) --exists libnl-genl-3.0 || { \
		echo "lbrcap: lbrcap-read needs pkg-config and libnl-3"; \
		echo "  install libnl3-devel (RHEL, SLES) or libnl-genl-3-dev (Debian, Ubuntu)"; \
		exit 1; } >&2
	@mkdir -p $(@D)
	@echo '$(READER_SETTINGS)' | cmp -s - $@ || echo '$(READER_SETTINGS)' >$@

UNIT_SOURCES := $(wildcard tests/unit/*.c tests/unit/*.S)
UNIT_OBJECTS := $(UNIT_SOURCES:tests/%=$(READER_BUILD)/%.o)
READER_PARTS := $(filter-out %/main.o,$(READER_OBJECTS))

$(READER_BUILD)/%.o: tests/% $(READER_BUILD)/flags
	@mkdir -p $(@D)
	$(READER_COMPILE) -Imodule -Iinclude -MMD -MP -c -o $@ $<

$(READER_BUILD)/unit-tests: $(UNIT_OBJECTS) $(READER_PARTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(READER_LIBS)

test-unit: $(READER_BUILD)/unit-tests
	@$<

FUZZ_HELPERS := $(patsubst %,$(READER_BUILD)/unit/%.c.o,fake conditions_module conditions_types)
$(READER_BUILD)/decoders $(READER_BUILD)/conditions: $(READER_BUILD)/%: $(READER_BUILD)/fuzz/%.c.o \
		$(FUZZ_HELPERS) $(READER_PARTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(READER_LIBS)

# A short, seeded pass; FUZZ_SECONDS=600 makes it a long one. A finding is saved in build/fuzz.
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_OPTIONS = -close_fd_mask=2 -timeout=60 -print_final_stats=1 -print_funcs=0 \
	-artifact_prefix=build/fuzz/ \
	$(if $(FUZZ_SECONDS),-max_total_time=$(FUZZ_SECONDS),-seed=1 -runs=$(1) -verbosity=0)
fuzz:
	+@$(MAKE) -s READER_BUILD=build/fuzz CC=clang CFLAGS="$(FUZZ_CFLAGS)" \
		build/fuzz/decoders build/fuzz/conditions
	@rm -rf build/fuzz/corpus && mkdir build/fuzz/corpus
	@cp tests/recordings/*.lbr tests/recordings/*.log build/fuzz/corpus
	LBRCAP_CORPUS=build/fuzz/corpus build/fuzz/decoders $(call FUZZ_OPTIONS,10000) build/fuzz/corpus
	build/fuzz/conditions $(call FUZZ_OPTIONS,300000) -dict=tests/fuzz/conditions.dict

-include $(wildcard $(READER_BUILD)/*/*.d $(READER_BUILD)/*/*/*.d)

.PHONY: test-unit fuzz clean-reader
clean: clean-reader
clean-reader:
	rm -f lbrcap-read
