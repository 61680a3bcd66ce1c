/* What a term can tell a controller: where gangs and queues stand, and all that is random. */
#pragma once

struct term;
struct view;

/* Sets the view's store, time, driver and functions. */
void telling_equip(struct view *view, struct term *term);
