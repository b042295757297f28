# SPDX-License-Identifier: GPL-2.0
# The targets of the test machine; docs/testing.md describes them.

GUESTS ?= 2
LBRCAP_TORTURE_MINUTES ?= 30
RESUME = --resume $(ALSO:%=--also %)

.PHONY: demo test test-all torture bench lint test-tools

# These are written in Python, which a bare machine lacks.
demo test test-all torture bench lint: test-tools
test-tools:
	@scripts/setup tools

demo:
	@tests/vm/run demo

test:
	@tests/vm/run test --unit -q -n $(GUESTS)

test-all:
	@tests/vm/run test --unit -q -n $(GUESTS) --all $(RESUME)

torture:
	@tests/vm/run test -q -n $(GUESTS) --kernel torture $(RESUME)
	@LBRCAP_TORTURE_MINUTES=$(LBRCAP_TORTURE_MINUTES) tests/vm/run test -q -n $(GUESTS) \
		--kernel torture $(RESUME) --slow tests/vm/cases/torture

bench:
	@tests/vm/run test -q tests/bench

lint:
	@scripts/lint
