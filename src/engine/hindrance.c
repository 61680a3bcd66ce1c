#include "engine/hindrance.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "engine/life/life.h"
#include "engine/life/roster.h"
#include "engine/state.h"
#include "model/gang.h"
#include "model/pod.h"

static bool has_node_or_may_get_one(const struct pod *pod)
{
    return roster_has_node(pod) || roster_is_choosable(pod);
}

struct obstacle hindrance_of_members(const struct life *life, const struct roster *roster,
                                     int minimum, struct arena *arena)
{
    const struct gang_facts *facts = &life->gang->facts;
    int usable =
        roster->bound + roster->succeeded + roster->binding + roster->preparing + roster->ready;
    bool is_hindered = usable < minimum;

    if (usable + roster->hindered < minimum) {
        return (struct obstacle){REASON_WAITING_FOR_PODS,
                                 arena_printf(arena, "it has %d of the %d pod%s that it needs",
                                              usable + roster->hindered, minimum, plural(minimum))};
    }
    for (size_t i = 0; minimum == facts->minimum && i < facts->role_count; i++) {
        const struct role_minimum *role = &facts->roles[i];
        int lack = roster_role_lack(life, role->role, role->count, roster_exists);

        if (lack > 0) {
            return (struct obstacle){
                REASON_WAITING_FOR_PODS,
                arena_printf(arena, "it has %d of the %d pod%s that role %s needs",
                             role->count - lack, role->count, plural(role->count), role->role)};
        }
        is_hindered |= roster_role_lack(life, role->role, role->count, has_node_or_may_get_one) > 0;
    }
    return is_hindered && roster->worst ? roster->worst->facts.obstacle : (struct obstacle){0};
}

struct obstacle hindrance_explain_absence(struct obstacle obstacle, const struct gang_facts *facts,
                                          struct arena *arena)
{
    if (obstacle.reason == REASON_WAITING_FOR_PODS && facts->absence)
        obstacle.message = arena_printf(arena, "%s; %s", obstacle.message, facts->absence);
    return obstacle;
}

struct obstacle hindrance_of_gang(const struct life *life, const struct roster *roster,
                                  struct arena *arena)
{
    const struct gang_facts *facts = &life->gang->facts;

    if (life->record.ended)
        return (struct obstacle){REASON_ENDED,
                                 "it ran past its time limit, and is not started again"};
    if (facts->obstacle.reason == REASON_INVALID)
        return facts->obstacle;
    if (roster->worst && roster->worst->facts.obstacle.reason == REASON_INVALID)
        return roster->worst->facts.obstacle;
    if (facts->minimum > GANG_SIZE_MAX || roster->ready > GANG_SIZE_MAX) {
        return (struct obstacle){
            REASON_INVALID,
            arena_printf(arena, "it asks for %d pods, and a gang may have at most %d",
                         (int)max64(facts->minimum, roster->ready), GANG_SIZE_MAX)};
    }
    return facts->obstacle;
}

struct obstacle hindrance_of_time(const struct engine *engine, const struct life *life)
{
    struct buffer message = {0};

    if (engine->settings.paused)
        return (struct obstacle){REASON_PAUSED, "Muster is paused by its config"};
    if (life->record.retry_at <= engine->now)
        return (struct obstacle){0};
    buffer_add(&message, "it tries again at ");
    timestamp_write(&message, life->record.retry_at);
    buffer_printf(&message, ", after a failed attempt%s%s", life->setback ? ": " : "",
                  life->setback ? life->setback : "");
    return (struct obstacle){REASON_BACKING_OFF, buffer_finish(&message, engine->scratch)};
}
