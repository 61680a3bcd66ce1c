/* The feeds: one follower for each watched kind, all putting into the store. */
#pragma once

#include <stdbool.h>

struct buffer;
struct feeds;
struct replica;

/* Starts following. Each change rings the replica's `step` a moment later. */
struct feeds *feeds_create(const struct replica *replica, unsigned take_over);

/* Stops following, and leaves the store as it is. Accepts NULL. */
void feeds_destroy(struct feeds *feeds);

/* Lists afresh what a leader changes, so that the store shows all that a predecessor has done. */
void feeds_refresh(struct feeds *feeds);

/* Returns whether the store is fit to decide on: every list is whole, and pods are being heard of.
 * Without that, a gang whose binds have landed would seem to be running out of time. */
bool feeds_are_current(const struct feeds *feeds);

/* Appends a line for each kind that has never been loaded, or whose latest request failed. */
void feeds_write_problems(const struct feeds *feeds, struct buffer *out);
