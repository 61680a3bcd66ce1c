/* Holds the choice of devices to a search that tries every assignment, on random small machines.
 * Each cluster has a family of nearly equal puzzles, to catch an answer that is wrongly reused. */
#include "support/unit.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "engine/engine.h"
#include "model/devices/device.h"
#include "model/devices/grant.h"
#include "model/ledger.h"
#include "support/dice.h"
#include "support/machines.h"
#include "support/stock.h"

enum {
    FAMILIES = 300,
    FAMILY_SIZE = 5,
    PUZZLES = FAMILIES * FAMILY_SIZE,
    GPUS_MAX = 8,
    NICS_MAX = 4,
    PODS_MAX = 3,
    NOBODY = -1,
    EVERYBODY = -2,
};

struct need {
    int gpus;
    int nics;
    bool large;
    bool same_root;
};

struct puzzle {
    char roots[GPUS_MAX + 1];
    char groups[GPUS_MAX + 1];
    char large[GPUS_MAX + 1];
    char taken[GPUS_MAX + 1];
    char nics[NICS_MAX + 1];
    int gpu_count;
    int nic_count;
    struct need needs[PODS_MAX];
    int pods;
    const char *required; /* A level, or NULL. */
};

/* The pod that has each GPU, and then each NIC. */
struct assignment {
    int owners[GPUS_MAX + NICS_MAX];
};

static char roll_letter(struct dice *dice, const char *letters)
{
    return letters[dice_roll(dice, 0, (int)strlen(letters) - 1)];
}

static struct puzzle roll_puzzle(struct dice *dice)
{
    static const char *const levels[8] = {"nvlink", "pcie"};
    struct puzzle puzzle = {0};

    puzzle.gpu_count = dice_roll(dice, 4, GPUS_MAX);
    puzzle.nic_count = dice_roll(dice, 1, NICS_MAX);
    puzzle.pods = dice_roll(dice, 1, PODS_MAX);
    puzzle.required = levels[dice_roll(dice, 0, 7)];
    for (int i = 0; i < puzzle.gpu_count; i++) {
        puzzle.roots[i] = roll_letter(dice, "111223-");
        puzzle.groups[i] = roll_letter(dice, "aaabbc-");
        puzzle.large[i] = roll_letter(dice, "L-");
        puzzle.taken[i] = roll_letter(dice, "x-----");
    }
    for (int i = 0; i < puzzle.nic_count; i++)
        puzzle.nics[i] = roll_letter(dice, "1123-");
    for (int i = 0; i < puzzle.pods; i++) {
        struct need *need = &puzzle.needs[i];

        need->gpus = dice_roll(dice, 1, PODS_MAX + 1 - puzzle.pods / 2 * 2);
        need->nics = dice_roll(dice, 0, 3) % 3;
        need->large = dice_roll(dice, 0, 4) == 0;
        need->same_root = dice_roll(dice, 0, 5) == 0;
        if (i > 0 && dice_roll(dice, 0, 1))
            *need = need[-1];
    }
    return puzzle;
}

static struct puzzle vary(struct dice *dice, struct puzzle puzzle)
{
    struct puzzle other = roll_puzzle(dice);
    int gpu = dice_roll(dice, 0, 3);
    int pod = dice_roll(dice, 0, puzzle.pods - 1);

    switch (dice_roll(dice, 0, 6)) {
    case 0:
        puzzle.roots[gpu] = other.roots[gpu];
        break;
    case 1:
        puzzle.groups[gpu] = other.groups[gpu];
        break;
    case 2:
        puzzle.large[gpu] = puzzle.large[gpu] == 'L' ? '-' : 'L';
        break;
    case 3:
        puzzle.taken[gpu] = puzzle.taken[gpu] == 'x' ? '-' : 'x';
        break;
    case 4:
        puzzle.nics[0] = other.nics[0];
        break;
    case 5:
        puzzle.required = other.required;
        break;
    default:
        puzzle.needs[pod] = other.needs[0];
    }
    return puzzle;
}

static bool is_of(const struct assignment *assignment, int device, int pod)
{
    return pod == EVERYBODY ? assignment->owners[device] != NOBODY
                            : assignment->owners[device] == pod;
}

/* Counts the domains of a pod's GPUs, or with `spare` the free GPUs in those domains. */
static int span(const struct puzzle *puzzle, const struct assignment *assignment,
                const char *domains, int pod, bool spare)
{
    int total = 0;

    for (int i = 0; i < puzzle->gpu_count; i++) {
        bool is_first = is_of(assignment, i, pod);
        int free_gpus = 0;

        for (int j = 0; j < puzzle->gpu_count; j++) {
            bool is_mate = j == i || (domains[i] != '-' && domains[j] == domains[i]);

            is_first &= !(is_mate && j < i && is_of(assignment, j, pod));
            free_gpus += is_mate && puzzle->taken[j] != 'x';
        }
        total += is_first * (spare ? free_gpus : 1);
    }
    return total;
}

