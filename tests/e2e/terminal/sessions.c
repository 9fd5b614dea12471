/* A call in a session, where the shell's job is a front for the supervisor. */
#include <signal.h>

#include "tests/e2e/terminal/desk.h"

#define CALL "pegg-run --session work --session-owner $$ "

TestSuite(sessions, .timeout = 120);

Test(sessions, a_call_stops_continues_and_ends_as_a_job)
{
    struct desk *desk = desk_open();

    desk_enter(desk, CALL "sh -c 'echo started; while read line; do echo \"[$line]\"; done'");
    desk_await(desk, "started");
    desk_type(desk, "one\r");
    desk_await(desk, "[one]");
    desk_type(desk, "\032");
    expect_in(desk_finish(desk, 128 + SIGTSTP), "Stopped");
    desk_enter(desk, "fg");
    desk_type(desk, "two\r");
    desk_await(desk, "[two]");
    desk_type(desk, "\003");
    desk_finish(desk, 128 + SIGINT);
    desk_enter(desk, "pegg-run sessions stop work");
    desk_finish(desk, 0);
}

Test(sessions, what_is_left_running_neither_reaches_the_screen_nor_stalls)
{
    static const char *const lines[] = { CALL "sh script", CALL "sh script | cat" };

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        struct desk *desk = desk_open();

        run_setup(desk->world, "mkfifo next done");
        world_write(desk->world, "script",
                    "(read _ <next; seq 50000 && seq 50000 >&2 && echo went-on >done) &\necho early\n");
        desk_enter(desk, lines[i]);
        expect_in(desk_finish(desk, 0), "early");
        desk_enter(desk, "echo >next; cat done; pegg-run sessions stop work");
        const char *later = desk_finish(desk, 0);
        expect_in(later, "went-on");
        expect_not_in(later, "49999");
    }
}

Test(sessions, a_call_that_ends_while_it_is_stopped_leaves_the_screen_as_it_was)
{
    struct desk *desk = desk_open();

    world_write(desk->world, "script",
                "draw() { printf '\\033[?1049h%s\\n' $1; }\ntrap 'draw again; exit' TERM\ndraw first; read _\n");
    desk_enter(desk, CALL "sh script");
    desk_await(desk, "first");
    desk_type(desk, "\032");
    desk_finish(desk, 128 + SIGTSTP);
    desk_enter(desk, "pegg-run sessions stop work");
    desk_await(desk, "again");
    desk_await(desk, "\033[?1049l");
}

Test(sessions, a_question_while_the_call_is_stopped_waits_for_fg)
{
    struct desk *desk = desk_open();

    world_write(desk->world, "script", "(trap '' TSTP; echo started; read _ <go; cat @out@/a) &\nwait; wait\n");
    desk_enter(desk, CALL "sh script");
    desk_await(desk, "started");
    desk_type(desk, "\032");
    desk_finish(desk, 128 + SIGTSTP);
    desk_release(desk);
    usleep(300 * 1000);
    desk_enter(desk, "fg");
    desk_answer(desk, "a");
    expect_in(desk_finish(desk, 0), "alpha-text");
    desk_enter(desk, "pegg-run sessions stop work");
    desk_finish(desk, 0);
}
