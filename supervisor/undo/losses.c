#include "undo/losses.h"

#include <fcntl.h>

#include "common/notice.h"
#include "common/path.h"
#include "config/companions.h"
#include "git/objects.h"
#include "policy/explain.h"

#define MAX_CANDIDATES 1000000
#define MAX_NAMED 3

struct loss {
    char *path;
    struct step_name file;
    struct kept_content content;
    uint32_t git;
    bool is_gone; /* Otherwise git wrote it anew, which is a loss only if it now holds what git had. */
};

void losses_consider(struct losses *losses, const char *step, const char *name, const struct noted_path *path,
                     const struct file_state *after)
{
    const struct noted_file *file = path->file;

    /* Only git knows which of its objects are spare. They are named by their folder. */
    const char *objects = path->keeping == KEEP_OBJECT && !path->git ? strstr(name, "/objects/") : NULL;

    if (!file || (path->keeping != KEEP_FILE && !objects) || !S_ISREG(file->state.mode) || !file->state.size ||
        file->content.place < CONTENT_IN_STEP || str_eq(path_base(name), ".git") || losses->count == MAX_CANDIDATES)
        return;
    bool is_gone = after->mode ? !after->size || file->fate == FATE_DISPLACED : file->fate != FATE_STAYS;
    if (is_gone ? !file->would_be_missed : !path->git)
        return;
    losses->candidates = array_grow(losses->candidates, losses->count, sizeof(struct loss));
    losses->candidates[losses->count++] =
        (struct loss){ xstrndup(name, objects ? (size_t)(objects - name) + strlen("/objects") : SIZE_MAX),
                       kept_content_file(step, &file->content), file->content, path->git, is_gone };
}

void losses_forget(struct losses *losses, uint32_t git)
{
    size_t count = 0;

    for (size_t i = 0; i < losses->count; i++)
        if (losses->candidates[i].git == git)
            free(losses->candidates[i].path);
        else
            losses->candidates[count++] = losses->candidates[i];
    losses->count = count;
}

struct search {
    struct git_objects *objects;
    int folder;
    const char *in_workspace; /* Any path there, or NULL. */
    int file;                 /* The last that was opened there, */
    struct step_name name;    /* and its name. */
};

static bool is_lost(struct search *search, const struct loss *loss)
{
    if (!str_eq(search->name.text, loss->file.text)) {
        fd_close(&search->file);
        search->file = openat(search->folder, loss->file.text, O_RDONLY | O_CLOEXEC);
        search->name = loss->file;
    }
    struct git_span kept = { search->file, (off_t)loss->content.offset, .size = (off_t)loss->content.length };
    /* A worktree or a clone that has been removed may have shared the workspace's history. */
    if (search->file < 0 || git_objects_hold(search->objects, loss->path, kept) ||
        (search->in_workspace && git_objects_hold(search->objects, search->in_workspace, kept)))
        return false;

    AUTO_CLOSE int fd = loss->is_gone ? -1 : open(loss->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat st;
    return loss->is_gone ||
           (fd >= 0 && fstat(fd, &st) == 0 && S_ISREG(st.st_mode) &&
            git_objects_hold(search->objects, loss->path, (struct git_span){ fd, .size = st.st_size }));
}

void losses_tell(const struct losses *losses, const struct config *config, const char *run)
{
    if (!losses->count)
        return;
    AUTO_FREE char *folder = journal_folder(config);
    AUTO_FREE char *in_workspace = config->workspace ? path_join(config->workspace, ".git") : NULL;
    struct search search = { git_objects_open(), open(folder, O_PATH | O_CLOEXEC), in_workspace, .file = -1 };
    AUTO(map_free) struct map seen = { 0 };
    AUTO_BUF struct buf names = { 0 };

    for (const struct loss *loss = losses->candidates; loss < losses->candidates + losses->count; loss++) {
        if (map_get(&seen, loss->path, strlen(loss->path)) || companion_is_journal(config, loss->path) ||
            !is_lost(&search, loss))
            continue;
        map_put(&seen, loss->path, strlen(loss->path), 0);
        if (seen.count <= MAX_NAMED) {
            buf_add_str(&names, names.length ? ", " : "");
            explain_path(&config->policy, loss->path, &names);
        }
    }
    if (seen.count > MAX_NAMED)
        buf_format(&names, " and %zu more", seen.count - MAX_NAMED);
    if (seen.count)
        notice("this run removed or overwrote work that git has no copy of: %s (take it back with: pegg-run undo %s)",
               names.data, run);
    git_objects_free(search.objects);
    fd_close(&search.file);
    fd_close(&search.folder);
}

void losses_free(struct losses *losses)
{
    for (size_t i = 0; i < losses->count; i++)
        free(losses->candidates[i].path);
    free(losses->candidates);
}
