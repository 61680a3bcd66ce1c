/* A claim keeps room that is still occupied for a gang under repair: that of pods which are on
 * their way out and, where partly bound gangs block each other, that of the later ones, which let
 * go; or else that of gangs which it may preempt. */
#pragma once

#include <stdbool.h>

struct bid;
struct engine;
struct life;
struct roster;

/* Claims room for a bid that has failed, releasing no more gangs than it must. Returns
 * whether it could; if not, an earlier claim is dropped. */
bool claim_room(struct engine *engine, struct life *life, const struct bid *bid,
                const struct roster *roster);

/* Drops the gang's claim, if it has one. */
void claim_drop(struct engine *engine, struct life *life);
