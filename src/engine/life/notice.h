/* A notice is an eviction that has been decided and not carried out, because the gang is asked to
 * checkpoint first, or another victim of the same plan is.
 *
 *     the issuer decides -> the pods are doomed, and asked -> they answer, or the grace ends
 *                        -> the issuer is reminded, and decides again -> evicted, or spared
 *
 * So nothing is evicted on a decision that is older than the round. */
#pragma once

#include "base/list.h"
#include "engine/life/stop.h"

struct choice;

/* Who has decided. Issuers are told apart by their `reminder`. */
struct issuer {
    bool *reminder;      /* Set when a notice is up, so that the issuer decides again. */
    struct life *hunter; /* The gang whose claim the notices last no longer than, or NULL. */
};

/* Zeroed, there is none. */
struct notice {
    bool is_listed;       /* Its life is among the engine's `noticed`. */
    struct issuer issuer; /* Zeroed in a successor, until the issuer has decided again. */
    bool is_whole;
    bool is_renewed;
    /* Another victim of the same reclaim has gone, which may have taken their queue to its
     * share. */
    bool is_sealed;
    int64_t deadline; /* The end of the grace, or 0 if the gang asks for none. */
    char *why;
};

/* What is decided for one gang. */
struct sentence {
    struct life *life;
    struct list pods; /* Some that it has above its minimum; empty for the whole gang. */
    struct stop stop;
    const struct choice *destination; /* Where room is held for it to start again, or NULL. */
};

/* Gives or renews a notice, and returns whether the gang has had the time that it asks for. */
bool notice_give(struct engine *engine, struct issuer issuer, const struct sentence *sentence);

/* Carries out a sentence. The gang must then be reviewed. */
void notice_carry_out(struct engine *engine, const struct sentence *sentence);

/* Makes these the issuer's notices, and withdraws its others. A gang that has had its time is
 * evicted, and one that asks for none is once no other is waited for. */
void notices_serve(struct engine *engine, struct issuer issuer, const struct sentence *sentences,
                   size_t count);

/* Calls off the gang's eviction, if one is pending. */
void notice_withdraw(struct engine *engine, struct life *life);

/* Forgets the notice without a word, as when the gang is stopped or has gone. */
void notice_drop(struct engine *engine, struct life *life);

/* Reminds the issuer if the notice is up. It follows the decision on the gang's state. */
void notice_review(struct engine *engine, struct life *life);

/* Returns whether an eviction for a life's sake has yet to be carried out. */
bool notices_are_pending(const struct engine *engine, const struct life *hunter);

/* Has the notices that were given for a life's sake be nobody's. */
void notices_disown(struct engine *engine, const struct life *hunter);

/* Withdraws the notices that are nobody's, and those whose hunter claims no room any more. */
void notices_sweep(struct engine *engine);
