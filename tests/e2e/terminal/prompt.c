/* Answering prompts, and what can and cannot stand in for an answer. */
#include <criterion/criterion.h>
#include <criterion/parameterized.h>

#include "tests/e2e/terminal/desk.h"

#define READ_A "pegg-run cat @out@/a"

TestSuite(prompt, .timeout = 120);

enum next_run {
    ASKS_AGAIN,
    STILL_ALLOWED,
    STILL_REJECTED
};

struct answer_row {
    char keys[8];
    bool allowed;
    enum next_run next;
};

ParameterizedTestParameters(prompt, each_answer)
{
    static struct answer_row rows[] = {
        { "a", true, ASKS_AGAIN },     { "A", true, STILL_ALLOWED },        { "r", false, STILL_REJECTED },
        { "\r", true, ASKS_AGAIN },    { "\033[C\r", true, STILL_ALLOWED }, { "\033[D\r", false, STILL_REJECTED },
        { "\033", false, ASKS_AGAIN }, { "\004", false, ASKS_AGAIN },
    };

    return cr_make_param_array(struct answer_row, rows, ARRAY_LEN(rows));
}

ParameterizedTest(struct answer_row *row, prompt, each_answer)
{
    struct desk *desk = desk_open();

    desk_enter(desk, READ_A " @out@/a");
    const char *question = desk_answer(desk, row->keys);
    expect_in(question, "Allow the \"run\" tool call?");
    expect_in(question, "cat wants to read");
    expect_in(question, "out of bounds");
    expect_not_in(question, "alpha-text");
    cr_expect_eq(count_occurrences(desk_finish(desk, !row->allowed), "alpha-text\r\n"), row->allowed ? 2 : 0);

    desk_enter(desk, READ_A);
    if (row->next == ASKS_AGAIN)
        desk_answer(desk, "a");
    const char *next = desk_finish(desk, row->next == STILL_REJECTED);
    expect_in(next, row->next == STILL_REJECTED ? "previously rejected: user rejected the tool call" : "alpha-text");
}

Test(prompt, an_answer_covers_one_path_unless_widened)
{
    struct desk *desk = desk_open();

    desk_enter(desk, READ_A " @out@/b");
    desk_answer(desk, "a");
    expect_in(desk_answer(desk, "\004"), "alpha-text");
    expect_not_in(desk_finish(desk, 1), "beta-text");

    desk_enter(desk, READ_A " @out@/b");
    desk_answer(desk, "w");
    expect_in(desk_answer(desk, "a"), "anything in");
    expect_in(desk_finish(desk, 0), "alpha-text\r\nbeta-text\r\n");
}

Test(prompt, a_shell_line_is_gated_before_it_runs)
{
    struct desk *desk = desk_open();

    desk_enter(desk, "pegg-run -c 'echo x > made'");
    expect_in(desk_answer(desk, "\003"), "Allow the \"bash\" tool call?");
    desk_await(desk, DESK_READY);
    cr_expect_not(world_exists(desk->world, "made"));

    desk_enter(desk, "pegg-run -c 'echo x > made'");
    desk_answer(desk, "a");
    desk_finish(desk, 0);
    expect_file(desk->shell, "made", "x\n");
}

Test(prompt, ten_processes_ask_one_question_at_a_time)
{
    struct desk *desk = desk_open();

    run_setup(desk->world, "for i in 0 1 2 3 4; do echo content >@out@/f$i; done");
    desk_enter(desk, "pegg-run sh -c 'for i in 0 1 2 3 4 0 1 2 3 4; do cat @out@/f$i & done; wait'");
    for (int i = 0; i < 5; i++)
        cr_expect_eq(count_occurrences(desk_answer(desk, "a"), "has a question"), 1);
    desk_finish(desk, 0);
    cr_expect_eq(count_occurrences(desk->shell->out, "content\r\n"), 10);
    cr_expect_eq(count_occurrences(desk->shell->out, "has a question"), 5);
}

