# `make lint`. Each C file has a stamp, so a second run looks only at what changed:
# `make build/lint/src/base/map.c.tidy` checks one file.

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy

CODE_FOLDERS := $(wildcard src tests bench tools)
C_FILES := $(sort $(shell find $(CODE_FOLDERS) -name '*.[ch]'))
TIDY_STAMPS := $(patsubst %,$(BUILD)/lint/%.tidy,$(filter %.c,$(C_FILES)))
TIDY_FLAGS = $(LANGUAGE) -Itests $(CPPFLAGS)
# The analyzer's default of 225,000 steps for each function costs five times as much.
ANALYZER_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=30000

.PHONY: lint lint-format lint-layers lint-python lint-shell lint-tidy format
lint: lint-format lint-layers lint-python lint-shell lint-tidy

lint-format:
	@$(CLANG_FORMAT) --dry-run --Werror $(C_FILES)

lint-layers:
	@$(PYTHON) -m tools.check_layers $(C_FILES)

lint-python:
	@flake8 --max-line-length 100 $(CODE_FOLDERS)
	@mypy --strict --no-error-summary --cache-dir $(BUILD)/lint/mypy \
		$(shell find $(filter-out tests,$(CODE_FOLDERS)) -name '*.py')

lint-shell:
	@shellcheck .ci/run $(shell find $(CODE_FOLDERS) -name '*.sh')

lint-tidy: $(TIDY_STAMPS)

$(BUILD)/lint/%.tidy: % .clang-tidy
	@mkdir -p $(@D)
	@echo "TIDY $<"
	@$(CC) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $(@:.tidy=.d) $<
	@$(CLANG_TIDY) --quiet $< -- $(TIDY_FLAGS) $(ANALYZER_BUDGET) -fno-caret-diagnostics
	@touch $@

format:
	$(CLANG_FORMAT) -i $(C_FILES)
