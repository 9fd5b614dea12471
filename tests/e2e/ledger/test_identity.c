/* What a ledger says is what happened, whichever version wrote it. */
#include "common/map.h"
#include "tests/support/canaries.h"

/* As commit 663c7d0 wrote it, with every type of event. Never write it again with a later version. */
static const char first_format[] =
    "{\"eventId\":1,\"runId\":\"3d686c5e4d29\",\"timestamp\":\"2027-01-02T11:25:57.251Z\","
    "\"type\":\"run_started\",\"payload\":{\"version\":1,\"command\":\"sh -c 'cat a .env /srv/out; echo >b'\","
    "\"tool\":\"run\",\"workspace\":\"/srv/ws\",\"cwd\":\"/srv/ws\",\"mode\":\"default\",\"pid\":21797}}\n"
    "{\"eventId\":2,\"runId\":\"3d686c5e4d29\",\"timestamp\":\"2027-01-02T11:25:57.252Z\","
    "\"type\":\"policy_decision\",\"payload\":{\"kind\":\"policy\",\"decision\":\"allow\",\"action\":\"shell\","
    "\"verb\":\"run\",\"target\":\"sh -c cat a .env /srv/out; echo >b\",\"message\":\"it is the tool itself\","
    "\"rules\":[\"tool:itself\"],\"risk\":\"high\",\"tool\":\"run\",\"pid\":0}}\n"
    "{\"eventId\":3,\"runId\":\"3d686c5e4d29\",\"timestamp\":\"2027-01-02T11:25:57.254Z\","
    "\"type\":\"policy_decision\",\"payload\":{\"kind\":\"policy\",\"decision\":\"allow\",\"action\":\"shell\","
    "\"verb\":\"run\",\"target\":\"cat a .env /srv/out\",\"message\":\"shell is allowed in default mode\","
    "\"rules\":[\"mode:default\"],\"risk\":\"high\",\"tool\":\"run\",\"pid\":21802,\"program\":\"/usr/bin/dash\","
    "\"via\":\"seccomp\"}}\n"
    "{\"eventId\":4,\"runId\":\"3d686c5e4d29\",\"timestamp\":\"2027-01-02T11:25:57.257Z\","
    "\"type\":\"policy_decision\",\"payload\":{\"kind\":\"policy\",\"decision\":\"allow\","
    "\"action\":\"read_file\",\"verb\":\"read\",\"target\":\"a\","
    "\"message\":\"read_file is allowed in default mode\",\"rules\":[\"mode:default\"],\"risk\":\"low\","
    "\"tool\":\"run\",\"pid\":21802,\"program\":\"/usr/bin/cat\",\"via\":\"pipe\"}}\n"
    "{\"eventId\":5,\"runId\":\"3d686c5e4d29\",\"timestamp\":\"2027-01-02T11:25:57.257Z\","
    "\"type\":\"policy_decision\",\"payload\":{\"kind\":\"policy\",\"decision\":\"deny\","
    "\"action\":\"read_file\",\"verb\":\"read\",\"target\":\".env\","
    "\"message\":\"ignored by the built-in list of secrets\",\"rules\":[\"sandbox:hidden\"],\"risk\":\"low\","
    "\"tool\":\"run\",\"pid\":21802,\"program\":\"/usr/bin/cat\",\"via\":\"pipe\",\"remedy\":\"read\","
    "\"remedyValue\":\".env\",\"suggest\":false}}\n"
    "{\"eventId\":6,\"runId\":\"3d686c5e4d29\",\"timestamp\":\"2027-01-02T11:25:57.257Z\","
    "\"type\":\"policy_decision\",\"payload\":{\"kind\":\"policy\",\"decision\":\"ask\",\"action\":\"read_file\","
    "\"verb\":\"read\",\"target\":\"/srv/out\",\"message\":\"out of bounds\","
    "\"rules\":[\"sandbox:out-of-bounds\"],\"risk\":\"low\",\"tool\":\"run\","
    "\"pid\":21802,\"program\":\"/usr/bin/cat\",\"via\":\"seccomp\",\"remedy\":\"read\","
    "\"remedyValue\":\"/srv/out\",\"suggest\":true}}\n"
    "{\"eventId\":7,\"runId\":\"3d686c5e4d29\",\"timestamp\":\"2027-01-02T11:25:57.260Z\","
    "\"type\":\"gate_finished\",\"payload\":{\"tool\":\"run\",\"question\":\"read /srv/out\","
    "\"allowed\":true,\"by\":\"approver\",\"answer\":\"allow\",\"reason\":\"approver allowed the tool call\"}}\n"
    "{\"eventId\":8,\"runId\":\"3d686c5e4d29\",\"timestamp\":\"2027-01-02T11:25:57.260Z\","
    "\"type\":\"policy_decision\",\"payload\":{\"kind\":\"policy\",\"decision\":\"allow\","
    "\"action\":\"read_file\",\"verb\":\"read\",\"target\":\"/srv/out\",\"message\":\"out of bounds\","
    "\"rules\":[\"sandbox:out-of-bounds\"],\"risk\":\"low\",\"tool\":\"run\","
    "\"pid\":21802,\"program\":\"/usr/bin/cat\",\"via\":\"seccomp\"}}\n"
    "{\"eventId\":9,\"runId\":\"3d686c5e4d29\",\"timestamp\":\"2027-01-02T11:25:57.262Z\","
    "\"type\":\"policy_decision\",\"payload\":{\"kind\":\"policy\",\"decision\":\"allow\","
    "\"action\":\"write_file\",\"verb\":\"write\",\"target\":\"b\","
    "\"message\":\"write_file is allowed in default mode\",\"rules\":[\"mode:default\"],\"risk\":\"medium\","
    "\"tool\":\"run\",\"pid\":21800,\"program\":\"/usr/bin/dash\",\"via\":\"pipe\"}}\n"
    "{\"eventId\":10,\"runId\":\"3d686c5e4d29\",\"timestamp\":\"2027-01-02T11:25:57.262Z\","
    "\"type\":\"tool_call_finished\",\"payload\":{\"tool\":\"run\",\"failed\":false,\"durationMs\":12}}\n"
    "{\"eventId\":11,\"runId\":\"3d686c5e4d29\",\"timestamp\":\"2027-01-02T11:25:57.262Z\","
    "\"type\":\"run_finished\",\"payload\":{\"exitCode\":0,\"durationMs\":11}}\n";

