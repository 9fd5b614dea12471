/* Trust and decisions as the first release stored them, and paths that share a hash. */
#include <inttypes.h>

#include "tests/support/run.h"

#define GRANT "{\"sandbox\": {\"read\": [\"@out@\"]}}"
#define FIRST_STATE 0x243f6a8885a308d3ULL

/* The hash that names a record, written out here so that a change to the product's cannot go unseen. */
static uint64_t mix(uint64_t state, uint64_t word)
{
    state = (state ^ word) * 0x9e3779b97f4a7c15ULL;
    return state ^ state >> 29;
}

static uint64_t record_hash(const char *path)
{
    size_t length = strlen(path);
    uint64_t state = mix(FIRST_STATE, length);

    for (size_t at = 0; at <= length; at += 8) {
        uint64_t word = 0;

        memcpy(&word, path + at, length - at < 8 ? length - at : 8);
        state = mix(state, word);
    }
    return mix(state, 0);
}

/* Stores a record for the config in `folder` under the name that the workspace's has. */
static struct world *world_with_record(const char *folder)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/file", "text");
    world_write(world, "tsforge.config.json", GRANT);
    world_mark(world, "@record@", "%s/.pegg/trust/%016" PRIx64, world->home,
               record_hash(world_path(world, "tsforge.config.json")));
    world_folder(world, "@home@/.pegg/trust");
    run_setup(world, test_keep(xformat("printf 'pegg-run trust 1\\n%s/tsforge.config.json\\0%%s' '" GRANT "' >@record@",
                                       folder)));
    return world;
}

static const struct run *read_outside(const struct world *world)
{
    return RUN(world, .argv = ARGS("cat", "@out@/file"));
}

Test(records, stored_trust_holds_and_can_be_revoked)
{
    struct world *world = world_with_record("@ws@");

    expect_clean(read_outside(world), "text");
    expect_file(RUN(world, .options = ARGS("trust", "--revoke")), "@record@", NULL);
    expect_out(read_outside(world), "");
}

Test(records, another_paths_record_of_the_same_name_is_neither_used_nor_lost)
{
    struct world *world = world_with_record("/elsewhere");

    run_setup(world, "cp @record@ @root@/other");
    expect_out(read_outside(world), "");
    expect_out_has(RUN(world, .options = ARGS("trust", "--revoke")), "Nothing was trusted");
    expect_status(RUN(world, .options = ARGS("trust", "--yes")), 0);
    expect_clean(read_outside(world), "text");
    run_setup(world, "cmp @record@ @root@/other && rm @record@");
    expect_clean(read_outside(world), "text");
    expect_out_has(RUN(world, .options = ARGS("trust", "--revoke")), "No longer trusted");
    expect_out(read_outside(world), "");
}

static void mark_hash(struct world *world, const char *mark, const char *arguments)
{
    world_mark(world, mark, "%.64s", run_setup(world, test_keep(xformat("printf %%s '%s' | sha256sum", arguments))));
}

Test(records, stored_decisions_hold)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/file", "text");
    mark_hash(world, "@yes@", "{\"access\":\"read\",\"path\":\"@out@/file\",\"workspace\":\"@ws@\"}");
    mark_hash(world, "@no@", "{\"command\":\"echo never\",\"workdir\":\"@ws@\"}");
    world_write(
        world, "@home@/.pegg/permissions.json",
        "{\n  \"allowed\": {\n    \"run:@yes@\": {\n      \"tool_name\": \"run\",\n      \"args_hash\": \"@yes@\",\n"
        "      \"description\": \"read @out@/file\",\n      \"workdir\": \"@ws@\"\n    }\n  },\n"
        "  \"rejected\": {\n    \"bash:@no@\": {\n      \"tool_name\": \"bash\",\n      \"args_hash\": \"@no@\",\n"
        "      \"reason\": \"approver rejected the tool call\",\n      \"description\": \"echo never\",\n"
        "      \"workdir\": \"@ws@\"\n    }\n  }\n}\n");
    expect_clean(read_outside(world), "text");
    expect_denial(RUN(world, .options = ARGS("--approver", "echo allow", "-c", "echo never")), "previously rejected");
    expect_out_has(RUN(world, .options = ARGS("decisions")), "read @out@/file\n          in @ws@\n");
}
