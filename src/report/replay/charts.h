/* The page's charts, as inline SVG. Their size does not grow with the trace. Colours come from the
 * page's classes: p0, p1 and so on for policies, and s0, s1 and so on for sizes. */
#pragma once

#include "report/replay/figures.h"

struct buffer;

/* Appends bars of each policy's mean wait, grouped by job size. */
void chart_waits(struct buffer *out, struct arena *arena, const struct comparison *comparison);

/* Appends the share of GPUs in use over time, under the policy at this index. */
void chart_utilisation(struct buffer *out, struct arena *arena, const struct comparison *comparison,
                       size_t policy);

/* Appends which size of job ran on which nodes when, under the policy at this index. */
void chart_nodes(struct buffer *out, struct arena *arena, const struct comparison *comparison,
                 size_t policy);

/* Returns the number in the class of a size's colour. Sizes use the whole range of colours. */
size_t chart_size_colour(const struct comparison *comparison, size_t size);
