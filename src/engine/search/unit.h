/* The relaxation that guides the search: a gang's counted pods, taken as so many units of one
 * shape. For pods that are alike it is exact. For others it only promises that the units fit
 * wherever the pods do, which makes the best placement of the units a lower bound. */
#pragma once

struct problem;

/* Sets the problem's `unit`, `units` and `room`, and each set's `units`. */
void unit_choose(struct problem *problem);

/* Takes back what unit_choose() changed in a room of the cache. */
void unit_restore_room(struct problem *problem);
