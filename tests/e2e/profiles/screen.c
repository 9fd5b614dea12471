/* A prompt during a full-screen agent, as tmux shows it. */
#include <criterion/parameterized.h>

#include "tests/e2e/profiles/agent.h"
#include "tests/e2e/terminal/desk.h"

#define TMUX "tmux -S @root@/tmux -f /dev/null "

/* As the real ones, it draws again only when the number of columns has changed, and takes its cursor for unmoved. */
static const char agent[] =
    "import os, select, signal, sys, tty\n"
    "tty.setraw(0)\n"
    "os.write(1, b'\\033[?1049h' if sys.argv[1] == 'alternate' else b'')\n"
    "woken, wake = os.pipe2(os.O_NONBLOCK)\n"
    "signal.signal(signal.SIGWINCH, lambda *_: None)\n"
    "signal.set_wakeup_fd(wake)\n"
    "def draw():\n"
    "    size = os.get_terminal_size()\n"
    "    os.write(1, b'\\033[H\\033[2Jtop %d\\r\\n> \\r\\nbottom\\033[A\\033[3G' % size.columns)\n"
    "    return size\n"
    "drawn = draw()\n"
    "os.system('cat .env 2>/dev/null; cat @out@/file >got')\n"
    "while (got := os.read(select.select([0, woken], [], [])[0][0], 1)) != b'q':\n"
    "    if os.get_terminal_size() != drawn:\n"
    "        drawn = draw()\n"
    "    os.write(1, got if got.isalpha() else b'')\n";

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
    world_write(world, "agent", agent);
    world_write(world, ".env", "KEY=canary\n");
    struct run *server = START(world, .native = true, .shell = "exec " TMUX "-D", .env = ARGS("SHELL=/bin/sh"));
    EVENTUALLY(world_exists(world, "@root@/tmux"));
    run_setup(world,
              TMUX "new-session -d -x 80 -y 24 '@pegg-run@ --profile claude -- python3 agent @mode@; sleep 100'");

    EVENTUALLY(strstr(screen_of(world), " to answer"));
    world_mark(world, "@code@", "%.4s", strstr(screen_of(world), "Type ") + strlen("Type "));
    /* Each pause is longer than the one after which an ordinary prompt takes a key. */
    run_setup(world, "for key in a A r Enter; do sleep 0.45; " TMUX "send-keys $key; done");
    run_setup(world, TMUX "send-keys -l @code@");
    EVENTUALLY(strstr(screen_of(world), DESK_CHOICES));
    expect_file(server, "got", "");
    cr_expect_not(world_exists(world, "@home@/.pegg/permissions.json"));

    run_setup(world, "sleep 0.6; " TMUX "send-keys a");
    EVENTUALLY(str_eq(screen_of(world), "top 80\n>\nbottom\n"));
    run_setup(world, TMUX "send-keys x");
    EVENTUALLY(str_eq(screen_of(world), "top 80\n> x\nbottom\n"));
    expect_file(server, "got", "canary\n");

    run_setup(world, TMUX "send-keys q");
    EVENTUALLY(strstr(screen_of(world), "read .env"));
    run_setup(world, TMUX "kill-server");
}
