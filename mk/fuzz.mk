# `make fuzz` runs each tests/fuzz/NAME_fuzz.c under libFuzzer for DURATION seconds; FUZZER=NAME
# runs one. It starts from tests/fuzz/seeds/NAME/, and keeps what it learns and finds in build/fuzz/.
# To repeat a finding: build/fuzz/NAME_fuzz FILE

FUZZ_CC ?= clang
FUZZER ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(sort $(wildcard tests/fuzz/*_fuzz.c)))

$(BUILD)/fuzz/%.o: %.c | packages
	@mkdir -p $(@D)
	@echo "CC $< (fuzzing)"
	@$(FUZZ_CC) $(LANGUAGE) -Itests $(CPPFLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP \
		-c $< -o $@

# The parsers are all in the folders that `plan`, the client and the trace readers are made of.
FUZZED_SOURCES := $(filter src/base/% src/model/% src/api/% src/kube/% src/sim/% src/links/% \
	src/ab/%, $(LIBRARY_SOURCES))
$(BUILD)/fuzz/libmuster.a: $(FUZZED_SOURCES:%.c=$(BUILD)/fuzz/%.o)

$(BUILD)/fuzz/%_fuzz: $(BUILD)/fuzz/tests/fuzz/%_fuzz.o $(BUILD)/fuzz/libmuster.a
	@$(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) $^ $(LDLIBS) -o $@

.PHONY: fuzz
fuzz:
	@tools/packages.sh install build fuzz
	@$(MAKE) $(IN_PARALLEL) $(FUZZER:%=$(BUILD)/fuzz/%_fuzz)
	@$(MAKE) --no-print-directory $(FUZZER:%=fuzz-%)

fuzz-%: $(BUILD)/fuzz/%_fuzz
	@mkdir -p $<.corpus
	@$< -max_total_time=$(or $(DURATION),300) -timeout=10 -artifact_prefix=$<. $<.corpus \
		$(wildcard tests/fuzz/seeds/$*) >$<.log 2>&1 || { tail -n 60 $<.log; exit 1; }
	@echo "$*: no finding. $$(tail -n 1 $<.log)"
