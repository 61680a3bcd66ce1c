/* A clearing is a complete plan to make room: who is evicted, and where the gang then fits under
 * all its constraints. It lives in the scratch arena. */
#pragma once

#include "engine/bid.h"
#include "engine/life/notice.h"

struct clearing {
    bool found;
    const struct way *way;
    struct choice choice;
    struct sentence *sentences; /* None if pods that are leaving anyway make enough room. */
    size_t count;

    /* If none is found. */
    const char *restraint; /* A limit that was in the way, or NULL. */
    int64_t eases_at;      /* When to look again even if nothing changes, or TIME_NEVER. */
};

/* Who looks for a clearing. */
struct hunter {
    struct life *life;
    bool *reminder; /* See struct issuer. */
    bool is_first;  /* No blocked gang is ahead of it, so movable gangs give way to it. */
    bool has_claim; /* Room is held for it already. */
    bool borrows;   /* clearing_find() works this out, where it matters. */
};

/* Looks for the cheapest clearing, in the first of the bid's failed ways that has one. What the
 * hunter holds only for later counts as free. */
struct clearing clearing_find(struct engine *engine, struct hunter hunter, const struct bid *bid);

/* Tells what is planned, and gives the victims their notice. The room must be held by then. */
void clearing_carry_out(struct engine *engine, struct hunter hunter,
                        const struct clearing *clearing);
