/* A comparison of replays, in each form that `simulate` writes. */
#pragma once

#include "report/replay/figures.h"

struct buffer;

/* Appends the policies side by side, for a terminal. */
void comparison_write_text(struct buffer *out, const struct comparison *comparison);

/* Appends one JSON object and a newline. */
void comparison_write_json(struct buffer *out, const struct comparison *comparison);

/* Appends CSV with a row for each run. With several policies, a last column names each row's. */
void comparison_write_runs(struct buffer *out, const struct comparison *comparison);

/* Appends an HTML page that needs no other file and no script. */
void comparison_write_page(struct buffer *out, const struct comparison *comparison);
