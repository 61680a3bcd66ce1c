/* What is asked of the table in kinds.c. */
#include <string.h>

#include "api/kinds.h"
#include "base/buffer.h"
#include "base/fields.h"

/* Returns the version in `api_version` if its group is that of `kind`, else NULL. */
static const char *version_in(const struct kind *kind, const char *api_version)
{
    const char *slash = strchr(api_version, '/');
    size_t length = slash ? (size_t)(slash - api_version) : 0;

    if (strncmp(kind->group, api_version, length) != 0 || kind->group[length])
        return NULL;
    return slash ? slash + 1 : api_version;
}

const struct kind *kind_find(const char *api_version, const char *name)
{
    for (size_t id = 0; id < KIND_COUNT; id++) {
        if (strcmp(kinds[id].name, name) == 0 && version_in(&kinds[id], api_version))
            return &kinds[id];
    }
    return NULL;
}

bool kind_has_version(const struct kind *kind, const char *api_version)
{
    const char *version = version_in(kind, api_version);

    return version && word_index(version, kind->versions) >= 0;
}

bool kind_is_followed(const struct kind *kind, unsigned take_over)
{
    for (const struct right *right = kind->rights; kind->watched && right->verbs; right++) {
        if ((right->verbs & VERB_LIST) && (!right->take_over || (right->take_over & take_over)))
            return true;
    }
    return false;
}

const char *ref_served(const struct object_ref *ref)
{
    return ref->served ? ref->served : ref->kind->versions[0];
}

void ref_write_api_version(struct buffer *out, const struct object_ref *ref)
{
    buffer_printf(out, "%s%s%s", ref->kind->group, *ref->kind->group ? "/" : "", ref_served(ref));
}

void kind_write_api_version(struct buffer *out, const struct kind *kind)
{
    ref_write_api_version(out, &(struct object_ref){.kind = kind});
}

const char *verb_name(enum verb verb)
{
    static const char *const names[VERB_COUNT] = {"get",    "list",  "watch", "create",
                                                  "update", "patch", "delete"};

    return names[__builtin_ctz(verb)];
}
