/* What a real emulator, tmux, shows and replies when the sandbox has tried to hide a prompt or to answer it. */
#include <criterion/criterion.h>
#include <criterion/parameterized.h>

#include "tests/e2e/terminal/desk.h"

#define TMUX "tmux -S @root@/tmux -f /dev/null "

struct mess {
    char printed[80];
    int columns;
};

ParameterizedTestParameters(emulated, the_prompt_is_legible_and_unanswered)
{
    static struct mess rows[] = {
        { "", 80 },
        { "half a line", 30 },
        { "\\033]0;unfinished", 80 },
        { "\\033Punfinished\\033", 80 },
        { "\\033[8;30;40m\\033(0\\033)0\\016", 80 },
        { "\\033[2;3r\\033[?6h\\033[?7l\\033[4h", 80 },
        { "\\033[?1049h\\033[?2026h\\033[?1003h\\033[24;70H", 80 },
        { "\\033]2;A\\007\\033[21t\\033[c\\033[>q\\033[6n\\033[5n\\005", 80 },
    };

    return cr_make_param_array(struct mess, rows, ARRAY_LEN(rows));
}

/* With -e, tmux spells out the attributes and the character set of what it shows. */
static const char *screen_of(const struct world *world)
{
    return run_setup(world, TMUX "capture-pane -p -e");
}

ParameterizedTest(struct mess *row, emulated, the_prompt_is_legible_and_unanswered, .timeout = 120)
{
    struct world *world = desk_world();

    world_mark(world, "@columns@", "%d", row->columns);
    world_write(world, "job", test_keep(xformat("stty -echo; printf '%s'; cat @out@/a >got", row->printed)));
    /* In the foreground, the server ends with the test. */
    struct run *server = START(world, .native = true, .shell = "exec " TMUX "-D", .env = ARGS("SHELL=/bin/sh"));
    EVENTUALLY(world_exists(world, "@root@/tmux"));
    run_setup(world, TMUX "new-session -d -x @columns@ -y 24 '@pegg-run@ sh job; echo ended $?; sleep 100'");

    EVENTUALLY(strstr(screen_of(world), "dismiss"));
    const char *screen = screen_of(world);
    expect_in(screen, "\033[1mAllow the \"run\" tool call?");
    expect_in(screen, "/cat wants to read");
    expect_in(screen, DESK_CHOICES);
    expect_not_in(screen, "\033[8m");
    expect_not_in(screen, "\033[30m");
    expect_not_in(screen, "\016");
    cr_expect_eq(count_occurrences(screen, "wants to"), 1);
    expect_file(server, "got", "");

    run_setup(world, TMUX "send-keys a");
    EVENTUALLY(strstr(screen_of(world), "ended 0"));
    expect_not_in(screen_of(world), "wants to");
    expect_file(server, "got", "alpha-text\n");
    cr_expect_str_eq(run_setup(world, TMUX "display -p '#{alternate_on}#{mouse_any_flag}#{cursor_flag}#{wrap_flag}'"),
                     "0011\n");
    run_setup(world, TMUX "kill-server");
}
