/* The JSON behind the page. Each of these runs a round of the term's engine whose plan nobody
 * carries out, so they are only for a copy of the process: see base/apart.h. */
#pragma once

struct buffer;
struct gang;
struct term;
struct usage_log;

/* Appends what `muster queue -o json` prints, with the map, the waits and the usage. */
void views_write_cluster(struct buffer *out, const struct term *term,
                         const struct usage_log *usage);

/* Appends what `muster explain -o json` prints. */
void views_write_gang(struct buffer *out, const struct term *term, struct gang *gang);
