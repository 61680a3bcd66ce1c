/* What keeps a gang from its devices, in words. */
#pragma once

#include "engine/demand.h"

struct buffer;
struct cluster;
struct node;

/* For a demand that fits on no empty cluster: returns an obstacle if one of its selectors fails on
 * a device. The message lives in `arena`. */
struct obstacle devices_diagnose(struct cluster *cluster, const struct demand *demand,
                                 struct arena *arena);

/* Appends what a shape claims and how near its GPUs must be, for a message about its pods:
 * ", with 2 devices of the class gpu.nvidia.com, in one NVLink group". It may be nothing. */
void devices_write_needs(struct buffer *out, const struct shape *shape, struct nearness nearness);

/* Appends why some devices are out of the demand's reach, if any are. */
void devices_write_problem(struct buffer *out, struct cluster *cluster,
                           const struct demand *demand);

/* Returns false if the node offers the shape's accelerator only in a way that it does not ask for
 * it: by the device plugin where it has a claim, or the other way round. */
bool devices_are_within_reach(const struct node *node, const struct shape *shape);
