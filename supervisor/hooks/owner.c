#include "hooks/owner.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/path.h"
#include "config/config.h"
#include "places/temp.h"
#include "proc/tree.h"

#define FOLDER_NOTE "folder"

enum {
    NOTE_MAX_BYTES = 64 << 20,
};

static const char *const shells[] = { "sh", "ash", "bash", "dash", "fish", "ksh", "mksh", "nu", "tcsh", "zsh" };

void owner_free(struct owner *owner)
{
    free(owner->notes);
    free(owner->folder);
}

char *owner_link(const struct owner *owner, const char *name)
{
    AUTO_FREE char *link = xformat("/proc/%d/%s", owner->pid, name);
    char target[PATH_MAX];
    ssize_t length = readlink(link, target, sizeof(target));

    return length > 0 ? xstrndup(target, (size_t)length) : NULL;
}

static int remove_if_ended(void *all, int folder, const struct dirent *entry)
{
    AUTO_FREE char *path = path_join(all, entry->d_name);
    struct process process;
    char *rest;
    pid_t pid = (pid_t)strtol(entry->d_name, &rest, 10);

    (void)folder;
    if (rest[0] == '-' && (process_describe(pid, &process) < 0 || process.started != strtoull(rest + 1, NULL, 10)))
        temp_remove(path);
    return 0;
}

static int open_notes(const struct owner *owner)
{
    if (access(owner->notes, F_OK) < 0) {
        AUTO_FREE char *all = path_parent(owner->notes);

        folder_visit(AT_FDCWD, all, remove_if_ended, all);
        int result = folder_make_all(owner->notes, 0700);
        if (result < 0)
            return result;
    }
    return or_errno(open(owner->notes, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

int owner_write_note(const struct owner *owner, const char *name, const struct strlist *note, struct error *error)
{
    AUTO_CLOSE int folder = open_notes(owner);
    AUTO_BUF struct buf bytes = { 0 };

    for (size_t i = 0; i < note->count; i++)
        buf_add(&bytes, note->items[i], strlen(note->items[i]) + 1);
    int result = folder < 0 ? folder : file_replace_at(folder, name, 0600, buf_str(&bytes), bytes.length, false);

    return result < 0 ? error_set(error, result, "cannot write in %s: %s", owner->notes, strerror(-result)) : 0;
}

int owner_read_note(const struct owner *owner, const char *name, struct strlist *ret)
{
    AUTO_FREE char *path = path_join(owner->notes, name);
    AUTO_BUF struct buf bytes = { 0 };
    int result = file_read_at(AT_FDCWD, path, O_NOFOLLOW, NOTE_MAX_BYTES, &bytes);

    for (size_t at = 0; result >= 0 && at < bytes.length; at += strlen(bytes.data + at) + 1)
        strlist_add(ret, bytes.data + at);
    return result < 0 ? result : ret->count ? 0 : -ENODATA;
}

int owner_remove_note(const struct owner *owner, const char *name)
{
    AUTO_FREE char *path = path_join(owner->notes, name);

    return or_errno(unlink(path));
}

/* The model can move an agent, as into a worktree, so the first folder that is seen stays on record. */
static int keep_first_folder(struct owner *owner, struct error *error)
{
    AUTO_STRLIST struct strlist note = { 0 };

    if (owner_read_note(owner, FOLDER_NOTE, &note) < 0) {
        strlist_add(&note, owner->folder);
        return owner_write_note(owner, FOLDER_NOTE, &note, error);
    }
    free(owner->folder);
    owner->folder = xstrdup(note.items[0]);
    return 0;
}

int owner_find(const struct coding_agent *agent, const char *folder, struct owner *ret, struct error *error)
{
    AUTO_FREE char *pegg_home = config_pegg_home();
    struct process process = { .parent = getppid() };
    int result;

    *ret = (struct owner){ .agent = agent };
    do
        result = process_describe(process.parent, &process);
    while (result == 0 && STR_IN(process.name, shells) && process.parent > 0);
    if (result < 0)
        return error_set(error, result, "cannot find the process of %s: %s", agent->title, strerror(-result));
    ret->pid = process.pid;
    ret->started = process.started;
    ret->notes = xformat("%s/state/v1/agents-1/%d-%" PRIu64, pegg_home, ret->pid, ret->started);
    ret->folder = folder && folder[0] == '/' ? xstrdup(folder) : owner_link(ret, "cwd");
    if (!ret->folder)
        return error_set(
            error, -ENOENT,
            "cannot find the folder that %s started in: if its own sandbox is on, pegg-run cannot start inside that",
            agent->title);
    return agent->hooks->has_many_folders ? 0 : keep_first_folder(ret, error);
}
