/* Runs seeds one after another until the time is up or one fails; or tells the story of one. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "simulation/simulation.h"

/* What a failed assertion, a crash or an endless loop leaves as the last line. */
static char last_words[64];

static void on_fatal_signal(int number)
{
    ssize_t written = write(STDERR_FILENO, last_words, strlen(last_words));

    (void)written;
    _exit(128 + number);
}

static bool run_seed(uint64_t seed, FILE *trace, uint64_t *tallies)
{
    struct verdict verdict;

    (void)snprintf(last_words, sizeof(last_words), "seed %" PRIu64 " crashed or hung\n", seed);
    alarm(60);
    verdict = simulation_run(seed, trace);
    for (enum tally tally = 0; tally < TALLY_COUNT; tally++)
        tallies[tally] += verdict.tallies[tally];
    if (verdict.failed)
        printf("seed %" PRIu64 " failed: %s\n", seed, verdict.failure.message);
    return !verdict.failed;
}

static int soak(uint64_t first, uint64_t seconds)
{
    uint64_t tallies[TALLY_COUNT] = {0};
    time_t end = time(NULL) + (time_t)seconds;
    uint64_t seed = first;

    for (; time(NULL) < end; seed++) {
        if (!run_seed(seed, NULL, tallies)) {
            printf("after %" PRIu64 " seeds; see `make trace SEED=%" PRIu64 "`\n", seed - first + 1,
                   seed);
            return EXIT_FAILURE;
        }
    }
    printf("%" PRIu64 " seeds passed, from %" PRIu64 " on, with\n", seed - first, first);
    for (enum tally tally = 0; tally < TALLY_COUNT; tally++)
        printf("%12" PRIu64 " %s\n", tallies[tally], tally_name(tally));
    return EXIT_SUCCESS;
}

static bool parse_number(const char *text, uint64_t *number)
{
    *number = strtoull(text, NULL, 10);
    return *text && !text[strspn(text, "0123456789")];
}

int main(int argc, char **argv)
{
    uint64_t tallies[TALLY_COUNT] = {0};
    uint64_t seed;
    uint64_t seconds;

    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    (void)signal(SIGABRT, on_fatal_signal);
    (void)signal(SIGSEGV, on_fatal_signal);
    (void)signal(SIGALRM, on_fatal_signal);
    if (argc == 2 && parse_number(argv[1], &seed))
        return run_seed(seed, stdout, tallies) ? EXIT_SUCCESS : EXIT_FAILURE;
    if (argc == 3 && parse_number(argv[1], &seed) && parse_number(argv[2], &seconds))
        return soak(seed, seconds);
    (void)fputs("usage: soak SEED            tells the story of one seed\n"
                "       soak SEED SECONDS    runs seeds from SEED on\n",
                stderr);
    return 2;
}
