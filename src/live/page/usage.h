/* How many GPUs were in use over time, as this replica saw it. The samples are few: whenever they
 * fill their room every other one is dropped, until they span a day. */
#pragma once

struct json_writer;
struct live;
struct usage_log;

/* Starts sampling, at the cost of a pass over the nodes each time. */
struct usage_log *usage_log_create(struct live *live);

/* Stops. */
void usage_log_destroy(struct usage_log *log);

/* Writes the member "usage": the samples, oldest first, and one of the present. */
void usage_log_write(const struct usage_log *log, struct json_writer *json);
