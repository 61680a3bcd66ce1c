/* How many pods of a shape a node's devices can serve. */
#pragma once

#include "engine/devices/site.h"
#include "engine/search/fit.h"

/* Returns that number, by the shape's claims and by the device plugin; SLOTS_MAX for no limit. */
int devices_slots(const struct ledger *ledger, const struct shape *shape, const struct node *node,
                  struct asker asker);

/* Opens the site of a node that has an inventory, as the asker sees it. */
void devices_open_site(struct site *site, const struct ledger *ledger, const struct node *node,
                       struct asker asker);

/* Returns how many more pods of a shape fit on a site, up to `most`. It leaves the site as
 * it was. */
int site_slots(struct site *site, const struct shape *shape, int most);
