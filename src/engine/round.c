/* A round, as its steps. Each costs in proportion to what has changed, not to the cluster. */
#include "base/arena.h"
#include "base/number.h"
#include "engine/admit.h"
#include "engine/arrive.h"
#include "engine/grow.h"
#include "engine/life/commit.h"
#include "engine/life/news.h"
#include "engine/life/notice.h"
#include "engine/life/suspects.h"
#include "engine/quota/past.h"
#include "engine/quota/shares.h"
#include "engine/repair.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

static void begin(struct engine *engine, int64_t now)
{
    arena_reset(engine->arena);
    engine->plan = (struct plan){0};
    engine->now = now;
    engine->steps = 0;
    engine->effort_before = engine_effort(engine);
    engine->is_forecast = false;
}

static void end(struct engine *engine)
{
    engine->plan.wake = min64(news_next_time(engine), suspects_next_time(engine));
    engine->plan.wake = min64(engine->plan.wake, engine->calendar.next_time);
    engine->plan.wake = min64(engine->plan.wake, promise_next_time(engine));
    engine->plan.wake = min64(engine->plan.wake, preempt_settle(engine));
    engine->plan.wake = min64(engine->plan.wake, past_note(engine));
    engine->plan.wake = min64(engine->plan.wake, defrag_next_time(engine));
    if (engine->plan.unfinished)
        engine->plan.wake = engine->now;
    engine->has_news = engine->plan.unfinished;
    engine->seen_revision = engine->cluster->ledger->revision;
    engine->seen_budgets = engine->cluster->budget_revision;
    searcher_trim(engine->searcher);
}

const struct plan *engine_round(struct engine *engine, int64_t now)
{
    begin(engine, now);
    suspects_expire(engine);
    windows_review(engine);
    queues_follow(engine);
    news_take(engine);
    shares_update(engine);
    past_advance(engine);
    promise_check_holder(engine);
    lines_sweep(&engine->waiting);
    lines_sweep(&engine->growing);
    if (!engine->settings.paused) {
        windows_enforce(engine);
        repair_gangs(engine);
        arrive_gangs(engine);
        do
            admit_gangs(engine);
        while (grow_gangs(engine));
        defrag_gangs(engine);
        commit_placements(engine);
    }
    notices_sweep(engine);
    lines_catch_up(&engine->waiting, engine);
    lines_catch_up(&engine->growing, engine);
    end(engine);
    return &engine->plan;
}
