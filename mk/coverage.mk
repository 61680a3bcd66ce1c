# `make coverage` runs the tests with gcov's counters in place of the sanitizers, and says how many
# lines of src/ they reached. ONLY=word chooses tests as for `make unit`. `make coverage-report` says
# it again, and with UNDER=src/engine goes file by file, with the lines that were missed.

GCOV ?= gcov
COUNTED := $(BUILD)/coverage
WITH_COUNTERS = $(MAKE) $(IN_PARALLEL) BUILD=$(COUNTED) SANITIZE='-O0 --coverage'
COUNTED_TESTS = $(call chosen,$(TESTS:$(BUILD)/%=$(COUNTED)/%))

.PHONY: coverage coverage-report
coverage:
	@tools/packages.sh install build deb demo test
	@$(WITH_COUNTERS) $(COUNTED)/asan/muster $(COUNTED_TESTS)
	@find $(COUNTED) -name '*.gcda' -delete
	@MUSTER=$(COUNTED)/asan/muster $(PYTHON) -m tools.run_tests $(COUNTED_TESTS) \
		$(call chosen,$(PYTHON_TESTS))
	@$(MAKE) --no-print-directory coverage-report

coverage-report:
	@$(PYTHON) -m tools.coverage --gcov $(GCOV) $(COUNTED)/asan $(UNDER)
