/* Turns a placed gang's floating holds into granted ones. */
#pragma once

struct arena;
struct gang;
struct ledger;

/* Chooses the devices of the gang's pods whose hold is HOLD_PREPARING, node by node. A hold for
 * which there are none gets an empty grant, which the verifier finds. */
void devices_pick(struct ledger *ledger, const struct gang *gang, struct arena *arena);
