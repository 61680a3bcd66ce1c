#include "api/pods/typos.h"

#include "api/record.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/spelling.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum {
    SLIPS_MAX = 2,   /* How many edits from a key something is still taken for it. */
    REPORTS_MAX = 8, /* How many unknown keys of one pod are reported. */
};

struct stray {
    const char *key;
    const char *home; /* Where it belongs. */
};

/* One level of a pod's spec. Each list ends with NULL. */
struct level {
    const char *name;
    const char *const *weighty; /* Its keys that bear on placement. */
    const char *const *others;
    const struct stray *strays; /* Weighty keys of other levels, which a wrong indent puts here. */
};

static const struct level pod_level = {
    .name = "a pod's spec",
    .weighty =
        WORDS("containers", "initContainers", "resources", "resourceClaims", "overhead",
              "nodeSelector", "nodeName", "affinity", "tolerations", "volumes",
              "topologySpreadConstraints", "schedulerName", "schedulingGates", "schedulingGroup",
              "workloadRef", "priority", "priorityClassName", "preemptionPolicy",
              "runtimeClassName", "hostNetwork", "activeDeadlineSeconds"),
    .others =
        WORDS("restartPolicy", "terminationGracePeriodSeconds", "ephemeralContainers", "dnsPolicy",
              "dnsConfig", "serviceAccount", "serviceAccountName", "automountServiceAccountToken",
              "hostPID", "hostIPC", "hostUsers", "hostAliases", "hostname", "hostnameOverride",
              "setHostnameAsFQDN", "subdomain", "shareProcessNamespace", "securityContext",
              "imagePullSecrets", "readinessGates", "enableServiceLinks", "os"),
    .strays =
        (const struct stray[]){
            {"limits", "a container's resources"},
            {"requests", "a container's resources"},
            {"nodeAffinity", "affinity"},
            {"podAffinity", "affinity"},
            {"podAntiAffinity", "affinity"},
            {0},
        },
};

static const struct level container_level = {
    .name = "a container",
    .weighty = WORDS("resources", "ports", "restartPolicy"),
    .others =
        WORDS("name", "image", "imagePullPolicy", "command", "args", "workingDir", "env", "envFrom",
              "volumeMounts", "volumeDevices", "livenessProbe", "readinessProbe", "startupProbe",
              "lifecycle", "securityContext", "terminationMessagePath", "terminationMessagePolicy",
              "stdin", "stdinOnce", "tty", "resizePolicy", "restartPolicyRules"),
    .strays =
        (const struct stray[]){
            {"limits", "resources"},
            {"requests", "resources"},
            {"nodeSelector", "the pod's spec"},
            {"affinity", "the pod's spec"},
            {"tolerations", "the pod's spec"},
            {"schedulerName", "the pod's spec"},
            {"priorityClassName", "the pod's spec"},
            {0},
        },
};

struct check {
    const struct reading *reading;
    struct notes *notes;
    int reports;
};

static bool resembles(const char *typed, const char *key)
{
    struct spelling spelling = {.typed = typed};

    spelling_offer(&spelling, key);
    return spelling.nearest && spelling.distance <= SLIPS_MAX;
}

static void judge_unknown(struct check *check, const struct level *level, const struct json *member)
{
    struct fields *fields = check->reading->fields;
    const char *key = json_key(member);

    for (const char *const *weighty = level->weighty; *weighty; weighty++) {
        if (resembles(key, *weighty))
            fields_fail(fields, member, "is not a field of %s (did you mean %s?)", level->name,
                        *weighty);
    }
    for (const struct stray *stray = level->strays; stray->key; stray++) {
        if (resembles(key, stray->key))
            fields_fail(fields, member, "is not a field of %s; put %s under %s", level->name,
                        stray->key, stray->home);
    }
    notes_add(check->reading, check->notes,
              (struct note){arena_printf(fields->scratch, "\"%.60s\" in %s", key, level->name), key,
                            NOTE_UNKNOWN, SYNTAX_TEXT});
    check->reports++;
}

static void check_keys(struct check *check, const struct level *level, const struct json *object)
{
    const struct json *one = json_first(object);

    for (; json_key(one) && check->reports < REPORTS_MAX; one = json_next(one)) {
        if (word_index(json_key(one), level->weighty) < 0 &&
            word_index(json_key(one), level->others) < 0)
            judge_unknown(check, level, one);
    }
}

static void check_containers(struct check *check, const char *key)
{
    const struct json *one = json_first(json_get(check->reading->spec, key));

    for (; one; one = json_next(one))
        check_keys(check, &container_level, one);
}

void typos_check_pod(const struct reading *reading, struct notes *notes)
{
    struct check check = {.reading = reading, .notes = notes};

    if (!reading_is_typed(reading))
        return;
    check_keys(&check, &pod_level, reading->spec);
    check_containers(&check, "initContainers");
    check_containers(&check, "containers");
}
