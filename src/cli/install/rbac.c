#include "cli/install/rbac.h"

#include "api/kinds.h"
#include "api/take_over.h"
#include "base/buffer.h"
#include "cli/world/survey.h"

static void write_verbs(struct buffer *out, unsigned verbs)
{
    const char *separator = "";

    buffer_add(out, "    verbs: [");
    for (unsigned verb = 1; verb < 1U << VERB_COUNT; verb <<= 1) {
        if (verbs & verb) {
            buffer_printf(out, "%s%s", separator, verb_name((enum verb)verb));
            separator = ", ";
        }
    }
    buffer_add(out, "]\n");
}

static void write_rival_leases(struct buffer *out, unsigned take_over)
{
    buffer_add(out, "    resourceNames:\n");
    for (size_t i = 0; i < SYSTEM_COUNT; i++) {
        if (!(take_over & systems[i].bit))
            continue;
        for (const char *const *lease = systems[i].leases; *lease; lease++)
            buffer_printf(out, "      - %s\n", *lease);
    }
}

static void write_rule(struct buffer *out, const struct kind *kind, const struct right *right,
                       unsigned take_over)
{
    buffer_printf(out, "  - apiGroups: [\"%s\"]\n", kind->group);
    if (right->subresource)
        buffer_printf(out, "    resources: [%s/%s]\n", kind->plural, right->subresource);
    else
        buffer_printf(out, "    resources: [%s]\n", kind->plural);
    write_verbs(out, right->verbs);
    if (right->name)
        buffer_printf(out, "    resourceNames: [%s]\n", right->name);
    if (right->reach == REACH_RIVAL_LEASES)
        write_rival_leases(out, take_over);
}

static void write_rules(struct buffer *out, enum reach reach, unsigned take_over)
{
    for (const struct kind *kind = kinds; kind < kinds + KIND_COUNT; kind++) {
        for (const struct right *right = kind->rights; right->verbs; right++) {
            if (right->reach == reach && (!right->take_over || right->take_over & take_over))
                write_rule(out, kind, right, take_over);
        }
    }
}

void rbac_write_cluster_rules(struct buffer *out, unsigned take_over)
{
    write_rules(out, REACH_CLUSTER, take_over);
    if (take_over) /* A rule that named no Lease would grant them all. */
        write_rules(out, REACH_RIVAL_LEASES, take_over);
}

void rbac_write_namespace_rules(struct buffer *out, unsigned take_over)
{
    write_rules(out, REACH_OWN_NAMESPACE, take_over);
}

void rbac_write_operator_rules(struct buffer *out)
{
    for (const struct kind *kind = kinds; kind < kinds + KIND_COUNT; kind++) {
        if (survey_lists(kind))
            write_rule(out, kind, &(struct right){.verbs = VERB_LIST}, 0);
    }
}
