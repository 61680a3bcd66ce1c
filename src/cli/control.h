/* What the operator's controls share: finding the gang in the cluster, storing a decree, and
 * leaving an event. The API server authorises each write; Muster checks no rights itself. */
#pragma once

#include "cli/world/world.h"
#include "model/decrees.h"

/* --reason. */
extern const struct flag_set control_flags;

struct control {
    const struct arguments *arguments;
    struct world world; /* After one round. */
    struct gang *gang;
    const char *note; /* "by alice: the dataset is broken". */
};

/* Checks that the control applies to the gang, and carries it out. */
typedef enum exit_status control_act(struct control *control, struct error *err);

/* Finds the gang that the first operand names, and acts on it. */
enum exit_status control_run(const struct arguments *arguments, control_act *act,
                             struct error *err);

/* Returns a decree about the gang. A hold or a requeue names some of its pods. */
struct decree control_draft(const struct control *control, enum decree_kind kind);

/* Stores `count` decrees in one write, each in place of the gang's last of that kind. */
int control_give(struct control *control, const struct decree *decrees, size_t count,
                 struct error *err);

/* Removes a decree. */
int control_revoke(struct control *control, const struct decree *decree, struct error *err);

/* Leaves an event on the gang that says `what` was done to it, and by whom. A failure is only a
 * warning, since the decree stands. */
void control_leave_event(struct control *control, const char *reason, const char *what);

/* Prints the gang's name, and then `what`, as one line. */
enum exit_status control_tell(const struct control *control, const char *what, struct error *err);

/* Sets the error to the gang's name and then `why`, and returns EXIT_FAILED. */
enum exit_status control_refuse(const struct control *control, const char *why, struct error *err);
