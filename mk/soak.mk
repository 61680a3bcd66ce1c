# The fault simulation. `make unit ONLY=simulation` runs a few hundred seeds under the sanitizers.
# `make soak` runs seeds from SEED on for DURATION seconds, and `make trace SEED=N` tells the story
# of one.

SIMULATION_SOURCES := $(filter-out %_test.c %/soak.c,$(sort $(wildcard tests/simulation/*.c)))

$(BUILD)/asan/tests/simulation/simulation_test: $(BUILD)/asan/tests/simulation/simulation_test.o \
		$(SIMULATION_SOURCES:%.c=$(BUILD)/asan/%.o) $(BUILD)/asan/libsupport.a \
		$(BUILD)/asan/libmuster.a
	@$(CC) $(SANITIZE) $(LDFLAGS) $^ $(LDLIBS) -lcmocka -o $@

$(BUILD)/soak: $(BUILD)/obj/tests/simulation/soak.o $(SIMULATION_SOURCES:%.c=$(BUILD)/obj/%.o) \
		$(BUILD)/obj/libsupport.a $(BUILD)/obj/libmuster.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

.PHONY: soak trace
soak: $(BUILD)/soak
	@$< $(or $(SEED),1) $(or $(DURATION),1800)

trace: $(BUILD)/soak
	@$< $(or $(SEED),1)
