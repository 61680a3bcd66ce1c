#include "api/take_over.h"

#include <stdbool.h>
#include <string.h>

#include "base/error.h"

const struct system systems[SYSTEM_COUNT] = {
    {
        .bit = TAKE_OVER_VOLCANO,
        .name = "volcano",
        .scheduler = "volcano",
        .leases = (const char *const[]){"volcano", "vc-scheduler", "vc-controller-manager", NULL},
        .images = (const char *const[]){"vc-scheduler", "vc-controller-manager", NULL},
        .apps = (const char *const[]){"volcano-scheduler", "volcano-controller", NULL},
    },
    {
        .bit = TAKE_OVER_KUEUE,
        .name = "kueue",
        .leases = (const char *const[]){"c1f6bfd2.kueue.x-k8s.io", NULL},
        .images = (const char *const[]){"kueue", NULL},
        .apps = (const char *const[]){NULL},
    },
    {
        .bit = TAKE_OVER_COSCHEDULING,
        .name = "coscheduling",
        .scheduler = "scheduler-plugins-scheduler",
        .leases =
            (const char *const[]){"scheduler-plugins-scheduler", "sched-plugins-controller", NULL},
        .images = (const char *const[]){"scheduler-plugins/kube-scheduler",
                                        "scheduler-plugins/controller", NULL},
        .apps = (const char *const[]){"scheduler-plugins-controller", NULL},
    },
};

int take_over_parse(const char *name, unsigned *set, struct error *err)
{
    if (strcmp(name, "all") == 0) {
        *set |= TAKE_OVER_ALL;
        return 0;
    }
    for (size_t i = 0; i < SYSTEM_COUNT; i++) {
        if (strcmp(name, systems[i].name) == 0) {
            *set |= systems[i].bit;
            return 0;
        }
    }
    return error_set(err, "\"%s\" is not volcano, kueue, coscheduling or all", name);
}

unsigned take_over_of_scheduler(const char *scheduler)
{
    for (size_t i = 0; i < SYSTEM_COUNT; i++) {
        if (systems[i].scheduler && strcmp(scheduler, systems[i].scheduler) == 0)
            return systems[i].bit;
    }
    return 0;
}

/* Returns whether `image` is [REGISTRY/]NAME[:TAG][@DIGEST]. */
static bool image_is(const char *image, const char *name)
{
    for (const char *found = strstr(image, name); found; found = strstr(found + 1, name)) {
        const char *rest = found + strlen(name);

        if ((found == image || found[-1] == '/') && strchr(":@", *rest) && !strchr(rest, '/'))
            return true;
    }
    return false;
}

unsigned take_over_of_program(const char *image, const char *app)
{
    for (size_t i = 0; i < SYSTEM_COUNT; i++) {
        for (const char *const *name = systems[i].images; image && *name; name++) {
            if (image_is(image, *name))
                return systems[i].bit;
        }
        for (const char *const *name = systems[i].apps; app && *name; name++) {
            if (strcmp(app, *name) == 0)
                return systems[i].bit;
        }
    }
    return 0;
}
