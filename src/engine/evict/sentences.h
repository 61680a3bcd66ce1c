/* From the victims that were chosen to what is done to each gang, and the words for it. */
#pragma once

#include "engine/life/notice.h"

/* Returns a sentence for each gang among `victims`, in the scratch arena, and sets `*count`. */
struct sentence *sentences_pass(struct engine *engine, const struct life *hunter,
                                const struct list *victims, size_t *count);

/* Returns the sentence that moves a gang to `destination`. `purpose` follows "it is moved
 * to n3". */
struct sentence sentence_to_move(struct engine *engine, struct life *life,
                                 const struct choice *destination, const char *purpose);

/* Returns a message that names the first few gangs. */
const char *sentences_describe(const struct sentence *sentences, size_t count, struct arena *arena);
