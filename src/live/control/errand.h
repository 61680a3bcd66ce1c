/* An errand: the orders of one pass of a controller, from the first request until the store shows
 * what they did. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct errand;
struct orders;
struct term;

enum errand_state {
    ERRAND_UNDER_WAY,
    ERRAND_DONE,
    ERRAND_FAILED,
};

/* Begins to send the orders. It takes their list and their arena. */
struct errand *errand_create(struct term *term, struct orders *orders);

/* Drops what is not sent yet. Accepts NULL. */
void errand_destroy(struct errand *errand);

/* Returns how it stands. It is under way until the store, which must be synced, has each write that
 * succeeded. Whatever ends it also causes a step of the term. */
enum errand_state errand_state(struct errand *errand);

/* Returns why the server would not take one of the orders, whenever it were sent; or NULL. */
const char *errand_refusal(const struct errand *errand);