Test(identity, a_ledger_in_the_first_format_opens_whole)
{
    static const char *const parts[] = {
        "exit 0 after 11 ms", "in /srv/ws",  "allow with --allow-read .env", "read /srv/out",
        "approver",           "created   b", "cat a .env /srv/out",          "5 allowed (2 reads), 1 denied",
    };
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run = RUN(world, .options = ARGS("trace", "-"), .input = first_format);

    expect_clean(run, NULL);
    for (size_t i = 0; i < ARRAY_LEN(parts); i++)
        expect_out_has(run, parts[i]);
    expect_clean(RUN(world, .native = true, .input = first_format,
                     .shell = "@pegg-run@ trace --json - | python3 -c 'import json, sys\n"
                              "counts = json.load(sys.stdin)[\"counts\"]\n"
                              "print(*(counts[key] for key in (\"runs\", \"events\", \"asked\", \"damagedLines\")))'"),
                 "1 11 1 0\n");
}

static const char *start_line(const char *quoted_id, const char *command)
{
    return TEXT("{\"eventId\":1,\"runId\":%s,\"timestamp\":\"2027-01-02T11:25:57.251Z\",\"type\":\"run_started\","
                "\"payload\":{\"version\":1,\"command\":\"%s\"}}\n",
                quoted_id, command);
}

Test(identity, runs_whose_ids_have_one_hash_stay_apart)
{
    static const char one[] = "\"aaaaaaabbbbbbbb\"", other[] = "\"0063307LIlyfTYY\"";
    struct run *run = RUN(world_new(VARIANT_PLAIN), .options = ARGS("trace", "--json", "-"),
                          .input = TEXT("%s%s", start_line(one, "first"), start_line(other, "second")));

    cr_assert_eq(hash_bytes(one, strlen(one)), hash_bytes(other, strlen(other)));
    expect_status(run, 0);
    expect_out_has(run, "first");
    expect_out_has(run, "second");
}

Test(identity, a_search_is_said_to_read_exactly_the_files_that_it_opens)
{
    FOR_EACH_WORLD(world) {
        run_setup(world, "for f in a b private y z; do mkdir -p d; echo x >$f.txt; echo x >d/$f.txt; done");
        struct run *run = RUN(world, .options = ARGS("--log-file", "@out@/log"),
                              .argv = ARGS("grep", "-r", "--exclude=private.txt", "x", "."));
        const char *log = world_read(world, "@out@/log");

        expect_that(run, count_occurrences(run->out, ":x\n") == 8, "eight matches");
        cr_expect_eq(count_occurrences(log, "\"verb\":\"read\""), 8, "%s", log);
        cr_expect_eq(count_occurrences(log, "private.txt\",\"message"), 0, "%s", log);
    }
}

Test(identity, a_forged_read_ahead_gets_no_file_past_the_ledger)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *const *argv = ARGS("@fixtures@/probe-static", "pipe; pipe-read-ahead cwd rdonly . file");

    world_write(world, "file", "content");
    expect_out_has(RUN(world, .argv = argv), "content");
    expect_out_lacks(RUN(world, .options = ARGS("--log"), .argv = argv), "content");
}
