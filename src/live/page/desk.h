/* Answers the page's questions without holding up the scheduler. Each answer is worked out apart,
 * in a copy of the process, one at a time, and serves all who ask the same for a few seconds. So
 * however many look, the scheduler's own thread spends about a fiftieth of its time at most, and
 * nothing while nobody does. */
#pragma once

struct desk;
struct evhttp_request;
struct live;
struct usage_log;

/* The key of the question about the whole cluster. Any other is that of a gang. */
#define DESK_CLUSTER ""

/* Returns a desk with no questions. */
struct desk *desk_create(struct live *live, const struct usage_log *usage);

/* Turns away all who still wait. */
void desk_destroy(struct desk *desk);

/* Responds to the request with JSON, at once or later. That of a failure is {"problem": TEXT}. */
void desk_ask(struct desk *desk, struct evhttp_request *request, const char *key);
