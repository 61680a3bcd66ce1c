/* Semantic versions, as semver.org 2.0.0 spells and orders them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct semver {
    int64_t numbers[3];      /* Major, minor and patch. */
    const char *pre_release; /* Points into the text, and ends at a '+' or with it; or is NULL. */
};

/* Reads "1.2.3" or "1.2.3-rc.1+build". Returns false for anything else. */
bool semver_parse(const char *text, struct semver *version);

/* Returns -1, 0 or 1 as `a` comes before, with or after `b`. */
int semver_compare(const struct semver *a, const struct semver *b);
