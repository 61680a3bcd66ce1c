/* Time limits: when a gang is sure to end, which the ledger's timeline is made of, and ending one
 * that runs past its own. */
#pragma once

#include "engine/demand.h"

struct hold;

/* Returns the terms on which the gang asks for room. */
struct terms limit_terms(const struct engine *engine, const struct life *life,
                         const struct roster *roster, enum purpose purpose);

/* Sets when a gang that gets its first room now will end. */
void limit_begin(struct engine *engine, struct life *life);

/* Returns when a hold is expected to end, by its limit or its gang's estimate; or 0. */
int64_t limit_expected_end(const struct engine *engine, const struct hold *hold);

/* Sets when the gang ends, warns ahead of its limit and enforces it. It follows the decision on the
 * gang's state. */
void limit_review(struct engine *engine, struct life *life, const struct roster *roster);
