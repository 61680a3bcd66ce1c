# `make bench` builds each bench/*.c as a program, with the optimised library, and runs them in turn.

BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard bench/*.c)))

$(BUILD)/obj/bench/%.o: LANGUAGE += -Itests

$(BUILD)/bench/%: $(BUILD)/obj/bench/%.o $(BUILD)/obj/libsupport.a $(BUILD)/obj/libmuster.a
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

.PHONY: bench
bench: $(BENCHMARKS)
	@for benchmark in $^; do $$benchmark || exit 1; echo; done
