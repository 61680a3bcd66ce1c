#include "model/devices/claim.h"

#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/intern.h"
#include "base/number.h"
#include "model/cel/cel.h"
#include "model/cluster.h"
#include "model/devices/inventory.h"

enum {
    QUOTED_MAX = 400
};

static int blame(const char *selector, const char *what, struct error *err)
{
    return error_wrap(err, "the selector \"%.*s%s\" %s", QUOTED_MAX, selector,
                      strlen(selector) > QUOTED_MAX ? "..." : "", what);
}

static int compile(struct cluster *cluster, struct arena *parts, struct device_sieve *sieve,
                   struct error *err)
{
    const char **texts = arena_alloc(parts, sieve->selector_count, sizeof(*texts));

    sieve->programs = arena_alloc(parts, sieve->selector_count, sizeof(*sieve->programs));
    for (size_t i = 0; i < sieve->selector_count; i++) {
        texts[i] = intern(cluster->strings, parts, sieve->selectors[i]);
        sieve->programs[i] = cel_compile(parts, texts[i], err);
        if (!sieve->programs[i])
            return blame(texts[i], "cannot be read", err);
    }
    sieve->selectors = texts;
    sharing_lend(&sieve->tolerant->sharing, parts);
    return 0;
}

static struct device_sieve *create_sieve(struct cluster *cluster, struct buffer *key,
                                         struct device_sieve draft, struct error *err)
{
    struct arena *parts = arena_create();

    if (compile(cluster, parts, &draft, err) < 0) {
        arena_destroy(parts);
        return NULL;
    }

    struct device_sieve *sieve =
        sharing_find(&cluster->devices.sieves, key, parts, &draft, sizeof(draft));

    inventories_meet(cluster, sieve);
    return sieve;
}

const struct device_sieve *device_sieve_intern(struct cluster *cluster, struct arena *owner,
                                               const struct device_sieve *draft, struct error *err)
{
    struct buffer key = {0};

    buffer_add_key(&key, draft->takes_all);
    buffer_add_key_of(&key, draft->tolerant);
    for (size_t i = 0; i < draft->selector_count; i++)
        buffer_add_key_of(&key, draft->selectors[i]);

    const struct device_sieve *sieve = map_get(&cluster->devices.sieves, buffer_text(&key));

    if (!sieve)
        sieve = create_sieve(cluster, &key, *draft, err);
    if (sieve)
        sharing_lend(&sieve->sharing, owner);
    buffer_free(&key);
    return sieve;
}

int device_sieve_selects(const struct device_sieve *sieve, const struct device *device,
                         struct error *err)
{
    for (size_t i = 0; i < sieve->selector_count; i++) {
        int answer = cel_selects(sieve->programs[i], device, err);

        if (answer <= 0)
            return answer < 0 ? blame(sieve->selectors[i], "fails", err) : 0;
    }
    return 1;
}

int device_sieve_test(const struct device_sieve *sieve, const struct device *device,
                      struct error *err)
{
    for (size_t i = 0; i < device->taint_count; i++) {
        if (!taint_is_tolerated(&device->taints[i], sieve->tolerant))
            return 0;
    }
    return device_sieve_selects(sieve, device, err);
}

static void key_request(struct buffer *key, const struct device_request *request)
{
    buffer_add_key(key, request->option_count);
    for (int i = 0; i < request->option_count; i++) {
        const struct device_option *option = &request->options[i];

        buffer_add_key_of(key, option->name);
        buffer_add_key_of(key, option->class);
        buffer_add_key_of(key, option->sieve);
        buffer_add_key(key, option->count);
        buffer_add_key(key, option->is_selective);
        buffer_add_key(key, option->constraints);
    }
}

const struct device_spec *device_spec_intern(struct cluster *cluster, struct arena *owner,
                                             struct arena *parts, const struct device_spec *draft)
{
    struct buffer key = {0};

    buffer_add_key(&key, draft->request_count);
    for (int i = 0; i < draft->request_count; i++)
        key_request(&key, &draft->requests[i]);
    for (int i = 0; i < draft->constraint_count; i++) {
        buffer_add_key_of(&key, draft->constraints[i].attribute);
        buffer_add_key(&key, draft->constraints[i].distinct);
    }

    const struct device_spec *spec =
        sharing_find(&cluster->devices.specs, &key, parts, draft, sizeof(*draft));

    sharing_lend(&spec->sharing, owner);
    return spec;
}

int option_least(const struct device_option *option)
{
    return option->sieve->takes_all ? (int)max64(1, option->sieve->fewest) : option->count;
}

int option_most(const struct device_option *option)
{
    return option->sieve->takes_all ? (int)max64(1, option->sieve->most) : option->count;
}

int device_spec_most(const struct device_spec *spec)
{
    int64_t total = 0;

    for (int i = 0; i < spec->request_count; i++) {
        const struct device_option *options = spec->requests[i].options;
        int64_t most = 0;

        for (int j = 0; j < spec->requests[i].option_count; j++)
            most = max64(most, options[j].sieve->takes_all ? CLAIM_DEVICES_MAX : options[j].count);
        total += most;
    }
    return (int)min64(total, CLAIM_DEVICES_MAX);
}

int device_claims_find(const struct device_claims *claims, const char *key)
{
    for (size_t i = 0; i < claims->count; i++) {
        if (claims->items[i].key == key)
            return (int)i;
    }
    return -1;
}

bool claim_is_open(const struct device_claim *claim)
{
    return claim->spec && claim->spec->request_count > 0 && !claim->allocated;
}

static bool claims_equal(const struct device_claim *a, const struct device_claim *b)
{
    if (a->key != b->key || a->spec != b->spec || a->shared != b->shared ||
        a->is_charged != b->is_charged || a->allocated != b->allocated ||
        a->device_count != b->device_count)
        return false;
    for (size_t i = 0; i < a->device_count; i++) {
        if (a->devices[i] != b->devices[i])
            return false;
    }
    return true;
}

bool device_claims_equal(const struct device_claims *a, const struct device_claims *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++) {
        if (!claims_equal(&a->items[i], &b->items[i]))
            return false;
    }
    return a->count == b->count;
}
