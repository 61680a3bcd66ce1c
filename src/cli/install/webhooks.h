/* The webhook configurations, made from the table of hooks. */
#pragma once

struct buffer;

/* Appends a YAML document for each configuration that has a hook with these take-overs. */
void webhooks_write(struct buffer *out, unsigned take_over);
