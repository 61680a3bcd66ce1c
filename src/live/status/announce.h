/* What a plan only has to tell: in the log, in events and in the metrics. */
#pragma once

struct action;
struct term;

/* Tells of ACTION_STARTED and the kinds after it. */
void announce(struct term *term, const struct action *action);

/* Logs what would be done about any action. A placement is never permitted in a dry run, so its
 * room stays held, as it would if the pods ran, until another scheduler binds them. */
void announce_dry_run(struct term *term, const struct action *action);