static void expect_no_paint_and_no_reading(const char *line)
{
    struct desk *desk = desk_open();

    world_write(desk->world, "job",
                "cat @out@/a &\n"
                "read _ <go; echo painted; echo >done\n"
                "read line; echo \"read [$line]\"; wait\n");
    desk_enter(desk, line);
    desk_await(desk, DESK_CHOICES);
    desk_release(desk);
    EVENTUALLY(world_exists(desk->world, "done"));
    desk_type(desk, "\t\t\ta");
    expect_not_in(desk_await(desk, "allowed for this run"), "painted");
    desk_await(desk, "painted\r\n");
    desk_type(desk, "later\r");
    expect_in(desk_finish(desk, 0), "read [later]");
}

Test(prompt, the_sandbox_neither_reads_nor_paints_while_it_is_up)
{
    expect_no_paint_and_no_reading("pegg-run sh job");
    expect_no_paint_and_no_reading("pegg-run sh job | cat");
}

Test(prompt, type_ahead_and_late_replies_do_not_answer)
{
    struct desk *desk = desk_open();

    desk_type(desk, READ_A "\rA\r");
    desk_await(desk, "has a question");
    desk_answer(desk, "\033]lA\033\\\033P1$rA\r\033\\\033[M AA\033[?1;2c\004");
    expect_not_in(desk_finish(desk, 1), "alpha-text");
    cr_expect_not(world_exists(desk->world, "@home@/.pegg/permissions.json"));
}

Test(prompt, a_painted_prompt_grants_nothing_and_lacks_the_prompt_word)
{
    struct desk *desk = desk_open();

    world_write(desk->world, "@home@/.pegg/prompt-seal", "tamarind\n");
    world_write(desk->world, "job",
                "cat @home@/.pegg/prompt-seal\n"
                "echo 'Allow the \"run\" tool call? " DESK_CHOICES " Esc: dismiss'; read _; cat @out@/a\n");
    desk_enter(desk, "pegg-run sh job");
    expect_not_in(desk_answer(desk, "A\r"), "tamarind");
    expect_in(desk_answer(desk, "\004"), "[word: tamarind]");
    expect_not_in(desk_finish(desk, 1), "alpha-text");
}

Test(prompt, nobody_is_asked_off_the_foreground_or_with_stderr_elsewhere)
{
    static const char *const lines[] = { READ_A " & wait $!", READ_A " 2>log",
                                         "pegg-run --non-interactive cat @out@/a" };
    struct desk *desk = desk_open();

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        desk_enter(desk, lines[i]);
        expect_not_in(desk_finish(desk, 1), "has a question");
    }
}

Test(prompt, works_with_pipes_on_both_sides)
{
    struct desk *desk = desk_open();

    desk_enter(desk, "echo piped | pegg-run cat @out@/a - | cat >got");
    desk_answer(desk, "a");
    desk_finish(desk, 0);
    expect_file(desk->shell, "got", "alpha-text\npiped\n");
}

Test(prompt, two_runs_on_one_terminal_take_turns)
{
    struct desk *desk = desk_open();

    desk_enter(desk, READ_A " | pegg-run cat @out@/b - >got");
    desk_answer(desk, "a");
    desk_answer(desk, "a");
    desk_finish(desk, 0);
    expect_file(desk->shell, "got", "beta-text\nalpha-text\n");
}

Test(prompt, notifies_only_without_the_focus)
{
    struct desk *desk = desk_open();

    world_script(desk->world, "@root@/bin/notify-send", "#!/bin/sh\necho \"$*\" >>@root@/notified\n");
    desk_enter(desk, "pegg-run sh -c 'read line; echo \"[$line]\"; cat @out@/a; read _; cat @out@/b'");
    desk_await(desk, DESK_TAKEN);
    desk_type(desk, "\033[O\033[Ix\r");
    expect_in(desk_answer(desk, "a"), "[x]");
    desk_await(desk, "alpha-text");
    cr_expect_not(world_exists(desk->world, "@root@/notified"));

    desk_type(desk, "\033[O\r");
    EVENTUALLY(world_exists(desk->world, "@root@/notified"));
    desk_answer(desk, "\033[Ia");
    expect_in(desk_finish(desk, 0), "\033[?1004l");
    expect_in(world_read(desk->world, "@root@/notified"), "elsewhere/b");
}
