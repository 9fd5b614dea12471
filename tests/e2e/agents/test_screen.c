/* A prompt of pegg-run's while a real agent has the whole screen, in tmux. */
#include "tests/e2e/agents/script.h"

#define TMUX "tmux -S @root@/tmp/screen "

static const char *await_screen(const struct machine *machine, const char *text)
{
    const char *line = "for _ in $(seq 600); do screen=$(" TMUX "capture-pane -p); [[ $screen == *'%s'* ]] && break;"
                       "sleep 0.1; done; echo \"$screen\"";
    const char *screen = machine_setup(machine, test_keep(xformat(line, text)));

    cr_assert(strstr(screen, text), "expected \"%s\" on the screen:\n%s", text, screen);
    return screen;
}

static void type(const struct machine *machine, const char *keys)
{
    machine_setup(machine, test_keep(xformat(TMUX "send-keys %s", keys)));
}

/* Waits for the prompt about `file`, types `stray` as if to the agent, and then answers with `key`. */
static void answer(const struct machine *machine, const char *file, const char *stray, const char *key)
{
    const char *screen = await_screen(machine, " to answer");
    const char *digits = strstr(screen, "Type ") + strlen("Type ");

    cr_assert(strstr(screen, file), "expected the prompt to be about %s:\n%s", file, screen);
    type(machine, stray);
    type(machine, test_keep(xformat("%.4s", digits)));
    await_screen(machine, "Reject (r)");
    /* A key that comes too soon is dropped. */
    machine_setup(machine, test_keep(xformat("while sleep 0.5; " TMUX
                                             "capture-pane -p | grep -qF 'Reject (r)'; do " TMUX "send-keys %s; done",
                                             key)));
}

static void try_prompts(const struct agent *agent)
{
    struct machine *machine = machine_new(agent, VARIANT_USER);

    script_prepare(machine);
    machine_script(machine, ARGS("[\"shell\", \"touch release-1; touch release-2\"]"));
    /* In the foreground, so that it ends with the test. */
    struct run *tmux = machine_start(machine, "exec " TMUX "-D");
    world_mark(machine->world, "@line@", "%s", agent->full_screen);
    machine_setup(machine, "until test -S @root@/tmp/screen; do sleep 0.1; done;" TMUX
                           "new-session -d -x 120 -y 40 'pegg-run --profile @agent@ -- @line@'");

    answer(machine, "release-1", "a A y Enter", "r");
    await_screen(machine, "┃   release-2");
    answer(machine, "release-2", "r n Enter", "a");

    await_screen(machine, "The script is done.");
    const char *screen = await_screen(machine, agent->banner);
    cr_expect(!strstr(screen, "┃") && !strstr(screen, "Reject"), "expected no trace of the prompt:\n%s", screen);
    cr_expect_eq(count_occurrences(screen, agent->banner), 1, "expected one banner:\n%s", screen);
    cr_expect_not(world_exists(machine->world, "release-1"));
    cr_expect(world_exists(machine->world, "release-2"));

    machine_setup(machine, "agent=$(" TMUX "display -p '#{pane_pid}');" TMUX "kill-server;"
                           "while grep -qsv ') Z' /proc/$agent/stat; do sleep 0.1; done");
    run_wait(tmux);
}

Test(screen, claude_is_whole_after_a_prompt_that_stray_keys_cannot_answer)
{
    try_prompts(&claude);
}

Test(screen, codex_is_whole_after_a_prompt_that_stray_keys_cannot_answer)
{
    try_prompts(&codex);
}
