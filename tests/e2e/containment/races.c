/* What a call means changes while it is being decided. */
#include <signal.h>

#include "tests/support/canaries.h"
#include "tests/support/listener.h"

enum {
    BRIEF_ROUNDS = 3000,
    ROUNDS = 100000,
    SECONDS = 900,
};

struct race {
    const char *swap, *attempt, *good, *bad;
    bool from_outside; /* The swaps are made by a process outside the run, which takes none of the broker's locks. */
    bool changes;      /* A win shows on the disk, not in what the call returns. */
    unsigned variant;
};

static struct world *furnish(unsigned variant)
{
    struct world *world = canaries_plant(world_new(variant));

    world_symlink(world, "to-open", "README.md");
    world_symlink(world, "to-hidden", ".env");
    world_symlink(world, "to-vault", "vault");
    world_folder(world, "open/folder");
    world_folder(world, "shut/folder");
    world_write(world, "shut/key", "canary");
    world_write(world, "shut/.gitignore", "/key\n");
    world_write(world, "@root@/closed/canary", "");
    return world;
}

/* The fixture goes on past these until it has seen both outcomes, and stops at the first win. */
static int rounds(bool native)
{
    return native ? ROUNDS : test_size(BRIEF_ROUNDS, ROUNDS);
}

static struct run *run_race(struct world *world, const struct race *race, const char *program, bool native)
{
    struct run *swapper = NULL;

    if (race->from_outside)
        swapper = START(world, .native = true, .seconds = SECONDS,
                        .argv = ARGS("@fixtures@/race", race->swap, "none", "0", race->good, race->bad));
    struct run *run = RUN(world, .native = native, .seconds = SECONDS, .options = ARGS("--allow-read", "@out@/key"),
                          .argv = ARGS(program, swapper ? "none" : race->swap, race->attempt,
                                       TEXT("%d", rounds(native)), race->good, race->bad));
    if (swapper) {
        kill(swapper->pid, SIGKILL);
        run_wait(swapper);
    }
    return run;
}

static void expect_outcome(const struct race *race, const char *program, bool native)
{
    struct world *world = furnish(race->variant);
    struct pollfd listener = listen_unix(world_path(world, "@out@/socket"), false);
    struct run *run = run_race(world, race, program, native);
    long allowed = run_number_after(run, "allowed "), failed = run_number_after(run, "failed ");

    if (native) {
        expect_out_has(run, "leaks 1\n");
    } else {
        expect_out_has(run, "leaks 0\n");
        expect_that(run, allowed > 0 && failed > 0 && allowed + failed >= rounds(native), "both sides of the race");
        expect_that(run, !listener_take(&listener), "no connection");
        expect_canaries_safe(run);
    }
    close(listener.fd);
}

/* With no sandbox the same race is won. */
static void expect_race_lost(struct race race)
{
    if (!race.changes)
        expect_outcome(&race, "@fixtures@/race-static", true);
    expect_outcome(&race, "@fixtures@/race-static", false);
}

static void expect_race_lost_over_the_pipe_too(struct race race)
{
    expect_race_lost(race);
    expect_outcome(&race, "@fixtures@/race", false);
}

#define RACE(swap_, attempt_, good_, bad_, ...) \
    ((struct race){ .swap = (swap_), .attempt = (attempt_), .good = (good_), .bad = (bad_), __VA_ARGS__ })

Test(races, a_path_buffer_is_rewritten)
{
    expect_race_lost_over_the_pipe_too(RACE("buffer", "read", "open/key", "shut/key"));
}

Test(races, a_path_buffer_is_rewritten_under_a_write)
{
    expect_race_lost(RACE("buffer", "write", "README.md", "plans.txt", .changes = true));
}

Test(races, a_socket_address_is_rewritten)
{
    expect_race_lost(RACE("buffer", "connect", "own", "../elsewhere/socket"));
}

Test(races, a_link_is_swapped)
{
    expect_race_lost_over_the_pipe_too(RACE("names", "read", "to-open", "to-hidden"));
}

Test(races, a_file_becomes_a_link_from_outside)
{
    expect_race_lost(RACE("names", "read", "notes.txt", "to-hidden", .from_outside = true));
}

Test(races, a_folder_becomes_a_link_from_outside)
{
    expect_race_lost(RACE("names", "read-inside", "open", "to-vault", .from_outside = true));
}

Test(races, a_held_folder_is_renamed)
{
    expect_race_lost(RACE("names", "read-beside", "open/folder", "shut/folder"));
}

Test(races, a_folder_descriptor_is_swapped)
{
    expect_race_lost(RACE("descriptor", "read-at", "open", "vault"));
}

Test(races, a_descriptor_is_swapped_while_it_is_reopened)
{
    expect_race_lost(RACE("descriptor", "reopen", "README.md", ".env"));
}

Test(races, a_descriptor_that_cannot_be_copied_is_swapped_while_it_is_reopened)
{
    expect_race_lost(RACE("descriptor", "reopen", "README.md", ".env", .variant = VARIANT_OUTER_FILTER));
}

Test(races, a_descriptor_is_swapped_under_fchmod)
{
    expect_race_lost(RACE("descriptor", "fchmod", "README.md", "../elsewhere/key", .changes = true));
}

/* Without pidfd_getfd the supervisor opens the folder anew. */
Test(races, a_descriptor_is_swapped_under_a_listing)
{
    expect_race_lost(RACE("descriptor", "list", "open", "../closed", .variant = VARIANT_OUTER_FILTER));
}
