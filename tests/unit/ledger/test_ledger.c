/* Lines written by the writer, read back by the summary. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/json_scan.h"
#include "ledger/ledger.h"
#include "ledger/summary.h"
#include "tests/support/run.h"

static struct world *world;
static struct config config;
static struct summary summary;
static struct error error;

static void set_up(void)
{
    world = world_new(VARIANT_PLAIN);
    config = (struct config){
        .log_file = (char *)world_path(world, "ledger"), .tool = "run", .line = "make", .workspace = "/w"
    };
}

static void tear_down(void)
{
    summary_free(&summary);
}

TestSuite(ledger, .init = set_up, .fini = tear_down);

static struct ledger *start(void)
{
    struct ledger *ledger;

    cr_assert_eq(ledger_open(&config, &ledger, &error), 0, "%s", error.text);
    return ledger;
}

static void finish(struct ledger *ledger)
{
    cr_assert_eq(ledger_finish(ledger, 0, 0), 0);
    ledger_free(ledger);
}

/* A denial if it has a rule. */
struct entry { /* NOLINT(clang-analyzer-optin.performance.Padding): in the order that rows read best. */
    enum action_kind kind;
    const char *verb, *target, *rule;
    enum remedy remedy;
};

static int record(struct ledger *ledger, struct entry entry)
{
    bool critical = entry.rule && str_starts(entry.rule, "critical:");
    struct verdict verdict = { entry.rule ? DECISION_DENY : DECISION_ALLOW, entry.kind,
                               .risk = critical ? RISK_CRITICAL : RISK_LOW };
    AUTO(explanation_free) struct explanation explanation = { .verb = entry.verb };

    buf_add_str(&explanation.rule, entry.rule ? entry.rule : "mode:default");
    buf_add_str(&explanation.target, entry.target);
    buf_add_str(&explanation.reason, "why");
    if (entry.remedy)
        fix_add(&explanation.fix, entry.remedy, entry.kind, entry.target);
    return ledger_decision(
        ledger, &(struct ledger_decision){ .tool = "run", .verdict = &verdict, .explanation = &explanation });
}

#define RECORD(ledger, ...) cr_assert_eq(record(ledger, (struct entry){ __VA_ARGS__ }), 0)
#define OUT_OF_BOUNDS(path) ACTION_READ_FILE, "read", path, "sandbox:out-of-bounds", REMEDY_ALLOW_READ

static int summarise(void)
{
    AUTO_CLOSE int fd = open(config.log_file, O_RDONLY | O_CLOEXEC);

    summary_free(&summary);
    return summary_read(fd, "ledger", &summary, &error);
}

static const char *screen(size_t columns, size_t lines)
{
    struct buf out = { 0 };

    cr_assert_eq(summarise(), 0, "%s", error.text);
    summary_print_screen(&summary, (struct screen_shape){ columns, lines, false }, &out);
    return test_keep(buf_take(&out));
}

static void *write_many(void *ledger)
{
    for (int i = 0; i < 2000; i++)
        if (record(ledger, (struct entry){ ACTION_READ_FILE, "read", "a", NULL, REMEDY_NONE }) < 0)
            return ledger;
    return NULL;
}

Test(ledger, threads_and_runs_share_a_private_file_without_a_gap)
{
    struct ledger *runs[] = { start(), start() };
    pthread_t threads[4];
    struct stat st;

    for (size_t i = 0; i < ARRAY_LEN(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, write_many, runs[i % 2]), 0);
    for (size_t i = 0; i < ARRAY_LEN(threads); i++) {
        void *failed;

        cr_assert(pthread_join(threads[i], &failed) == 0 && !failed);
    }
    finish(runs[0]);
    cr_assert_eq(ledger_finish(runs[1], 3, 0), 0);
    cr_expect_lt(ledger_tool_finished(runs[1], "late", false, 0), 0);
    ledger_free(runs[1]);
    cr_expect(strstr(screen(80, 24), "2 runs, 1 failed"));
    cr_expect(summary.reads == 8000 && summary.events == 8004 && !summary.missing_lines && !summary.damaged_lines);
    cr_expect(stat(config.log_file, &st) == 0 && (st.st_mode & 0777) == 0600);
}

