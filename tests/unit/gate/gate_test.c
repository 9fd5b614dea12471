/* The gate with a scripted person in place of the terminal's prompt. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/path.h"
#include "gate/gate.h"
#include "terminal/prompt.h"
#include "tests/support/scratch.h"
#include "tests/support/world.h"

#define ASKERS 10

static struct {
    enum prompt_answer answer;
    bool widens;
    void (*meanwhile)(const struct prompt *prompt);
    atomic_int asked, on_screen, overlaps;
} person;

static struct config config;
static struct gate *gate;

bool prompt_available(struct terminal *terminal)
{
    (void)terminal;
    return true;
}

enum prompt_answer prompt_ask(struct terminal *terminal, const struct prompt *prompt, bool *ret_widened)
{
    (void)terminal;
    person.asked++;
    person.overlaps += person.on_screen++ > 0;
    if (person.meanwhile)
        person.meanwhile(prompt);
    person.on_screen--;
    *ret_widened = person.widens;
    return person.answer;
}

void prompt_cancel(struct terminal *terminal)
{
    (void)terminal;
}

static void next_run(enum prompt_answer answer, bool widens)
{
    gate_free(gate);
    gate = gate_new(&config, NULL, NULL);
    person.answer = answer;
    person.widens = widens;
    person.asked = 0;
}

static void set_up(void)
{
    config.home = config.pegg_home = (char *)scratch_folder();
    config.cwd = config.workspace = (char *)scratch_folder();
    config.policy.default_permission = PERMISSION_SEMI_ASK;
}

static void tear_down(void)
{
    gate_free(gate);
}

TestSuite(gate, .init = set_up, .fini = tear_down, .timeout = 60);

static struct answer ask_about(const struct action *action, enum cause cause, const char *program)
{
    struct verdict verdict = { .decision = DECISION_ASK, .kind = action->kind, .cause = cause };
    struct explanation explanation = { .verb = "use" };
    struct question question = { action, &verdict, &explanation, program, 1, 0 };
    struct answer answer, recalled;

    cr_assert_eq(gate_ask(gate, &question, &answer), 0);
    cr_expect_eq(gate_recall(gate, &question, &recalled), !answer.nobody);
    cr_expect_eq(recalled.allowed, answer.allowed);
    return answer;
}

static struct answer ask(enum file_op op, const char *path)
{
    return ask_about(&(struct action){ .kind = ACTION_READ_FILE, .tool = "run", .file = { .op = op, .path = path } },
                     CAUSE_OUT_OF_BOUNDS, "cat");
}

Test(gate, each_answer_in_this_run_and_the_next)
{
    static const struct {
        const char *path;
        enum prompt_answer answer;
        bool allowed, remembered;
        const char *reason;
    } rows[] = {
        { "/a/1", PROMPT_ALLOW, true, false, "prompt dismissed by user" },
        { "/a/2", PROMPT_ALLOW_ALL, true, true, "previously allowed" },
        { "/a/3", PROMPT_REJECT, false, true, "previously rejected: user rejected the tool call" },
        { "/a/4", PROMPT_DISMISSED, false, false, "prompt dismissed by user" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        next_run(rows[i].answer, false);
        cr_expect_eq(ask(FILE_READ, rows[i].path).allowed, rows[i].allowed);
        cr_expect_eq(ask(FILE_READ, rows[i].path).allowed, rows[i].allowed);
        cr_expect_eq(person.asked, 1);

        next_run(PROMPT_DISMISSED, false);
        struct answer later = ask(FILE_READ, rows[i].path);
        cr_expect_eq(later.allowed, rows[i].allowed && rows[i].remembered);
        cr_expect_str_eq(later.reason, rows[i].reason);
        cr_expect_eq(person.asked, !rows[i].remembered);
    }
}

Test(gate, what_an_approval_covers)
{
    static const struct {
        enum file_op approved_op;
        bool widened;
        const char *approved;
        const char *path;
        enum file_op op;
        bool covered;
    } rows[] = {
        { FILE_CREATE, false, "/a/b/f", "/a/b/f", FILE_WRITE, true },
        { FILE_CREATE, false, "/a/b/f", "/a/b/f", FILE_METADATA, true },
        { FILE_WRITE, false, "/a/b/f", "/a/b/f", FILE_READ, false },
        { FILE_WRITE, false, "/a/b/f", "/a/b/f", FILE_REMOVE, false },
        { FILE_WRITE, false, "/a/b/f", "/a/b/f", FILE_MOVE_AWAY, false },
        { FILE_WRITE, false, "/a/b/f", "/a/b/f", FILE_LINK_FROM, false },
        { FILE_READ, false, "/a/b/f", "/a/b/f", FILE_WRITE, false },
        { FILE_READ, false, "/a/b/f", "/a/b/g", FILE_READ, false },
        { FILE_LIST, false, "/a/b", "/a/b/f", FILE_READ, false },
        { FILE_READ, true, "/a/b/f", "/a/b/c/d", FILE_READ, true },
        { FILE_READ, true, "/a/b/f", "/a/b", FILE_LIST, true },
        { FILE_READ, true, "/a/b/f", "/a/b/g", FILE_WRITE, false },
        { FILE_READ, true, "/a/b/f", "/a/bb/f", FILE_READ, false },
        { FILE_READ, true, "/a/b/f", "/a/f", FILE_READ, false },
        { FILE_LIST, true, "/a/b", "/a/b/f", FILE_READ, true },
        { FILE_LIST, true, "/a/b", "/a/f", FILE_READ, false },
        { FILE_READ, true, "/f", "/g", FILE_READ, false },
        { FILE_CONNECT, true, "/a/s", "/a/t", FILE_CONNECT, false },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows) * 2; i++) {
        size_t row = i / 2;
        bool stored = i % 2;

        config.pegg_home = (char *)scratch_folder();
        next_run(stored ? PROMPT_ALLOW_ALL : PROMPT_ALLOW, rows[row].widened);
        cr_assert(ask(rows[row].approved_op, rows[row].approved).allowed);
        if (stored)
            next_run(PROMPT_DISMISSED, false);
        person.answer = PROMPT_DISMISSED;
        cr_expect_eq(ask(rows[row].op, rows[row].path).allowed, rows[row].covered, "row %zu, stored %d", row, stored);
    }
}

Test(gate, a_folder_covers_no_rejected_protected_or_ruled_path)
{
    struct action action = { .kind = ACTION_EDIT_FILE,
                             .tool = "run",
                             .file = { .op = FILE_WRITE, .path = "/a/ruled" } };

    next_run(PROMPT_REJECT, false);
    ask(FILE_WRITE, "/a/rejected");
    next_run(PROMPT_ALLOW, true);
    ask(FILE_WRITE, "/a/first");
    person.answer = PROMPT_DISMISSED;

    cr_expect(ask(FILE_WRITE, "/a/second").allowed);
    cr_expect_not(ask(FILE_WRITE, "/a/rejected").allowed);
    cr_expect_not(ask_about(&action, CAUSE_ASK_RULE, "cat").allowed);
    action.file = (struct file_action){ .op = FILE_WRITE, .path = "/a/.envrc", .facts = { .is_protected = true } };
    cr_expect_not(ask_about(&action, CAUSE_OUT_OF_BOUNDS, "cat").allowed);
}

Test(gate, a_rejected_folder_is_not_asked_about_again_under_a_rule)
{
    struct action action = { .kind = ACTION_READ_FILE, .tool = "run", .file = { .op = FILE_READ, .path = "/a/ruled" } };

    next_run(PROMPT_REJECT, true);
    ask(FILE_READ, "/a/first");
    next_run(PROMPT_ALLOW, false);
    cr_expect_not(ask_about(&action, CAUSE_ASK_RULE, "cat").allowed);
    action.file.path = "/b/ruled";
    cr_expect(ask_about(&action, CAUSE_ASK_RULE, "cat").allowed);
}

Test(gate, a_command_is_known_by_its_words_program_and_folder)
{
    const struct shell_action others[] = {
        { .argv = (const char *const[]){ "make", "a b", NULL }, .program = "/usr/bin/make", .cwd = "/w" },
        { .argv = (const char *const[]){ "make", "a", "b", NULL }, .program = "/w/make", .cwd = "/w" },
        { .argv = (const char *const[]){ "make", "a", "b", NULL }, .program = "/usr/bin/make", .cwd = "/w/sub" },
    };
    struct action action = { .kind = ACTION_SHELL, .tool = "run", .shell = others[2] };

    action.shell.cwd = "/w";
    next_run(PROMPT_ALLOW_ALL, false);
    ask_about(&action, CAUSE_MODE, "sh");
    next_run(PROMPT_DISMISSED, false);
    cr_expect(ask_about(&action, CAUSE_MODE, "sh").allowed);
    for (size_t i = 0; i < ARRAY_LEN(others); i++) {
        action.shell = others[i];
        cr_expect_not(ask_about(&action, CAUSE_MODE, "sh").allowed, "row %zu", i);
    }
}

Test(gate, a_tool_call_is_known_by_its_arguments_however_spelled)
{
    struct action action = { .kind = ACTION_MCP_TOOL, .tool = "mcp__s__t", .detail = "{\"a\":1.0,\"b\":\"x\"}" };

    next_run(PROMPT_ALLOW, false);
    ask_about(&action, CAUSE_PERMISSION_MODE, NULL);
    person.answer = PROMPT_DISMISSED;
    action.detail = "{ \"b\": \"\\u0078\", \"a\": 1 }";
    cr_expect(ask_about(&action, CAUSE_PERMISSION_MODE, NULL).allowed);
    action.detail = "{\"a\":2,\"b\":\"x\"}";
    cr_expect_not(ask_about(&action, CAUSE_PERMISSION_MODE, NULL).allowed);
}

Test(gate, who_is_never_prompted)
{
    const struct config plain = config;

    for (int i = 0; i < 4; i++) {
        config = plain;
        config.non_interactive = i == 0;
        config.policy.mcp_server = i == 1 ? "files" : NULL;
        config.policy.mode = i == 2 ? MODE_CI : i == 3 ? MODE_DONT_ASK : MODE_DEFAULT;
        next_run(PROMPT_ALLOW, false);

        struct answer answer = ask(FILE_READ, "/a/f");
        cr_expect(!answer.allowed && answer.nobody && person.asked == 0, "case %d", i);
    }
}

static atomic_int started, allowed;

static void *ask_from_thread(void *path)
{
    started++;
    allowed += ask(FILE_READ, path).allowed;
    return NULL;
}

static void let_the_others_arrive(const struct prompt *prompt)
{
    (void)prompt;
    do
        usleep(2000);
    while (started < ASKERS);
}

Test(gate, many_ask_at_once)
{
    static const struct {
        int paths;
        bool widens;
        int questions;
    } rows[] = { { 1, false, 1 }, { 5, false, 5 }, { ASKERS, true, 1 } };

    person.meanwhile = let_the_others_arrive;
    for (size_t row = 0; row < ARRAY_LEN(rows); row++) {
        pthread_t threads[ASKERS];
        char paths[ASKERS][16];

        next_run(PROMPT_ALLOW, rows[row].widens);
        started = allowed = 0;
        for (int i = 0; i < ASKERS; i++) {
            snprintf(paths[i], sizeof(paths[i]), "/a/%d", i % rows[row].paths);
            cr_assert_eq(pthread_create(&threads[i], NULL, ask_from_thread, paths[i]), 0);
        }
        for (int i = 0; i < ASKERS; i++)
            pthread_join(threads[i], NULL);
        cr_expect(allowed == ASKERS && person.asked == rows[row].questions && person.overlaps == 0, "row %zu", row);
    }
}

static void cancel(const struct prompt *prompt)
{
    (void)prompt;
    gate_cancel(gate);
}

Test(gate, cancelling_denies_what_is_pending_and_what_comes_later)
{
    next_run(PROMPT_ALLOW, false);
    person.meanwhile = cancel;
    cr_expect_not(ask(FILE_READ, "/a/pending").allowed);
    cr_expect_not(ask(FILE_READ, "/a/later").allowed);
    cr_expect_eq(person.asked, 1);
}

static struct buf notified;

static void look_away(const struct prompt *prompt)
{
    prompt->unfocused(prompt);
    AUTO_CLOSE int fifo = open(test_keep(path_join(config.home, "fifo")), O_RDONLY | O_CLOEXEC);
    cr_assert_eq(fd_read_all(fifo, SIZE_MAX, &notified), 0);
}

Test(gate, a_notification_is_plain_text_and_comes_from_no_program_in_the_workspace)
{
    const char *const folders[] = { config.workspace, config.home };

    for (size_t i = 0; i < ARRAY_LEN(folders); i++) {
        scratch_write(folders[i], "notify-send",
                      test_keep(xformat("#!/bin/sh\nprintf '%%s|' %zu \"$@\" >%s/fifo\n", i, config.home)));
        cr_assert_eq(chmod(test_keep(path_join(folders[i], "notify-send")), 0700), 0);
    }
    cr_assert_eq(mkfifo(test_keep(path_join(config.home, "fifo")), 0600), 0);
    setenv("PATH", test_keep(xformat("%s:%s", config.workspace, config.home)), 1);
    config.notify = true;
    person.meanwhile = look_away;
    next_run(PROMPT_ALLOW, false);

    cr_expect(ask(FILE_READ, "/a/<b>&\033$(x)").allowed);
    cr_expect_str_eq(buf_str(&notified),
                     "1|--app-name=pegg-run|--|Allow the \"run\" tool call?|read /a/&lt;b&gt;&amp;\\\\x1b$(x)|");
}
