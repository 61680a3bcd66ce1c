/* From what a user typed to a gang. It may be NAME, NAMESPACE/NAME, the name of one of the gang's
 * pods, or the gang's key, which tells apart two of one name. */
#pragma once

#include <stdbool.h>

struct arena;
struct cluster;
struct error;
struct gang;

struct gang_query {
    const char *typed;
    const char *namespace; /* Where a bare name is looked for; NULL for everywhere. */
    bool roams;            /* If it is not there, it is looked for everywhere. */
};

/* Returns the one gang that is meant; or NULL, naming the candidates or the nearest. */
struct gang *gang_query_answer(const struct cluster *cluster, struct gang_query query,
                               struct error *err);

/* Returns the namespace of NAMESPACE/NAME, in `arena`; or NULL for anything else. */
const char *gang_query_namespace(struct arena *arena, const char *typed);
