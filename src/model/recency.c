#include "model/recency.h"

#include <stdlib.h>

#include "base/alloc.h"

static void unlink_older(struct recency *recency, const struct recency_link *link)
{
    recency->links[link->newer].older = link->older;
    if (link->older != RECENCY_END)
        recency->links[link->older].newer = link->newer;
}

void recency_touch(struct recency *recency, size_t id)
{
    size_t newest = recency->clock ? recency->newest : RECENCY_END;

    recency->links =
        array_grow(recency->links, &recency->capacity, id + 1, sizeof(*recency->links));

    struct recency_link *link = &recency->links[id];

    if (id != newest) {
        if (link->stamp)
            unlink_older(recency, link);
        if (newest != RECENCY_END)
            recency->links[newest].newer = id;
        link->older = newest;
        recency->newest = id;
    }
    link->stamp = ++recency->clock;
}

size_t recency_first(const struct recency *recency, uint64_t since)
{
    return recency->clock > since ? recency->newest : RECENCY_END;
}

size_t recency_next(const struct recency *recency, size_t id, uint64_t since)
{
    size_t older = recency->links[id].older;

    return older != RECENCY_END && recency->links[older].stamp > since ? older : RECENCY_END;
}

void recency_free(struct recency *recency)
{
    free(recency->links);
    *recency = (struct recency){0};
}