Test(ledger, strings_are_redacted_then_capped)
{
    AUTO_BUF struct buf reason = { 0 };
    struct json line;

    for (int i = 0; i < 4080; i++)
        buf_add_str(&reason, "é");
    buf_add_str(&reason, " plain-looking-key and more text");
    config.reason = reason.data;
    config.line = "TOKEN=hunter2 make";
    strlist_add(&config.judge.keys, "plain-looking-key");
    finish(start());

    const char *text = world_read(world, "ledger");
    cr_assert_eq(json_validate(text, strcspn(text, "\n"), JSON_STRICT, &line, NULL), 0);
    AUTO_FREE char *kept = json_string_dup(json_member(json_member(line, "payload"), "reason"));
    cr_expect_str_eq(kept + 4080 * strlen("é"), " [redacted] and…");
    cr_expect(!strstr(text, "hunter2") && strstr(text, "TOKEN=[redacted] make"));
}

Test(ledger, a_line_that_does_not_fit_fails_it_and_all_after)
{
    struct ledger *ledger = start();
    struct rlimit limit, small;

    signal(SIGXFSZ, SIG_IGN);
    cr_assert_eq(getrlimit(RLIMIT_FSIZE, &limit), 0);
    small = (struct rlimit){ strlen(world_read(world, "ledger")) + 20, limit.rlim_max };
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &small), 0);
    int result = ledger_tool_finished(ledger, "a", false, 1);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);
    cr_expect_eq(result, -EFBIG);
    cr_expect_eq(ledger_finish(ledger, 0, 0), -EFBIG);
    ledger_free(ledger);

    finish(start());
    cr_expect(strstr(screen(80, 24), "cut short"));
    cr_expect(summary.run_count == 2 && summary.cut_lines == 1 && !summary.damaged_lines);
}

Test(ledger, another_file_is_never_written_to)
{
    struct ledger *ledger;

    world_write(world, "ledger", "my notes\n");
    cr_expect_eq(ledger_open(&config, &ledger, &error), -EEXIST);
    cr_expect_str_eq(world_read(world, "ledger"), "my notes\n");
    cr_expect(summarise() < 0 && strstr(error.text, "not a ledger"));
}

Test(ledger, damage_is_counted)
{
    static const struct {
        const char *filter;
        uint64_t missing, damaged, cut;
    } rows[] = {
        { "cat", 0, 0, 0 },           { "sed '1s/^/\\xef\\xbb\\xbf/; s/$/\\r\\n/'", 0, 0, 0 },
        { "head -c -1", 0, 0, 0 },    { "head -n 3", 0, 0, 0 },
        { "head -c -9", 0, 0, 1 },    { "sed 1d", 1, 0, 0 },
        { "sed 2,3d", 2, 0, 0 },      { "sed 2p", 0, 1, 0 },
        { "sed '2s/}}//'", 1, 1, 0 }, { "{ cat; head -c 3000000 /dev/zero; }", 0, 1, 0 },
    };
    struct ledger *ledger = start();

    for (int i = 0; i < 3; i++)
        RECORD(ledger, OUT_OF_BOUNDS("/a"));
    finish(ledger);
    world_copy(world, "ledger", "whole");
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        run_setup(world, test_keep(xformat("%s <whole >ledger", rows[i].filter)));
        screen(80, 24);
        cr_expect(summary.missing_lines == rows[i].missing && summary.damaged_lines == rows[i].damaged &&
                      summary.cut_lines == rows[i].cut && summary.run_count == 1,
                  "%s", rows[i].filter);
    }
    run_setup(world, "sed 's/\"version\":1/\"version\":2/' whole >ledger");
    cr_expect(summarise() < 0 && strstr(error.text, "newer"));
}

Test(ledger, a_flood_hides_neither_a_critical_denial_nor_a_small_change)
{
    struct ledger *ledger = start();

    for (int i = 0; i < TALLY_MAX_ROWS + 500; i++) {
        AUTO_FREE char *path = xformat("/srv/%d", i), *output = xformat("build/%d.o", i);

        RECORD(ledger, OUT_OF_BOUNDS(path));
        RECORD(ledger, ACTION_WRITE_FILE, "write", output, NULL, REMEDY_NONE);
    }
    RECORD(ledger, ACTION_READ_FILE, "read", "id_rsa", "critical:private-key-read", REMEDY_NONE);
    RECORD(ledger, ACTION_EDIT_FILE, "edit", "src/main.c", NULL, REMEDY_NONE);
    RECORD(ledger, ACTION_DELETE_FILE, "delete", "docs/old.md", NULL, REMEDY_NONE);
    finish(ledger);

    const char *text = screen(79, 22);
    cr_expect(strstr(text, "not shown (see --json)\n  read      id_rsa\n            critical: why\n"), "%s", text);
    cr_expect(strstr(text, "  in        src/  1 change\n") && strstr(text, "  deleted   docs/old.md\n"), "%s", text);
    cr_expect_leq(count_occurrences(text, "\n"), 22, "%s", text);
    cr_expect_eq(summary.denials.unlisted, 500);
}

