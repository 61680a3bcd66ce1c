/* The feeds: one follower for each watched kind, all putting into the store. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct buffer;
struct feeds;
struct kind;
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

/* Returns whether the store has been given the write that gave an object of `kind` this
 * resourceVersion. That is true of any write to a kind that is not followed. */
bool feeds_have_seen(const struct feeds *feeds, const struct kind *kind, uint64_t version);