static int count_astray(const struct puzzle *puzzle, const struct assignment *assignment)
{
    int total = 0;

    for (int nic = 0; nic < puzzle->nic_count; nic++) {
        int owner = assignment->owners[puzzle->gpu_count + nic];
        bool is_near = owner == NOBODY;

        for (int gpu = 0; gpu < puzzle->gpu_count; gpu++) {
            is_near |= assignment->owners[gpu] == owner && puzzle->nics[nic] != '-' &&
                       puzzle->nics[nic] == puzzle->roots[gpu];
        }
        total += !is_near;
    }
    return total;
}

static int count_crowded(const struct puzzle *puzzle, const struct assignment *assignment)
{
    const int *owners = assignment->owners + puzzle->gpu_count;
    int total = 0;

    for (int i = 0; i < puzzle->nic_count; i++) {
        for (int j = 0; j < i; j++) {
            total += owners[i] != NOBODY && owners[i] == owners[j] && puzzle->nics[i] != '-' &&
                     puzzle->nics[i] == puzzle->nics[j];
        }
    }
    return total;
}

static bool meets_need(const struct puzzle *puzzle, const struct assignment *assignment, int pod)
{
    struct need left = puzzle->needs[pod];
    int first_root = 0;

    for (int i = 0; i < puzzle->gpu_count + puzzle->nic_count; i++) {
        bool is_gpu = i < puzzle->gpu_count;
        int root = (unsigned char)(is_gpu ? puzzle->roots[i] : puzzle->nics[i - puzzle->gpu_count]);

        if (assignment->owners[i] != pod)
            continue;
        first_root = first_root ? first_root : root;
        if (left.same_root && (root == '-' || root != first_root))
            return false;
        if (is_gpu && (puzzle->taken[i] == 'x' || (left.large && puzzle->large[i] != 'L')))
            return false;
        left.gpus -= is_gpu;
        left.nics -= !is_gpu;
    }
    return left.gpus == 0 && left.nics == 0;
}

/* Returns the terms that docs/devices.md lists as decimal digits, or INT64_MAX if it breaks
 * a rule. */
static int64_t score(const struct puzzle *puzzle, const struct assignment *assignment)
{
    int terms[8] = {0};
    int64_t digits = 0;

    for (int pod = 0; pod < puzzle->pods; pod++) {
        if (!meets_need(puzzle, assignment, pod))
            return INT64_MAX;
    }
    for (int pod = 0; pod < puzzle->pods; pod++) {
        terms[1] += span(puzzle, assignment, puzzle->groups, pod, false);
        terms[3] += span(puzzle, assignment, puzzle->roots, pod, false);
    }
    terms[0] = span(puzzle, assignment, puzzle->groups, EVERYBODY, false);
    terms[2] = span(puzzle, assignment, puzzle->roots, EVERYBODY, false);
    terms[4] = count_astray(puzzle, assignment);
    terms[5] = count_crowded(puzzle, assignment);
    terms[6] = span(puzzle, assignment, puzzle->groups, EVERYBODY, true);
    terms[7] = span(puzzle, assignment, puzzle->roots, EVERYBODY, true);
    if (puzzle->required && terms[*puzzle->required == 'n' ? 0 : 2] > 1)
        return INT64_MAX;
    for (int i = 0; i < 8; i++)
        digits = digits * 10 + terms[i];
    return digits;
}

/* `left` is what each pod still lacks, and `lack` the sum of that. */
static int64_t best_score(const struct puzzle *puzzle, struct assignment *assignment, int device,
                          struct need *left, int lack)
{
    int count = puzzle->gpu_count + puzzle->nic_count;

    for (int pod = 0; device == puzzle->gpu_count && pod < puzzle->pods; pod++) {
        if (left[pod].gpus > 0)
            return INT64_MAX;
    }
    if (lack == 0 || lack > count - device)
        return lack ? INT64_MAX : score(puzzle, assignment);

    int64_t best = best_score(puzzle, assignment, device + 1, left, lack);

    for (int pod = 0; pod < puzzle->pods; pod++) {
        int *wanted = device < puzzle->gpu_count ? &left[pod].gpus : &left[pod].nics;

        if (*wanted == 0)
            continue;
        --*wanted;
        assignment->owners[device] = pod;

        int64_t found = best_score(puzzle, assignment, device + 1, left, lack - 1);

        best = found < best ? found : best;
        assignment->owners[device] = NOBODY;
        ++*wanted;
    }
    return best;
}

static struct assignment nothing_assigned(void)
{
    struct assignment assignment;

    for (int i = 0; i < GPUS_MAX + NICS_MAX; i++)
        assignment.owners[i] = NOBODY;
    return assignment;
}

