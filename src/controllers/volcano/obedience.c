/* Commands. Each is carried out by one write to its target, and then deleted. */
#include <string.h>

#include "api/take_over.h"
#include "api/volcano/commands.h"
#include "api/volcano/queues.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "controllers/volcano/pass.h"
#include "controllers/volcano/volcano.h"

/* How long a Command waits for a target that the watch has not shown yet. */
#define TARGET_PATIENCE (30 * SECOND)

/* With `why`, it warns that the Command did nothing. `target` may be NULL. */
static void order_deletion(struct orders *orders, const struct command_record *command,
                           const struct record *target, const char *why)
{
    struct order *order = orders_add(orders, ORDER_DELETE, record_ref(&command->record), NULL);

    if (!why)
        return;
    order->remark = (struct remark){
        .about = record_ref(target ? target : &command->record),
        .warning = true,
        .reason = "CommandIgnored",
        .message = arena_printf(orders->arena, "Command %s did nothing: \"%.100s\" %s",
                                command->record.name, command->action, why),
    };
}

/* Returns whether it ordered the Command deleted. */
static bool await_target(const struct view *view, struct orders *orders,
                         const struct command_record *command)
{
    if (view->now < command->record.created + TARGET_PATIENCE) {
        orders_wake(orders, command->record.created + TARGET_PATIENCE);
        return false;
    }
    order_deletion(orders, command, NULL, "is for an object that does not exist");
    return true;
}

static void carry_out(struct pass *pass, const struct command_record *command)
{
    const struct record *job = &pass->job->group.record;
    int action = word_index(command->action, job_action_names);

    if (action < 0 || (action > DO_RESTART_JOB && action <= DO_RESTART_POD)) {
        order_deletion(pass->orders, command, job, "is not an action on a whole Job");
        return;
    }
    pass->reason = *command->reason ? command->reason : "CommandIssued";
    pass->message = *command->message
                        ? command->message
                        : arena_printf(pass->arena, "by the Command %s", command->record.name);
    if (!phase_act(pass, (enum job_action)action, (struct pod_range){0}, true)) {
        order_deletion(pass->orders, command, job,
                       arena_printf(pass->arena, "does not apply to a Job that is %s",
                                    job_phase_names[pass->phase]));
        return;
    }
    pass->remark = (struct remark){
        .reason = "CommandIssued",
        .message = arena_printf(pass->arena, "%s, by the Command %s", command->action,
                                command->record.name),
    };
    memo_set(pass, MEMO_COMMAND, command->record.uid);
    status_order(pass);
}

bool obey_command(struct pass *pass)
{
    const struct view *view = pass->view;
    const struct command_record *command =
        command_first(view->store, KIND_VOLCANO_JOB, view->namespace, view->name);

    if (!command)
        return false;
    if (!pass->job || !uids_agree(command->target_uid, pass->job->group.record.uid))
        return await_target(view, pass->orders, command);
    if (text_compare(memo_get(pass, MEMO_COMMAND), command->record.uid) == 0)
        order_deletion(pass->orders, command, NULL, NULL);
    else if (pass->phase == PHASE_NEW || pass->phase == PHASE_RESTARTING)
        return false;
    else
        carry_out(pass, command);
    return true;
}

static void notice_queue_command(struct marks *marks, const struct record *before,
                                 const struct record *after)
{
    const struct record *record = after ? after : before;
    const struct command_record *command = (const struct command_record *)record;

    if (record->kind->id == KIND_VOLCANO_COMMAND && command->target_kind->id == KIND_VOLCANO_QUEUE)
        marks->add(marks, NULL, command->target, NULL);
    if (record->kind->id == KIND_VOLCANO_QUEUE &&
        command_first(marks->store, KIND_VOLCANO_QUEUE, NULL, record->name))
        marks->add(marks, NULL, record->name, NULL);
}

static void order_state(struct orders *orders, const struct queue_record *queue, const char *state)
{
    struct arena *arena = orders->arena;
    struct object_ref ref = record_ref(&queue->record);
    struct json *patch = json_of_pairs(arena, NULL);

    json_append(patch, "metadata", json_of_pairs(arena, "resourceVersion", ref.version, NULL));
    json_append(patch, "status", json_of_pairs(arena, "state", state, NULL));
    orders_add(orders, ORDER_PATCH, ref, json_pack(arena, patch))->subresource = "status";
}

/* Whoever keeps the Queue's status takes it from Closing to Closed. */
static void obey_queue_command(const struct view *view, struct orders *orders)
{
    const struct queue_record *queue =
        record_find(view->store, KIND_VOLCANO_QUEUE, NULL, view->name);
    const struct command_record *command =
        command_first(view->store, KIND_VOLCANO_QUEUE, NULL, view->name);

    if (!command)
        return;

    bool opens = strcmp(command->action, "OpenQueue") == 0;

    if (!queue || !uids_agree(command->target_uid, queue->record.uid))
        await_target(view, orders, command);
    else if (!opens && strcmp(command->action, "CloseQueue") != 0)
        order_deletion(orders, command, NULL, "is not an action on a Queue");
    else if (!opens && strcmp(view->name, QUEUE_ROOT) == 0)
        order_deletion(orders, command, NULL, "does not apply to the root Queue");
    else if (opens == (strncmp(queue->status.state, "Clos", strlen("Clos")) == 0))
        order_state(orders, queue, opens ? "Open" : "Closing");
    else
        order_deletion(orders, command, NULL, NULL);
}

const struct controller_type volcano_queue_command_controller = {
    .name = "Volcano Queue Commands",
    .system = TAKE_OVER_VOLCANO,
    .notice = notice_queue_command,
    .reconcile = obey_queue_command,
};
