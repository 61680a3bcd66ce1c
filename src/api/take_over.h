/* The systems whose place Muster can take. A set of them is a mask of these bits. */
#pragma once

struct error;

enum take_over {
    TAKE_OVER_VOLCANO = 1 << 0,
    TAKE_OVER_KUEUE = 1 << 1,
    TAKE_OVER_COSCHEDULING = 1 << 2,
    TAKE_OVER_ALL = (1 << 3) - 1,
};

#define SYSTEM_COUNT 3

struct system {
    enum take_over bit;
    const char *name;      /* As `--take-over` spells it. */
    const char *scheduler; /* The scheduler name that its users' pods carry, or NULL. */
    /* These lists end with NULL. */
    const char *const *leases; /* The names of the Leases that its programs may hold. */
    const char *const *images; /* How the repositories of its programs' images end. */
    const char *const *apps;   /* What its pods have in the label `app`. */
};

extern const struct system systems[SYSTEM_COUNT];

/* Adds the system called `name`, or with "all" every one, to `*set`. */
int take_over_parse(const char *name, unsigned *set, struct error *err);

/* Returns the system whose scheduler is called `scheduler`, or 0. */
unsigned take_over_of_scheduler(const char *scheduler);

/* Returns the system to which a pod belongs that runs `image` and has the label `app`, or 0.
 * Either may be NULL. */
unsigned take_over_of_program(const char *image, const char *app);
