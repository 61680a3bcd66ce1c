/* Serving the lines: which of them are worth a turn, and going through those in order. */
#pragma once

#include "engine/line.h"

/* Tries the gang at the head of a line. It leaves the line, or the line gets a refusal. */
typedef void line_server(struct engine *engine, struct life *life);

/* Serves, in order, every gang whose line has no refusal that stands, is in want of the promise, or
 * might evict; until the round must yield. With `ahead_only`, it stops at the promise's holder. */
void lines_serve(struct lines *lines, struct engine *engine, line_server *serve, bool ahead_only);
