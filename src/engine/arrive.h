/* Arrival: a gang that has a berth (life/berth.h) takes it up as soon as its pods have come and its
 * victims have gone. It has had its turn, and so goes before all that wait in line. */
#pragma once

struct bid;
struct engine;
struct life;

/* Gives the winning way's room to the gang's pods, or holds it for an outline's. */
void arrive_start(struct engine *engine, struct life *life, const struct bid *bid);

/* Deals with each such gang for which something has changed, in order. */
void arrive_gangs(struct engine *engine);
