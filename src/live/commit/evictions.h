/* Evictions. A pod whose owner can be suspended is stopped that way, which spends none of the
 * owner's retries. Any other, and one that goes without its gang, is given the condition
 * DisruptionTarget and is then deleted, on the precondition of its UID. None gets more than
 * preemption.maxGrace to terminate. Each is tried until it is done, or its pod is on its way out
 * anyway. */
#pragma once

struct action;
struct evictions;
struct term;

/* Returns a term's evictions, of which there are none yet. */
struct evictions *evictions_create(struct term *term);

/* Drops every eviction. A successor's engine asks again. */
void evictions_destroy(struct evictions *evictions);

/* Takes note of an ACTION_EVICT or ACTION_FORCE_DELETE. Nothing is sent yet. */
void evictions_add(struct evictions *evictions, const struct action *action);

/* Sends an ACTION_HURRY. */
void evictions_hurry(struct evictions *evictions, const struct action *action);

/* Ends a plan: its evictions go ahead once its records are saved. */
void evictions_commit(struct evictions *evictions);
