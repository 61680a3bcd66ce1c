/* A scene in which Muster has taken Volcano over, with one Job called "j". */
#pragma once

#include "support/scene.h"

#define VOLCANO_JOBS "jobs.batch.volcano.sh"
#define VOLCANO_COMMANDS "commands.bus.volcano.sh"
#define VOLCANO_POD_GROUPS "podgroups.scheduling.volcano.sh"

/* The spec of a pod with one GPU, less its closing brace, and a task of such pods. */
#define GPU_POD                                                                                    \
    "{'terminationGracePeriodSeconds':5,'containers':[{'name':'main','image':'i',"                 \
    "'resources':{'limits':{'nvidia.com/gpu':1}}}]"
#define TASK(name, replicas, more)                                                                 \
    "{'name':'" name "','replicas':" #replicas "," more "'template':{'spec':" GPU_POD "}}}"

/* Returns a started scene with `nodes` nodes of one GPU. */
struct scene *volcano_scene(int nodes);

/* Creates the Job, whose spec has these members, and settles. */
void volcano_submit(struct scene *scene, const char *spec);

/* Lets two seconds pass, in which kubelets start the pods that are bound and remove those that are
 * being deleted. */
void volcano_settle(struct scene *scene);

/* Ends a pod with an exit code, and lets no time pass. */
void volcano_end_pod(struct scene *scene, const char *name, int exit_code);

/* Returns a field of an object as JSON in which ' stands for ", or "" if there is none. A number in
 * the path is an index. */
const char *volcano_field(struct scene *scene, const char *resource, const char *name,
                          const char *path);

/* Returns the Job's phase and retries, and each pod: "Running/1 j-w-0:Running j-w-1:Pending". */
const char *volcano_summary(struct scene *scene);
