# `make test` runs everything. `make unit` runs the C tests and `make e2e` the Python ones; with
# ONLY=word, just the files whose path holds that word.

PYTHON_TESTS := $(sort $(shell find tests -name '*_test.py'))
chosen = $(foreach test,$1,$(if $(findstring $(or $(ONLY),/),$(test)),$(test)))
RUN_TESTS = MUSTER=$(BUILD)/asan/muster $(PYTHON) -m tools.run_tests

.PHONY: test unit e2e
test:
	@tools/packages.sh install build deb demo test
	@$(MAKE) $(IN_PARALLEL) $(BUILD)/muster $(BUILD)/asan/muster $(TESTS)
	@$(RUN_TESTS) --check '$(MAKE_COMMAND) $(IN_PARALLEL) -k lint' $(TESTS) $(PYTHON_TESTS)

unit: $(call chosen,$(TESTS))
	@$(RUN_TESTS) $^

e2e: $(BUILD)/asan/muster
	@$(RUN_TESTS) $(call chosen,$(PYTHON_TESTS))
