/* From the model's pods and gangs back to the objects that they stand for. */
#include "api/gangs/groups.h"
#include "api/pods/pods.h"

static const struct pod_record *record_of(const struct pod *pod)
{
    return pod->record;
}

struct pod *store_find_pod(const struct store *store, const char *namespace, const char *name)
{
    const struct pod_record *record = record_find(store, KIND_POD, namespace, name);

    return record ? record->pod : NULL;
}

struct object_ref store_pod_ref(const struct pod *pod)
{
    return record_ref(&record_of(pod)->record);
}

const char *store_pod_scheduler(const struct pod *pod)
{
    return record_of(pod)->spec.scheduler;
}

struct object_ref store_gang_ref(const struct gang *gang)
{
    const struct group *group = gang->record;

    return group && group->object ? record_ref(group->object) : (struct object_ref){0};
}

const char *store_rival_pod(const struct store *store, unsigned system)
{
    for (size_t i = 0; i < store->rivals.count; i++) {
        const struct pod_record *pod = store->rivals.items[i];

        if (pod->rival & system)
            return pod->rival_name;
    }
    return NULL;
}
