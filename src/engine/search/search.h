/* The one search: a node for every pod of a request, as close together as can be, or for none.
 *
 * It tries the levels from the node outwards, and at each the domains from the tightest up. In a
 * domain, a knapsack over the tree (guide.h) finds the best nodes as if all pods were alike. That
 * is the answer for most gangs. For the rest it is a first try and a lower bound for a search that
 * backtracks (pack.h). Work is counted in steps, never in time, so equal inputs give equal answers;
 * when the steps run out the answer is the best so far, or Unknown, and never No. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"
#include "model/devices/links.h"

struct arena;
struct gang;
struct ledger;
struct node;
struct pod;
struct searcher;
struct tab;

enum verdict {
    VERDICT_NO,
    VERDICT_FITS,
    VERDICT_UNKNOWN,
};

/* A gang's rules, with their levels looked up. A level that is not asked for is NO_LEVEL. */
struct layout {
    int fences[3]; /* All pods share a domain at each of these levels. */
    int fence_count;
    const char *fence_label; /* And the value of this node label, unless it is NULL. */
    int pin_level;
    const char *pin_domain;
    int spread_level;
    int segment_level;
    int segment_size;
    bool exclusive;
    struct nearness nearness;
    bool prefers_roots; /* Its nodes are chosen by PCIe roots, and not by NVLink groups. */
};

/* Which room that is booked for later a request must leave alone. Zeroed, it is none. */
struct access {
    bool heeds_bookings; /* It lasts beyond the start of the ledger's HOLD_BOOKED holds. */
    uint64_t barred;     /* The windows whose nodes it must keep off. */
    uint64_t confined;   /* The window whose nodes it must stay on, or 0. */
};

struct member {
    struct pod *pod;
    int segment;           /* Members with the same number share a domain; -1 for none. */
    struct node *node;     /* Where it is already; NULL for one that is to be placed. */
    const struct tab *tab; /* The quota that would pay for it, or NULL. The search ignores it. */
};

struct request {
    const struct gang *gang;
    struct layout layout;
    struct access access;
    const struct member *members; /* To be placed, in the order of their ranks. */
    int member_count;
    const struct member *anchors; /* Those that have nodes. The others join them. */
    int anchor_count;
    const struct list *haunts;  /* Nodes to return to, if they will do. May be NULL. */
    const struct list *shunned; /* Nodes to keep off. May be NULL. */
    bool any_will_do; /* Only the verdict is wanted, so the first placement ends the search. */
    bool hopeful;     /* Suppose that pods of others, which it must be beside, come. */
};

struct answer {
    enum verdict verdict;
    struct node **nodes; /* If it fits: for each member. */
    bool widens;     /* It takes a domain, wider than a node, where it has no anchor or haunt. */
    int64_t surplus; /* What is left, of the resource that counts most, where its pods could go. */
    int missing;     /* If not: at least this many more of its pods must find room first. */
    bool particular; /* The verdict rests on more than room, and so holds for this gang only. */
    bool fragile;    /* It holds for gangs like this one, but any change may void it. */
    const char *blame; /* The constraint that this is most likely due to, or NULL. */
    int64_t steps;
};

/* Returns a searcher for one ledger. It keeps indexes that follow the ledger's changes. */
struct searcher *searcher_create(struct ledger *ledger);

/* Frees the searcher. Accepts NULL. */
void searcher_destroy(struct searcher *searcher);

/* Returns the work, in steps, that it has put into its indexes so far. That depends on what they
 * held before, and so is kept out of the answers. Accepts NULL. */
int64_t searcher_effort(const struct searcher *searcher);

/* Frees the indexes that were made for pods which have gone. */
void searcher_trim(struct searcher *searcher);

/* Answers a request for at least one member, in `arena`. It leaves the ledger as it was. */
struct answer search(struct searcher *searcher, const struct request *request, struct arena *arena);
