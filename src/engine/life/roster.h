/* A roster counts a gang's members by where they stand. It is taken afresh whenever it is
 * needed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct life;
struct pod;

struct roster {
    int bound;     /* And neither finished nor terminating. */
    int binding;   /* A bind was asked for. */
    int preparing; /* Room is held. */
    int ready;     /* Unbound, with nothing but room in the way. */
    int hindered;  /* Unbound, with an obstacle. */
    int succeeded; /* Those that count toward the minimum, deleted ones included. */
    int unstarted; /* Of the bound, those still pending. */
    int bare;    /* Of the bound, those that Muster may not delete, or nothing would make again. */
    int foreign; /* Of those, the ones that Muster may not delete. */
    int uncontrolled;        /* Of the unbound, those that nothing would make again. */
    int lost;                /* Failed or terminating. */
    int64_t start;           /* Of the bound, the earliest start; 0 if there are none. */
    int64_t newest;          /* When the last unbound member was created. */
    int64_t grace_ends;      /* The last deletion deadline that is still ahead, or 0. */
    const struct pod *worst; /* The hindered member whose obstacle comes first. */
};

/* Counts the members of the life's gang at `now`. */
struct roster roster_take(const struct life *life, int64_t now);

/* Returns whether the pod waits for a node, with no obstacle and no room held for it. */
bool roster_is_ready(const struct pod *pod);

/* Returns whether a pod is ready, or has room that this round may still change. */
bool roster_is_choosable(const struct pod *pod);

/* Returns whether a pod is bound and active, or its bind has gone out. */
bool roster_has_node(const struct pod *pod);

/* Returns whether a pod is active or unbound. */
bool roster_exists(const struct pod *pod);

/* Returns the minimum that the gang is owed: it does not rise once the gang has been admitted. */
int roster_owed_minimum(const struct life *life);

/* Returns how many more members with this role the gang needs, counting those that `counts`. */
int roster_role_lack(const struct life *life, const char *role, int minimum,
                     bool (*counts)(const struct pod *pod));

/* Returns whether the bound and succeeded members make `minimum`, and each role's if that is the
 * gang's own. */
bool roster_is_whole(const struct life *life, const struct roster *roster, int minimum);
