#include "base/intern.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/hash.h"

struct entry {
    UT_hash_handle hh;
    struct strings *table;
    size_t references;
    char text[];
};

struct strings {
    struct entry *head;
};

static struct entry *entry_of(const char *interned)
{
    return (struct entry *)(interned - offsetof(struct entry, text));
}

struct strings *strings_create(void)
{
    return xcalloc(1, sizeof(struct strings));
}

void strings_destroy(struct strings *strings)
{
    assert(!strings || !strings->head);
    free(strings);
}

const char *strings_hold(struct strings *strings, const char *text)
{
    if (!text)
        return NULL;

    unsigned length = (unsigned)strlen(text);
    struct entry *entry = NULL;

    HASH_FIND(hh, strings->head, text, length, entry);
    if (!entry) {
        entry = xcalloc(1, sizeof(*entry) + length + 1);
        entry->table = strings;
        memcpy(entry->text, text, length + 1);
        HASH_ADD_KEYPTR(hh, strings->head, entry->text, length, entry);
    }
    entry->references++;
    return entry->text;
}

const char *strings_keep(const char *interned)
{
    entry_of(interned)->references++;
    return interned;
}

void strings_drop(const char *interned)
{
    if (!interned)
        return;

    struct entry *entry = entry_of(interned);

    if (--entry->references > 0)
        return;
    HASH_DEL(entry->table->head, entry);
    free(entry);
}

static void drop(void *interned)
{
    strings_drop(interned);
}

const char *intern(struct strings *strings, struct arena *owner, const char *text)
{
    const char *interned = strings_hold(strings, text);

    if (interned)
        arena_defer(owner, drop, (void *)interned);
    return interned;
}

unsigned strings_hash(const char *interned)
{
    return entry_of(interned)->hh.hashv;
}
