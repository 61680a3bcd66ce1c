# Every .c file under src/ is part of the program, and every *_test.c under tests/ is a test
# program, so adding a file needs no change here. Each mk/*.mk adds targets of its own.

BUILD ?= build
CFLAGS ?= -O2 -g
WERROR ?= -Werror
PREFIX ?= /usr/local
PYTHON ?= python3
IN_PARALLEL = --no-print-directory -j$(shell nproc)

LIBRARIES := libcjson yaml-0.1 libcurl libevent libevent_openssl openssl libpcre2-8 zlib
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wvla -Wundef $(WERROR)
LANGUAGE := -std=c11 -D_GNU_SOURCE -Isrc
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
LDLIBS = $(shell pkg-config --libs $(LIBRARIES)) -lcsv -lm

SOURCES := $(sort $(shell find src -name '*.c'))
EMBEDDED := $(BUILD)/embedded.c
LIBRARY_SOURCES := $(filter-out src/cli/main.c,$(SOURCES)) $(EMBEDDED)
TEST_SOURCES := $(sort $(shell find tests -name '*_test.c'))
SUPPORT_SOURCES := $(sort $(shell find tests -path 'tests/support/*' -name '*.c'))
TESTS := $(TEST_SOURCES:%.c=$(BUILD)/asan/%)

.PHONY: all packages clean
.SECONDARY:
.DELETE_ON_ERROR:
all: $(BUILD)/muster

packages:
	@tools/packages.sh check build

$(BUILD)/obj/%.o: %.c | packages
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/asan/%.o: %.c | packages
	@mkdir -p $(@D)
	@echo "CC $< (sanitizers)"
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(SANITIZE) -MMD -MP -c $< -o $@

$(BUILD)/obj/tests/%.o $(BUILD)/asan/tests/%.o: LANGUAGE += -Itests

$(BUILD)/obj/libmuster.a: $(LIBRARY_SOURCES:%.c=$(BUILD)/obj/%.o)
$(BUILD)/asan/libmuster.a: $(LIBRARY_SOURCES:%.c=$(BUILD)/asan/%.o)
$(BUILD)/obj/libsupport.a: $(SUPPORT_SOURCES:%.c=$(BUILD)/obj/%.o)
$(BUILD)/asan/libsupport.a: $(SUPPORT_SOURCES:%.c=$(BUILD)/asan/%.o)
$(BUILD)/%.a:
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/muster: $(BUILD)/obj/src/cli/main.o $(BUILD)/obj/libmuster.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/asan/muster: $(BUILD)/asan/src/cli/main.o $(BUILD)/asan/libmuster.a
	$(CC) $(SANITIZE) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/asan/%_test: $(BUILD)/asan/%_test.o $(BUILD)/asan/libsupport.a $(BUILD)/asan/libmuster.a
	@$(CC) $(SANITIZE) $(LDFLAGS) $^ $(LDLIBS) -lcmocka -o $@

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard mk/*.mk))
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
