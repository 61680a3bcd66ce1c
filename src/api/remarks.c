/* The warnings that belong to no gang. */
#include <string.h>

#include "api/record.h"
#include "base/alloc.h"

enum {
    REMARKS_MAX = 100
};

void store_remark(struct store *store, const char *text)
{
    for (size_t i = 0; i < store->remarks.count; i++) {
        if (strcmp(store->remarks.items[i], text) == 0)
            return;
    }
    if (store->remarks.count < REMARKS_MAX)
        list_add(&store->remarks, xstrdup(text));
}

const struct list *store_remarks(const struct store *store)
{
    return &store->remarks;
}
