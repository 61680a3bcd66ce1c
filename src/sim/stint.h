/* A stint: how a job's work goes on during one run, and what is left of it if the run is cut short.
 *
 *     start     resumed          saved            now        end
 *       |-restart-|-----kept-------|-----lost------|..........|
 */
#pragma once

#include "model/history.h"

struct stint {
    int64_t start;
    int64_t resumed;
    int64_t saved; /* Its last checkpoint, or `resumed`. */
    int64_t end;
    int64_t interval; /* Between checkpoints, or 0. */
    double stretch;   /* The time that a unit of work takes on these nodes; at least 1. */
};

/* Returns by how much the premises lengthen a job that has one pod on each of these nodes. */
double stint_stretch(const struct premises *premises, const struct site *site, const int *nodes,
                     int count);

/* Returns the stint of a job that has `work` left, and spends `restart` before it goes on. */
struct stint stint_begin(const struct job *job, int64_t now, int64_t work, int64_t restart,
                         double stretch);

/* Returns when the next periodic checkpoint is due, or TIME_NEVER. */
int64_t stint_next_save(const struct stint *stint);

/* Takes the periodic checkpoints that are due by `now`. */
void stint_catch_up(struct stint *stint, int64_t now);

/* Ends the stint, fills in the times of `run`, and returns how much of the work is kept. */
int64_t stint_close(struct stint *stint, int64_t now, struct run *run);
