/*
 * Plays a coding agent that is set up, in the current folder. Each round makes one shell call as the agent would
 * without pegg-run and one as it does with it, hook included, and prints both times as samples for ratio.awk.
 *
 *     bench-agent AGENT ROUNDS
 */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "common/file.h"
#include "common/json_scan.h"
#include "common/text.h"
#include "state/store.h"

#define PARTS PEGG_BUILD_DIR "/lib/pegg-run"
#define LINE "echo done"

static int input_of(const char *text)
{
    int fd = memfd_create("input", MFD_CLOEXEC);

    if (fd < 0 || pwrite(fd, text, strlen(text), 0) < 0)
        err(1, "cannot write the input");
    return fd;
}

/* Returns what the program printed, as a new string. */
static char *output_of(const char *input, const char *const argv[])
{
    AUTO_CLOSE int in = input_of(input);
    posix_spawn_file_actions_t actions;
    struct buf out = { 0 };
    int ends[2], status = 0;
    pid_t pid;

    if (pipe2(ends, O_CLOEXEC) < 0)
        err(1, "pipe");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    errno = posix_spawn(&pid, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (errno || fd_read_all(ends[0], 1 << 20, &out) < 0 || waitpid(pid, &status, 0) < 0 || status != 0)
        errx(1, "%s failed", argv[0]);
    close(ends[0]);
    return buf_take(&out);
}

static char *through_bash(const char *input, const char *line)
{
    return output_of(input, (const char *const[]){ "/bin/bash", "-c", line, NULL });
}

/* Codex and Gemini CLI start the hook with a shell, and then run the line that it gives back. */
static char *through_hook(const char *agent, const char *payload)
{
    AUTO_FREE char *hook = xformat("'%s/bin/pegg-run' hook %s || exit 2", PEGG_BUILD_DIR, agent);
    AUTO_FREE char *reply = through_bash(payload, hook);
    struct json json;

    if (json_validate(reply, strlen(reply), JSON_STRICT, &json, NULL) < 0)
        errx(1, "the hook said: %s", reply);
    json = json_member(json_member(json, "hookSpecificOutput"), str_eq(agent, "codex") ? "updatedInput" : "tool_input");
    AUTO_FREE char *line = json_string_dup(json_member(json, "command"));
    return through_bash("", line);
}

static char *payload_for(const char *agent, const char *folder)
{
    AUTO_FREE char *transcript = xformat("%s/rollout.jsonl", getenv("HOME"));
    bool is_codex = str_eq(agent, "codex");
    struct buf payload = { 0 };

    buf_add_str(&payload, "{\"session_id\":\"bench\",\"tool_input\":{\"command\":\"" LINE "\"}");
    text_add_json_member(&payload, "cwd", folder);
    text_add_json_member(&payload, "transcript_path", transcript);
    text_add_json_member(&payload, "hook_event_name", is_codex ? "PreToolUse" : "BeforeTool");
    text_add_json_member(&payload, "tool_name", is_codex ? "Bash" : "run_shell_command");
    buf_add_str(&payload, is_codex ? ",\"turn_id\":\"1\"}" : "}");
    return buf_take(&payload);
}

/* Claude Code starts its prefix with a shell. The others' ways have no shell of their own. */
static char *make_call(const char *agent, const char *payload, bool is_set_up)
{
    if (str_eq(agent, "claude"))
        return through_bash("", is_set_up ? PARTS "/pegg-claude-shell \"$CLAUDE_LINE\"" : getenv("CLAUDE_LINE"));
    if (!is_set_up)
        return through_bash("", LINE);
    if (str_eq(agent, "opencode"))
        return output_of("", (const char *const[]){ PARTS "/pegg-opencode-shell", "-c", LINE, NULL });
    return through_hook(agent, payload);
}

int main(int argc, char *argv[])
{
    AUTO_FREE char *folder = getcwd(NULL, 0);

    if (argc != 3 || !folder || !getenv("HOME") || !getenv("CLAUDE_LINE"))
        errx(2, "usage: CLAUDE_LINE=LINE bench-agent AGENT ROUNDS");
    AUTO_FREE char *payload = payload_for(argv[1], folder);

    for (long round = 0; round <= strtol(argv[2], NULL, 10); round++)
        for (long turn = 0; turn < 2; turn++) {
            bool is_set_up = (round + turn) % 2;
            int64_t start = clock_ns(CLOCK_MONOTONIC);
            AUTO_FREE char *out = make_call(argv[1], payload, is_set_up);
            double micros = (double)(clock_ns(CLOCK_MONOTONIC) - start) / 1e3;

            if (!out || !str_eq(out, "done\n"))
                errx(1, "the call printed: %s", out ?: "nothing");
            /* The first call starts the session. */
            if (round)
                printf("call-%s %s %ld %.1f\n", argv[1], is_set_up ? "pegg" : "native", round, micros);
        }
    return 0;
}
