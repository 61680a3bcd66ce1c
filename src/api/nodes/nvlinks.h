/* Reads a Node's NVLink groups. */
#pragma once

#include "api/record.h"
#include "model/nvlinks.h"

/* Returns the groups, held by the record. A bad annotation is no fault of the Node: it gives no
 * groups, and a `problem`. */
struct nvlinks nvlinks_read(const struct reading *reading);
