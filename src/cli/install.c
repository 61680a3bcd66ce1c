/* `muster install`: prints manifests, and on standard error what the operator should know. */

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "api/take_over.h"
#include "base/alloc.h"
#include "base/buffer.h"
#include "base/error.h"
#include "cli/check/check.h"
#include "cli/commands.h"
#include "cli/install/manifests.h"
#include "cli/version.h"
#include "cli/world/remote.h"

/* No image is published, so this names none that a registry could serve. */
#define PLACEHOLDER_IMAGE "localhost/muster:" MUSTER_VERSION

static const struct flag flags[] = {
    {"image", 0, "IMAGE", "The image to run, which you build from the Containerfile"},
    {"agent-runtime-class", 0, "NAME", "The RuntimeClass of NVIDIA's runtime, if not the default"},
    {"take-over", 0, "SYSTEM", "Stand in for volcano, kueue, coscheduling or all (repeatable)"},
    {"with-crds", 0, NULL, "Add their CRDs, for a cluster that lacks them"},
    {"only-crds", 0, NULL, "Print those CRDs and nothing else"},
    {"scheduler-name", 0, "NAME", "Answer to this scheduler name too (repeatable)"},
    {"check", 0, NULL, "Print no manifests, but what in the cluster stands in their way"},
};

static bool is_one_word(const char *text)
{
    for (const char *letter = text; *letter; letter++) {
        if (!isgraph((unsigned char)*letter))
            return false;
    }
    return *text != '\0';
}

static int read_scheduler_names(const struct list *given, struct list *names, struct error *err)
{
    list_add(names, (void *)"muster");
    for (size_t i = 0; i < given->count; i++) {
        if (argument_check_name("scheduler-name", given->items[i], err) < 0)
            return -1;
        if (strcmp(given->items[i], "muster") != 0)
            list_add(names, given->items[i]);
    }
    return 0;
}

static int read_installation(const struct arguments *arguments, struct installation *installation,
                             struct error *err)
{
    const struct list *names = argument_values(arguments, "take-over");

    if (manifests_check_namespace(arguments, err) < 0)
        return -1;
    for (size_t i = 0; i < names->count; i++) {
        if (take_over_parse(names->items[i], &installation->take_over, err) < 0)
            return error_wrap(err, "--take-over");
    }
    installation->with_crds = argument_given(arguments, "with-crds");
    if (installation->with_crds && !installation->take_over)
        return error_set(err, "--with-crds adds the CRDs of what is taken over; add --take-over");
    installation->only_crds = argument_given(arguments, "only-crds");
    if (installation->only_crds && !installation->take_over)
        return error_set(err, "--only-crds prints the CRDs of what is taken over; add --take-over");
    installation->agent_runtime_class = argument_value(arguments, "agent-runtime-class", NULL);
    if (installation->agent_runtime_class &&
        argument_check_name("agent-runtime-class", installation->agent_runtime_class, err) < 0)
        return -1;
    installation->image = argument_value(arguments, "image", PLACEHOLDER_IMAGE);
    if (!is_one_word(installation->image))
        return error_set(err, "--image: \"%s\" is not the name of an image", installation->image);
    return read_scheduler_names(argument_values(arguments, "scheduler-name"),
                                &installation->scheduler_names, err);
}

static void note(const char *text)
{
    (void)fprintf(stderr, "muster: note: %s\n", text);
}

static enum exit_status print_manifests(const struct arguments *arguments,
                                        const struct installation *installation, struct error *err)
{
    struct buffer out = {0};

    if (!argument_given(arguments, "image") && !installation->only_crds)
        note("no image is published, so the Deployment names " PLACEHOLDER_IMAGE
             "; build one from the Containerfile and pass it with --image");
    if (installation->take_over & TAKE_OVER_VOLCANO)
        note("Volcano's CronJobs, JobFlows and shared GPUs are not taken over");
    manifests_write(&out, installation);
    return command_print(&out, err);
}

static enum exit_status install(const struct arguments *arguments, struct error *err)
{
    struct installation installation = {0};
    enum exit_status status = EXIT_BAD_INPUT;

    if (read_installation(arguments, &installation, err) == 0)
        status = argument_given(arguments, "check")
                     ? check_run(arguments, &installation, err)
                     : print_manifests(arguments, &installation, err);
    list_free(&installation.scheduler_names);
    return status;
}

const struct command install_command = {
    .name = "install",
    .summary = "Print the manifests that install Muster, for kubectl apply -f -.",
    .flags = flags,
    .flag_count = ARRAY_LEN(flags),
    .shared = {&remote_flags},
    .run = install,
};
