#include "report/replay/premises.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/text.h"
#include "base/timestamp.h"

static const char *time_text(struct arena *arena, int64_t duration)
{
    struct buffer text = {0};

    duration_write(&text, duration);
    return buffer_finish(&text, arena);
}

static void describe_duration(struct arena *arena, const char *what, int64_t duration,
                              struct list *sentences)
{
    if (duration)
        list_add(sentences,
                 arena_printf(arena, "Assumption: %s %s.", what, time_text(arena, duration)));
}

void premises_describe(struct arena *arena, const struct premises *premises, struct list *sentences)
{
    if (premises->config_file)
        list_add(sentences, arena_printf(arena,
                                         "Of %s, only preemption, fairness, queues, "
                                         "defragmentation and topology are used.",
                                         premises->config_file));
    if (premises->patience)
        list_add(sentences, arena_printf(arena, "Under patient, a job waits up to %s for one rack.",
                                         time_text(arena, premises->patience)));
    describe_duration(arena, "jobs that do not say checkpoint every", premises->checkpoint_interval,
                      sentences);
    describe_duration(arena, "jobs that checkpoint also do so on request, in",
                      premises->checkpoint_time, sentences);
    describe_duration(arena, "a job that was stopped resumes after", premises->restart_cost,
                      sentences);
    if (premises->movable_gpus)
        list_add(sentences, arena_printf(arena, "Assumption: jobs of at most %d GPU%s are movable.",
                                         premises->movable_gpus, plural(premises->movable_gpus)));
    if (premises->node_mtbf)
        list_add(sentences,
                 arena_printf(arena,
                              "Assumption: a node fails once in %s on average, for %s (seed %d).",
                              time_text(arena, premises->node_mtbf),
                              time_text(arena, premises->node_repair), premises->seed));
    for (size_t i = 0; i < premises->slowdown_count; i++)
        list_add(sentences,
                 arena_printf(arena, "Assumption: a job in more than one %s runs %d%% longer.",
                              premises->slowdowns[i].level, premises->slowdowns[i].percent));
}
