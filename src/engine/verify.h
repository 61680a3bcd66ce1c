/* The verifier: a second, simple opinion on a placement, before anything is sent. It shares no
 * index and no arithmetic with the search, and adds up each node's pods from scratch. */
#pragma once

struct arena;
struct engine;
struct life;

/* Checks the room that is planned for a gang's members, in the cluster as it is now. Returns NULL
 * if it is sound, and else what is wrong, in `arena`. */
const char *verify_placement(struct engine *engine, const struct life *life, struct arena *arena);
