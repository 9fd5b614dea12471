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
