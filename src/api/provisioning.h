/* The ProvisioningRequests and PodTemplates that Muster has made. Others' are not kept. */
#pragma once

#include "api/record.h"

/* Its value is the namespace of the installation that made the object. */
#define LABEL_PROVISIONER "muster.dev/provisioner"

/* On a pod: the request whose nodes it is to get. An autoscaler adds no others for it. */
#define ANNOTATION_CONSUMES "autoscaling.x-k8s.io/consume-provisioning-request"

/* Of either kind. */
struct provision_record {
    struct record record;
    const char *provisioner;
    /* Of a request that will bring no more nodes: why not, and since when. Else NULL. */
    const char *failure;
    int64_t failed_at;
};

extern const struct record_type provision_type;
