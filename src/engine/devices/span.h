/* How many NVLink groups and PCIe roots a gang's GPUs lie in. */
#pragma once

#include "model/devices/links.h"

struct gang;
struct ledger;

/* Returns the domains of a link that its pods' GPUs lie in, over all their nodes; or 0 if that is
 * not known of each, or it has none. Pods that are terminating are left out. */
int devices_span(const struct ledger *ledger, const struct gang *gang, enum link_level link);
