/* The expected start as a waiting gang's status tells it. Each new text costs a write to every pod
 * that waits, so it follows the engine's only when that has moved by minutes. */
#pragma once

#include "engine/engine.h"

/* Only so many gangs at the head of the line are told. */
#define OUTLOOK_PLACES 100

/* Brings what a gang was `told` up to date, if it is worth it. A zeroed one tells nothing. */
void outlook_update(struct expected_start *told, struct expected_start expected);

/* Returns `message`, followed by what the gang is told, in `arena`. */
const char *outlook_append(struct arena *arena, const char *message,
                           const struct expected_start *told);

/* Undoes that: returns the message, in `arena`, and sets `*told`, whose place is 1 or 0. */
const char *outlook_split(struct arena *arena, const char *text, struct expected_start *told);
