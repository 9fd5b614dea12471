/* pegg-run doctor: what this machine offers, what is missing, and what to do about it. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "cli/commands.h"
#include "cli/trial.h"
#include "common/file.h"
#include "common/notice.h"
#include "common/text.h"
#include "proc/caller.h"
#include "proc/parts.h"
#include "run/confine.h"
#include "run/diagnose.h"
#include "setup/hooks.h"
#include "setup/steps.h"
#include "undo/format.h"

enum state {
    STATE_OK,
    STATE_NOTE,
    STATE_MISSING,
    STATE_BROKEN,
};

static bool show(enum state state, const char *subject, const char *text)
{
    static const char *const marks[] = { "ok", "note", "MISSING", "BROKEN" };
    AUTO_BUF struct buf escaped = { 0 };

    text_add_escaped(&escaped, text, strlen(text));
    printf("%-8s %-12s %s\n", marks[state], subject, buf_str(&escaped));
    return state == STATE_OK || state == STATE_NOTE;
}

static bool show_trial(const struct parts *parts)
{
    struct trial trial;
    struct error error;
    bool works = trial_run(parts, &trial, &error) == 0;

    if (trial.temp_is_noexec)
        show(STATE_NOTE, "temp folder", "mounted noexec, so programs that are built there cannot run: set TMPDIR");
    /* A refused call is the cause of whatever else went wrong, and may be one that the trial did not need. */
    if (!trial.was_killed_by_filter && diagnose_calls(&error) < 0)
        works = false;
    return show(works ? STATE_OK : STATE_MISSING, "a real run", works ? "wrote, read and listed a file" : error.text);
}

static bool show_layers(const struct parts *parts)
{
    struct error error;
    int abi = confine_landlock_abi();

    if (confine_check(&error) < 0)
        return show(STATE_MISSING, "sandbox", error.text);
    AUTO_FREE char *landlock =
        xformat("ABI %d%s", abi,
                confine_can_scope_signals() ? "" : "; it has no signal scope, so the supervisor checks signals");
    show(STATE_OK, "Landlock", landlock);
    show(STATE_OK, "seccomp", "user notification");
    if (parts && !show_trial(parts))
        return false;
    if (caller_can_copy_fds())
        return show(STATE_OK, "pidfd_getfd", "allowed");
    return show(STATE_NOTE, "pidfd_getfd", "refused, as in Docker: sockets and listings take a slower way");
}

static bool show_part(const char *subject, const char *path, int need, const char *otherwise)
{
    AUTO_FREE char *text = xformat("%s is not there: %s", path, otherwise);

    return access(path, need) == 0 ? show(STATE_OK, subject, path) : show(STATE_MISSING, subject, text);
}

/* The journal's folder is made by the first change, so the nearest one above it that is there must be writable. */
static void show_undo(void)
{
    AUTO_FREE char *home = config_pegg_home();
    AUTO_FREE char *folder = journal_folder(&(struct config){ .pegg_home = home });
    AUTO_FREE char *above = xstrdup(folder);
    int result;

    while ((result = or_errno(access(above[0] ? above : "/", W_OK | X_OK))) == -ENOENT && above[0])
        *strrchr(above, '/') = '\0';
    AUTO_FREE char *text =
        xformat("off, so changes are final: cannot write %s (%s); set PEGG_HOME", folder, strerror(-result));
    show(result == 0 ? STATE_OK : STATE_NOTE, "undo", result == 0 ? folder : text);
}

static bool show_all(enum state state, const char *subject, const char *before, const struct strlist *lines)
{
    bool works = true;

    for (size_t i = 0; i < lines->count; i++) {
        AUTO_FREE char *text = xformat("%s%s", before, lines->items[i]);

        works &= show(state, subject, text);
    }
    return works;
}

/* Only that program knows what its hooks should be. */
static bool show_other_program(const char *agent, const char *program)
{
    bool is_there = access(program, X_OK) == 0;
    AUTO_FREE char *text =
        xformat(is_there ? "set up with another pegg-run: ask `%s doctor`, or move to this one with `pegg-run setup %s`"
                         : "set up with %s, which is gone: run `pegg-run setup %s`",
                program, agent);

    return show(is_there ? STATE_NOTE : STATE_BROKEN, agent, text);
}

/* Whatever `setup` would change now has gone missing, or is new. */
static bool show_agent(const struct coding_agent *agent)
{
    AUTO_SETUP struct setup setup = { 0 };
    int result = setup_open(agent, &setup) ?: setup_read(&setup, false);
    const char *program = record_get(&setup.record, NOTE_PROGRAM, "");

    if (!setup.record.existed && (result < 0 || !setup_hooks_found(&setup)))
        return true;
    if (program && !str_eq(program, setup.program))
        return show_other_program(agent->name, program);
    if (result < 0 || setup_add(&setup) < 0)
        return show(STATE_BROKEN, agent->name, setup.error.text);

    AUTO_FREE char *cure = xformat("run `pegg-run setup %s`, for ", agent->name);
    bool works = show_all(STATE_BROKEN, agent->name, "", &setup.faults);

    works &= show_all(STATE_BROKEN, agent->name, cure, &setup.changes);
    if (works && trial_hook(agent, setup.record.path, &setup.error) < 0)
        return show(STATE_BROKEN, agent->name, setup.error.text);
    if (works)
        show(STATE_OK, agent->name, "set up: its hook allowed one read and refused another");
    return show_all(STATE_NOTE, agent->name, "", &setup.remarks) && works;
}

static bool show_agents(void)
{
    bool works = true;

    for (size_t i = 0; i < coding_agent_count && !confine_is_nested(); i++)
        works &= show_agent(&coding_agents[i]);
    return works;
}

int command_doctor(char *const argv[])
{
    const struct parts *parts = parts_locate();
    struct utsname system;

    if (argv[0]) {
        if (str_eq(argv[0], "--help") || str_eq(argv[0], "-h"))
            return puts("Say what this kernel offers, which agents are set up, what is missing, and what to do.\n\n"
                        "Usage: pegg-run doctor") < 0;
        notice("doctor takes no arguments, and got \"%s\"", argv[0]);
        return EXIT_CANNOT_START;
    }
    uname(&system);
    AUTO_FREE char *kernel = xformat("%s %s on %s", system.sysname, system.release, system.machine);
    show(STATE_OK, "kernel", kernel);
    bool is_ready = show_layers(parts);
    if (parts) {
        is_ready &= show_part("shim", parts->shim, R_OK, "reinstall, or run with --no-shim");
        if (!parts->can_preload)
            show(STATE_NOTE, "shim", "not used, so runs are slower: install to a path with no space or colon");
        is_ready &= show_part("judge", parts->judge, X_OK, "reinstall");
        is_ready &= show_part("proxy", parts->proxy, X_OK, "reinstall");
    }
    show_undo();
    if (!show_agents() && is_ready) {
        puts("\npegg-run can run here, but an agent's setup is broken.");
        return EXIT_FAILURE;
    }
    puts(is_ready ? "\npegg-run can run here." : "\npegg-run cannot run here until what is missing is put right.");
    return is_ready ? EXIT_SUCCESS : EXIT_CANNOT_START;
}