Test(ledger, changes_show_what_came_of_each_name)
{
    static const char *const steps[][2] = {
        { "write", "new" }, { "edit", "new" },   { "write", "tmp" },   { "move", "tmp" },         { "replace", "old" },
        { "move", "away" }, { "link", "other" }, { "delete", "gone" }, { "write", ".git/index" },
    };
    struct ledger *ledger = start();

    for (size_t i = 0; i < ARRAY_LEN(steps); i++)
        RECORD(ledger, ACTION_EDIT_FILE, steps[i][0], steps[i][1], NULL, REMEDY_NONE);
    finish(ledger);

    const char *text = screen(80, 24);
    cr_expect(
        strstr(text,
               "  in        .git/  1 file\n  created   new\n  edited    old\n  moved     away\n  deleted   gone\n\n"),
        "%s", text);
}

Test(ledger, long_and_wide_names_fit_the_screen)
{
    struct ledger *ledger = start();
    AUTO_BUF struct buf name = { 0 };

    for (int i = 0; i < 500; i++)
        buf_add_str(&name, "界");
    buf_add_str(&name, ".txt");
    RECORD(ledger, ACTION_WRITE_FILE, "write", name.data, NULL, REMEDY_NONE);
    finish(ledger);

    const char *text = screen(60, 24);
    cr_expect(strstr(text, "界...界") && strstr(text, "界.txt\n"), "%s", text);
    cr_expect_leq(count_occurrences(text, "界") * 2 + strlen("  created   ....txt"), 60);
}

Test(ledger, a_suggestion_is_small_and_means_no_more_than_what_was_denied)
{
    static const struct entry entries[] = {
        { OUT_OF_BOUNDS("/a/b/c") },
        { OUT_OF_BOUNDS("/a") },
        { OUT_OF_BOUNDS("/o") },
        { OUT_OF_BOUNDS("/v/${HOME}") },
        { OUT_OF_BOUNDS("/not-utf8-\xff") },
        { OUT_OF_BOUNDS("/x/token=abc") },
        { ACTION_WRITE_FILE, "write", "/o", "sandbox:out-of-bounds", REMEDY_ALLOW_WRITE },
        { ACTION_READ_FILE, "read", "/a/hidden", "sandbox:hidden", REMEDY_ALLOW_READ },
        { ACTION_READ_FILE, "read", "key.pem", "critical:private-key-read", REMEDY_ALLOW_READ },
        { ACTION_DELETE_FILE, "delete", "**", "mode:default", REMEDY_ALLOW_DELETE },
        { ACTION_NETWORK, "connect", "a.example:443", "sandbox:host-list", REMEDY_ALLOW_HOST },
        { ACTION_NETWORK, "look up", "a.example", "sandbox:host-list", REMEDY_ALLOW_HOST },
        { ACTION_NETWORK, "look up", "*.example", "sandbox:host-list", REMEDY_ALLOW_HOST },
        { ACTION_NETWORK, "connect", "b.example:22", "mode:ci", REMEDY_ALLOW_HOST },
        { ACTION_SHELL, "run", "git push", "mode:ci", REMEDY_ALLOW_COMMAND },
        { ACTION_SHELL, "run", "git", "mode:ci", REMEDY_ALLOW_COMMAND },
        { ACTION_SHELL, "run", "a | b.*", "mode:ci", REMEDY_ALLOW_RULE },
    };
    static const char expected[] =
        "{'sandbox':{'read':['/a','/v/$${HOME}','/a/hidden'],'write':['/o'],'hosts':['a.example']},"
        "'policy':{'rules':{'allow':[{'kind':'delete_file','pathPattern':'\\\\*\\\\*'},"
        "{'kind':'network','host':'b.example:22'},{'kind':'shell','commandPrefix':'git'},"
        "{'kind':'shell','commandPattern':'^a\\\\|b\\\\.\\\\*$'}]}}}";
    struct ledger *ledger = start();
    AUTO_BUF struct buf out = { 0 };
    AUTO_BUF struct buf compact = { 0 };

    for (size_t i = 0; i < ARRAY_LEN(entries); i++)
        cr_assert_eq(record(ledger, entries[i]), 0);
    finish(ledger);
    cr_assert_eq(summarise(), 0);
    cr_expect_eq(summary_print_suggestion(&summary, &out), 4);
    for (const char *at = out.data; *at; at++)
        if (!strchr(" \n", *at))
            buf_add_char(&compact, *(*at == '"' ? "'" : at));
    cr_expect(str_eq(compact.data, expected), "%s", out.data);
}
