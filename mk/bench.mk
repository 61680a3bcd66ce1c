# `make bench` runs each bench/*.c, built as a program with the optimised library, and then each
# bench/*.py; with ONLY=word, just those whose name holds that word. It fails if one missed its bar.

BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard bench/*.c)))
PYTHON_BENCHMARKS := $(patsubst bench/%.py,bench.%,$(sort $(wildcard bench/*.py)))
chosen_benchmarks = $(foreach one,$1,$(if $(findstring $(or $(ONLY),bench),$(one)),$(one)))

$(BUILD)/obj/bench/%.o: LANGUAGE += -Itests

$(BUILD)/bench/%: $(BUILD)/obj/bench/%.o $(BUILD)/obj/libsupport.a $(BUILD)/obj/libmuster.a
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

.PHONY: bench
bench: $(BUILD)/muster $(call chosen_benchmarks,$(BENCHMARKS))
	@status=0; \
	for one in $(call chosen_benchmarks,$(BENCHMARKS)); do $$one || status=1; echo; done; \
	for one in $(call chosen_benchmarks,$(PYTHON_BENCHMARKS)); do \
		MUSTER=$< $(PYTHON) -m $$one || status=1; echo; \
	done; \
	exit $$status
