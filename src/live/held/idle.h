/* Counts the accelerators that do no work although gangs wait, by the cause. */
#pragma once

struct census;
struct term;

/* Sets the GPUs and the `longest_shortfall` of a census, at the cost of a look at every node and
 * every member of a gang that does not run. */
void idle_count(const struct term *term, struct census *census);
