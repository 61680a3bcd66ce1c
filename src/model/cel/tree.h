/* What the parts of the CEL interpreter share: values, the syntax tree, and one run. */
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "model/cel/cel.h"
#include "model/devices/device.h"

/* The most names that cel.bind(), all() and exists() may have in force at once. */
#define CEL_NAMES_MAX 8

enum value_type {
    VALUE_ERROR, /* It spreads, unless a side of && or || decides without it. */
    VALUE_ABSENT,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_STRING,
    VALUE_VERSION,
    VALUE_QUANTITY,
    VALUE_LIST,
    VALUE_DEVICE,
    VALUE_DOMAINS, /* device.attributes or device.capacity. */
    VALUE_DOMAIN,  /* One domain of either. */
};

struct value {
    enum value_type type;
    bool optional;    /* It came by ".?" or "[?"; VALUE_ABSENT always has. */
    int64_t number;   /* A bool, an int, or a list's length. */
    const char *text; /* A string, version, quantity, domain, or an error's message. */
    union {
        const struct value *items;
        const struct traits *traits;
    };
};

enum operation {
    OP_CONSTANT,
    OP_NAME,
    OP_LIST,
    OP_INDEX, /* A field too: its name is the second operand. */
    OP_OPTIONAL_INDEX,
    OP_HAS,
    OP_AND,
    OP_OR,
    OP_CHOICE,
    OP_BIND, /* These three have a value, and an expression in which `slot` stands for it. */
    OP_ALL,
    OP_EXISTS,
    OP_MATCHES,
    OP_CALL,
};

struct cel {
    enum operation operation;
    struct cel *first; /* Operand; a method's first is its receiver. */
    struct cel *next;
    struct value constant;
    int slot;
    const struct function *function;
    pcre2_code *pattern;
};

struct run {
    const struct device *device;
    struct arena *arena; /* NULL until it is needed; use run_arena(). */
    struct value names[CEL_NAMES_MAX];
    int64_t cost;
};

/* A function, a method or an operator whose operands are all worked out first. */
struct function {
    const char *name;
    /* A letter for each operand: bool, int, string, version, quantity, optional, * for any
     * that is not optional, or = for the type of the first. */
    const char *operands;
    struct value (*call)(struct run *run, const struct value *operands, int variant);
    int variant;
    bool is_method;
};

/* Returns the function, method or operator with this name and so many operands, or NULL. */
const struct function *function_find(const char *name, bool is_method, size_t operand_count);

/* Calls it, on operands none of which is an error. */
struct value function_call(struct run *run, const struct function *function,
                           const struct value *operands);

/* Returns what `container` has under `key`. That is absent if it has nothing. */
struct value value_look_up(struct run *run, struct value container, struct value key);

/* Returns a bool. */
struct value value_bool(bool truth);

/* Returns the name of a value's type, with its article. */
const char *value_describe(struct value value);

/* Returns an error. */
struct value run_fail(struct run *run, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Returns the arena that lasts as long as the run. */
struct arena *run_arena(struct run *run);
