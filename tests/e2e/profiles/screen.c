/* A prompt during a full-screen agent, as tmux shows it. */
#include <criterion/parameterized.h>

#include "tests/e2e/profiles/agent.h"
#include "tests/e2e/terminal/desk.h"

#define TMUX "tmux -S @root@/tmux -f /dev/null "

/* As the real ones, it draws again only when the number of columns has changed, and takes its cursor for unmoved. */
#define AGENT                                                                                                      \
    "stty raw -echo; [ $1 = alternate ] && printf '\\033[?1049h'\n"                                                \
    "draw() { size=$(stty size); printf '\\033[H\\033[2Jtop %s\\r\\n> \\r\\nbottom\\033[A\\033[3G' \"$size\"; }\n" \
    "trap '[ \"$(stty size)\" = \"$size\" ] || draw' WINCH; draw\n"                                                \
    "cat .env 2>/dev/null; cat @out@/file >got\n"                                                                  \
    "until read -rn1 -t0.05 key; do :; done; printf %s $key; until read -rn1; do :; done\n"                        \
    "printf '\\033[?1049l'; stty sane\n"

struct mode {
    char name[16];
};

ParameterizedTestParameters(screen, a_prompt_takes_no_key_meant_for_the_agent_and_leaves_no_trace)
{
    static struct mode rows[] = { { "inline" }, { "alternate" } };

    return cr_make_param_array(struct mode, rows, ARRAY_LEN(rows));
}

static const char *screen_of(const struct world *world)
{
    return run_setup(world, TMUX "capture-pane -p | grep . || :");
}

ParameterizedTest(struct mode *mode, screen, a_prompt_takes_no_key_meant_for_the_agent_and_leaves_no_trace)
{
    struct world *world = agent_world("");

    world_mark(world, "@mode@", "%s", mode->name);
    world_write(world, "agent", AGENT);
    world_write(world, ".env", "KEY=canary\n");
    struct run *server = START(world, .native = true, .shell = "exec " TMUX "-D", .env = ARGS("SHELL=/bin/sh"));
    EVENTUALLY(world_exists(world, "@root@/tmux"));
    run_setup(world, TMUX "new-session -d -x 80 -y 24 '@pegg-run@ --profile claude -- bash agent @mode@; sleep 100'");

    EVENTUALLY(strstr(screen_of(world), " to answer"));
    world_mark(world, "@code@", "%.4s", strstr(screen_of(world), "Type ") + strlen("Type "));
    /* Each pause is longer than the one after which an ordinary prompt takes a key. */
    run_setup(world, "for key in a A r Enter; do sleep 0.45; " TMUX "send-keys $key; done");
    run_setup(world, TMUX "send-keys -l @code@");
    EVENTUALLY(strstr(screen_of(world), DESK_CHOICES));
    expect_file(server, "got", "");
    cr_expect_not(world_exists(world, "@home@/.pegg/permissions.json"));

    run_setup(world, "sleep 0.6; " TMUX "send-keys a");
    EVENTUALLY(str_eq(screen_of(world), "top 24 80\n>\nbottom\n"));
    run_setup(world, TMUX "send-keys x");
    EVENTUALLY(str_eq(screen_of(world), "top 24 80\n> x\nbottom\n"));
    expect_file(server, "got", "canary\n");

    run_setup(world, TMUX "send-keys x");
    EVENTUALLY(strstr(screen_of(world), "read .env"));
    run_setup(world, TMUX "kill-server");
}
