/* What a replay assumed, in words. */
#pragma once

#include "model/history.h"

/* Adds a sentence for each premise. They live in `arena`, and are not escaped. */
void premises_describe(struct arena *arena, const struct premises *premises,
                       struct list *sentences);
