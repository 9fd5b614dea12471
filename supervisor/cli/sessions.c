/* pegg-run sessions [--json | stop NAME] */
#include <fcntl.h>
#include <stdio.h>
#include <time.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "common/folder.h"
#include "common/notice.h"
#include "common/text.h"
#include "config/config.h"
#include "holder/remains.h"
#include "proc/tree.h"
#include "session/info.h"
#include "session/link.h"

#define SYNOPSIS "pegg-run sessions [--json | stop NAME]"

enum {
    SHOWN_PROCESSES = 10,
};

static const char usage[] = "Usage: " SYNOPSIS "\n"
                            "\n"
                            "Lists the sessions that --session has started, with what runs in them, or ends one:\n"
                            "its processes, its temp folder and what it made in /tmp.\n";

struct listed {
    const char *name;
    struct session_info info;
    struct session_summary summary;
    struct process *processes;
    size_t process_count;
};

static void listed_free(struct listed *listed)
{
    session_info_free(&listed->info);
    free(listed->processes);
}

static void note_process(const struct process *process, void *context)
{
    struct listed *listed = context;

    if (process->is_zombie)
        return;
    listed->processes = array_grow(listed->processes, listed->process_count, sizeof(*process));
    listed->processes[listed->process_count++] = *process;
}

static int ask_holder(const char *pegg_home, const char *name, enum session_message_kind kind,
                      struct session_info *ret_info, struct buf *ret_bytes)
{
    AUTO_CLOSE int dir = session_find(pegg_home, name, ret_info);
    AUTO_CLOSE int socket = dir < 0 ? -ESRCH : session_connect(dir);

    return socket < 0 ? socket : (int)session_ask(socket, (struct session_message){ .kind = kind }, NULL, 0, ret_bytes);
}

static int describe(const char *pegg_home, struct listed *listed)
{
    AUTO_BUF struct buf bytes = { 0 };
    int result = ask_holder(pegg_home, listed->name, SESSION_LIST, &listed->info, &bytes);
    pid_t keeper;

    if (result < 0 || bytes.length < sizeof(listed->summary))
        return result < 0 ? result : -EBADMSG;
    memcpy(&listed->summary, bytes.data, sizeof(listed->summary));
    for (size_t at = sizeof(listed->summary); at + sizeof(keeper) <= bytes.length; at += sizeof(keeper)) {
        memcpy(&keeper, bytes.data + at, sizeof(keeper));
        tree_walk(keeper, note_process, listed);
    }
    return 0;
}

static void add_time(struct buf *out, int64_t seconds, bool for_json)
{
    time_t when = (time_t)seconds;
    struct tm parts;
    char text[32];

    if (for_json)
        strftime(text, sizeof(text), "\"%Y-%m-%dT%H:%M:%SZ\"", gmtime_r(&when, &parts));
    else
        strftime(text, sizeof(text), "%Y-%m-%d %H:%M", localtime_r(&when, &parts));
    buf_add_str(out, text);
}

static void add_text(struct buf *out, const struct listed *listed)
{
    buf_format(out, "%s  ", listed->name);
    text_add_escaped(out, listed->info.workspace, strlen(listed->info.workspace));
    buf_add_str(out, "  last call ");
    add_time(out, listed->summary.last_call, false);
    if (listed->summary.owner)
        buf_format(out, ", ends with process %d", listed->summary.owner);
    buf_add_char(out, '\n');
    for (size_t i = 0; i < listed->process_count && i < SHOWN_PROCESSES; i++) {
        buf_format(out, "  %7d  ", listed->processes[i].pid);
        text_add_escaped(out, listed->processes[i].name, strlen(listed->processes[i].name));
        buf_add_char(out, '\n');
    }
    if (listed->process_count > SHOWN_PROCESSES)
        buf_format(out, "  and %zu more\n", listed->process_count - SHOWN_PROCESSES);
}

static void add_json_text(struct buf *out, const char *before, const char *text)
{
    buf_add_str(out, before);
    text_add_json(out, text, strlen(text));
}

static void add_json(struct buf *out, const struct listed *listed)
{
    add_json_text(out, out->length ? ",{\"name\":" : "{\"name\":", listed->name);
    add_json_text(out, ",\"workspace\":", listed->info.workspace);
    add_json_text(out, ",\"temp\":", listed->info.temp);
    buf_add_str(out, ",\"started\":");
    add_time(out, listed->summary.started, true);
    buf_add_str(out, ",\"lastCall\":");
    add_time(out, listed->summary.last_call, true);
    buf_format(out, ",\"holder\":%d,\"owner\":", listed->summary.holder);
    if (listed->summary.owner)
        buf_format(out, "%d", listed->summary.owner);
    else
        buf_add_str(out, "null");
    buf_format(out, ",\"calls\":%u,\"processes\":[", listed->summary.calls);
    for (size_t i = 0; i < listed->process_count; i++) {
        buf_format(out, "%s{\"pid\":%d", i ? "," : "", listed->processes[i].pid);
        add_json_text(out, ",\"name\":", listed->processes[i].name);
        buf_add_char(out, '}');
    }
    buf_add_str(out, "]}");
}

static int note_name(void *names, int folder, const struct dirent *entry)
{
    (void)folder;
    strlist_add(names, entry->d_name);
    return 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int list(const char *pegg_home, bool as_json)
{
    AUTO_FREE char *folder = sessions_folder(pegg_home);
    AUTO_STRLIST struct strlist names = { 0 };
    AUTO_BUF struct buf entries = { 0 }, out = { 0 };
    struct error error;

    remains_clear_all(pegg_home);
    int result = folder_visit(AT_FDCWD, folder, note_name, &names);
    if (result < 0 && result != -ENOENT) {
        error_set(&error, result, "cannot list %s: %s", folder, strerror(-result));
        return output_fail(&error);
    }
    if (names.count)
        qsort(names.items, names.count, sizeof(char *), compare_names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO(listed_free) struct listed listed = { .name = names.items[i] };

        result = describe(pegg_home, &listed);
        if (result == 0)
            (as_json ? add_json : add_text)(&entries, &listed);
        else if (result == -EAGAIN)
            notice("the session %s does not answer", listed.name);
    }
    if (as_json)
        buf_format(&out, "{\"version\":1,\"sessions\":[%s]}\n", buf_str(&entries));
    else
        buf_add_str(&out, entries.length ? entries.data : "There are no sessions.\n");
    return output_print(&out);
}

static int stop(const char *pegg_home, const char *name)
{
    AUTO_SESSION_INFO struct session_info info = { 0 };
    struct error error;

    if (session_check_name(name, &error) < 0)
        return output_fail(&error);
    int result = ask_holder(pegg_home, name, SESSION_STOP, &info, NULL);

    remains_clear_all(pegg_home);
    if (result == -EAGAIN)
        notice("the session %s does not answer: end its pegg-session process", name);
    else if (result < 0)
        notice("there is no session %s; `pegg-run sessions` lists them", name);
    return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int command_sessions(char *const argv[])
{
    AUTO_FREE char *pegg_home = config_pegg_home();

    if (!argv[0] || (str_eq(argv[0], "--json") && !argv[1]))
        return list(pegg_home, argv[0] != NULL);
    if (str_eq(argv[0], "stop") && argv[1] && !argv[2])
        return stop(pegg_home, argv[1]);
    if (str_eq(argv[0], "--help") || str_eq(argv[0], "-h"))
        return fputs(usage, stdout) < 0 ? EXIT_CANNOT_START : 0;
    notice("usage: " SYNOPSIS);
    return EXIT_CANNOT_START;
}
