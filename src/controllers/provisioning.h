/* What it takes to ask an autoscaler for a whole gang's nodes: a PodTemplate for each set of like
 * pods, one ProvisioningRequest over them, and a mark on the pods. live/control/provisioner.h
 * drives it.
 *
 *     muster-HASH-t0, muster-HASH-t1   the templates
 *     muster-HASH-r0, muster-HASH-r1   the request, and the one that replaces it if it fails
 *
 * The hash is of all that is asked for, so the names are all that has to be remembered. */
#pragma once

#include "api/provisioning.h"
#include "controllers/controller.h"

struct json;
struct pod;

/* The most sets that a ProvisioningRequest may have. */
#define NEED_SETS_MAX 32

#define NEED_PREFIX "muster-"

/* The pods that a gang has to place before it can run. */
struct need {
    const struct gang *gang;
    const char *provisioner;
    const char *class;
    const char *name; /* Begins the names of its objects. The driver sets it. */
    struct need_set {
        const struct pod *pod; /* The first of them. */
        int count;
    } sets[NEED_SETS_MAX];
    size_t set_count;
};

/* Fills in the sets of a need whose gang is set. Returns false if it is no case for a request: one
 * pod is lacking, or they are of too many kinds, or they have a request from elsewhere. */
bool need_measure(struct need *need);

/* Returns text that differs between any two needs, and is the same after a restart. */
const char *need_identity(struct arena *arena, const struct need *need);

/* Returns the name of the need that an object of Muster's belongs to. */
const char *need_name_in(struct arena *arena, const struct record *object);

/* Returns the reference to the template of one set, which may not exist. */
struct object_ref need_template(struct arena *arena, const struct need *need, size_t set);

/* Returns the newest request among a need's objects, or NULL. */
const struct provision_record *provision_newest(const struct list *objects);

/* Returns when a request that has failed may be replaced. */
int64_t provision_retry_at(const struct provision_record *request);

/* Orders a template that is a copy of `pod`, as the API server has it. */
void provision_order_template(struct orders *orders, const struct object_ref *template,
                              const char *provisioner, const struct json *pod);

/* Orders a request, in place of one that has `failed` unless that is NULL. */
void provision_order_request(struct orders *orders, const struct need *need,
                             const struct provision_record *failed);

/* Orders that the gang's waiting pods name `request`, or with NULL none of Muster's. */
void provision_order_marks(struct orders *orders, const struct gang *gang, const char *request,
                           const char *class);
