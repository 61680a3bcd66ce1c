/* Repair: gangs that are partly bound, or have lost a member, go before all others. Each is
 * completed, or promised room that is on its way, or at its deadline let go. */
#pragma once

struct engine;

/* Deals with each such gang, in order. */
void repair_gangs(struct engine *engine);
