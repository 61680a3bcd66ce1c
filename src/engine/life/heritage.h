/* A tenant can move running pods into another gang, by a label or by making their group again. That
 * must be no way out of the terms on which they started, and no way past the line. */
#pragma once

struct engine;

/* Holds each changed gang to the terms of those that its bound pods have just left, and takes from
 * those their claim to have the pods replaced. Call it before any is reviewed. */
void heritage_take(struct engine *engine);