static int64_t solve_by_force(const struct puzzle *puzzle)
{
    struct assignment assignment = nothing_assigned();
    struct puzzle copy = *puzzle;
    int lack = 0;

    for (int pod = 0; pod < puzzle->pods; pod++)
        lack += puzzle->needs[pod].gpus + puzzle->needs[pod].nics;
    return best_score(puzzle, &assignment, 0, copy.needs, lack);
}

static const char *write_devices(struct arena *arena, const struct need *need)
{
    const char *nics =
        arena_printf(arena, "{name: n, exactly: {deviceClassName: nic, count: %d}}, ", need->nics);

    return arena_printf(arena,
                        "requests: [%s{name: g, exactly: {deviceClassName: gpu, count: %d, %s}}], "
                        "constraints: [%s]",
                        need->nics ? nics : "", need->gpus, need->large ? LARGE : "",
                        need->same_root ? "{matchAttribute: resource.kubernetes.io/pcieRoot}" : "");
}

/* The node and the gang are both called `name`. */
static const char *write_puzzle(struct arena *arena, const struct puzzle *puzzle, const char *name)
{
    struct buffer yaml = {0};
    struct claimant claimant = {.pods = 1, .gang = name, .minimum = puzzle->pods};

    machine_write(&yaml, (struct machine){name, puzzle->roots, puzzle->groups, puzzle->large,
                                          puzzle->taken, .nics = puzzle->nics});
    claimant.annotations =
        arena_printf(arena, "muster.dev/pin: node=%s, muster.dev/topology-required: %s", name,
                     puzzle->required ? puzzle->required : "node");
    for (int pod = 0; pod < puzzle->pods; pod++) {
        claimant.name = arena_printf(arena, "%c-%s", 'a' + pod, name);
        claimant.devices = write_devices(arena, &puzzle->needs[pod]);
        claimant_write(&yaml, claimant);
    }
    return buffer_finish(&yaml, arena);
}

static void note_devices(const struct puzzle *puzzle, const struct pod *pod,
                         struct assignment *assignment)
{
    struct list ids = {0};

    if (pod->hold)
        hold_list_devices(pod->hold, &ids);
    for (size_t i = 0; i < ids.count; i++) {
        const char *name = device_name_in(ids.items[i]);
        int device = name[strlen("gpu-")] - '0' + (*name == 'n' ? puzzle->gpu_count : 0);

        assert_int_equal(assignment->owners[device], NOBODY);
        assignment->owners[device] = *pod->facts.name - 'a';
    }
    list_free(&ids);
}

/* Returns whether the puzzle has a solution. */
static bool check_puzzle(struct stock *stock, const struct puzzle *puzzle, const char *name)
{
    const struct gang *gang = stock_gang(stock, name);
    struct assignment assignment = nothing_assigned();
    int64_t best = solve_by_force(puzzle);

    for (size_t i = 0; i < gang->pods.count; i++)
        note_devices(puzzle, gang->pods.items[i], &assignment);
    if (score(puzzle, &assignment) != best) {
        fail_msg("got %lld, want %lld, for%s", (long long)score(puzzle, &assignment),
                 (long long)best, write_puzzle(stock->arena, puzzle, name));
    }
    assert_int_equal(engine_state(gang) == GANG_PREPARING, best != INT64_MAX);
    return best != INT64_MAX;
}

/* Returns how many of its puzzles have a solution. */
static int check_family(int seed)
{
    struct dice dice = {(uint64_t)seed};
    struct stock stock = stock_open(STORE_PLAN);
    struct settings settings = settings_default();
    struct puzzle puzzles[FAMILY_SIZE];
    const char *names[FAMILY_SIZE];
    int solvable = 0;

    assert_string_equal(stock_load(&stock, DEVICE_CLASSES), "");
    for (int i = 0; i < FAMILY_SIZE; i++) {
        puzzles[i] = i ? vary(&dice, puzzles[i - 1]) : roll_puzzle(&dice);
        names[i] = arena_printf(stock.arena, "seed%d-%d", seed, i);
        assert_string_equal(stock_load(&stock, write_puzzle(stock.arena, &puzzles[i], names[i])),
                            "");
    }

    struct engine *engine = engine_create(stock.cluster, &settings, true);
    const struct plan *plan = engine_round(engine, STOCK_NOW);

    for (size_t i = 0; i < plan->action_count; i++)
        assert_int_not_equal(plan->actions[i].kind, ACTION_REJECTED);
    for (int i = 0; i < FAMILY_SIZE; i++)
        solvable += check_puzzle(&stock, &puzzles[i], names[i]);
    engine_destroy(engine);
    stock_close(&stock);
    return solvable;
}

static void test_the_choice_is_the_best(void **state)
{
    int solvable = 0;

    (void)state;
    for (int seed = 0; seed < FAMILIES; seed++)
        solvable += check_family(seed);
    assert_in_range(solvable, PUZZLES / 4, 3 * PUZZLES / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_the_choice_is_the_best)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
