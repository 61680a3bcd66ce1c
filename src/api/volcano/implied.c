#include "api/volcano/implied.h"

#include <limits.h>

#include "api/jobs/job_kinds.h"
#include "api/pods/pods.h"
#include "api/take_over.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/text.h"

static bool read_owner(const struct reading *reading)
{
    struct pod_owner_record *owner = (struct pod_owner_record *)reading->record;
    const char *scheduler = json_string(json_at(reading->spec, "template.spec.schedulerName"));

    owner->notes = notes_read(reading);
    owner->idle = field_int(reading->fields, reading->spec, "replicas", 0, INT_MAX, 1) == 0;
    if (reading_is_typed(reading) && !owner->idle)
        store_remark(reading->store,
                     arena_printf(reading->fields->scratch,
                                  "the pods of the %s %s are not in this plan",
                                  reading->record->kind->name, reading->record->name));
    return text_compare(scheduler, VOLCANO_SCHEDULER) == 0;
}

const struct record_type pod_owner_type = {
    .size = sizeof(struct pod_owner_record),
    .read = read_owner,
};

const char *implied_group_name(struct arena *arena, const char *uid)
{
    return arena_printf(arena, "podgroup-%s", uid);
}

const char *implied_group_read(const struct reading *reading, const struct pod_record *pod)
{
    const char *uid = pod->controller.name ? pod->controller.uid : pod->record.uid;

    if (pod->spec.link.dialect || text_compare(pod->spec.scheduler, VOLCANO_SCHEDULER) != 0 ||
        !*uid || labels_find(&pod->spec.labels, LABEL_KUEUE_QUEUE))
        return NULL;
    return implied_group_name(reading->record->arena, uid);
}

struct link implied_link(const struct store *store, const struct pod_record *pod)
{
    if (!pod->implied_group || store->mode != STORE_LIVE ||
        !(store->take_over & TAKE_OVER_VOLCANO) ||
        store_is_absent(store, &kinds[KIND_VOLCANO_GROUP]))
        return (struct link){0};
    return (struct link){.dialect = &volcano_dialect, .name = pod->implied_group};
}
