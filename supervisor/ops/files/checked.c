#include "ops/files/checked.h"

#include <fcntl.h>

#include "changes/record.h"
#include "common/file.h"
#include "common/path.h"
#include "facts/content.h"

/* Whether the file is a run's whoever asks: git may remove the user's config too. */
static bool is_runs_own(const struct request *request, const struct target *file)
{
    struct file_call removing = { &(struct caller){ 0 }, FILE_REMOVE, .target = file };
    struct path_facts facts;

    return workspace_facts(request->broker->session->workspace, &removing, &facts) == 0 &&
           facts.removal != REMOVAL_DELETES;
}

/* The new file is whose the old one was. */
static int install(struct request *request, const struct target *file, const struct checked_content *checked)
{
    struct workspace *workspace = request->broker->session->workspace;
    const char *name = path_base(file->path);
    bool is_own = !target_exists(file) || is_runs_own(request, file);
    int result = file_replace_at(file->parent, name, checked->mode, checked->text.data, checked->text.length, false);

    if (result < 0)
        return result;
    if (checked->mode & request->broker->umask)
        result = or_errno(fchmodat(file->parent, name, checked->mode, AT_SYMLINK_NOFOLLOW));
    if (target_exists(file))
        workspace_did_change(workspace, &request->caller, FILE_REMOVE, file, NULL);

    struct target made = *file;
    made.fd = -1;
    if (is_own)
        workspace_did_change(workspace, &request->caller, FILE_CREATE, &made, NULL);
    return result;
}

int checked_adopt(struct request *request, const struct target *name, const struct checked_content *checked)
{
    AUTO_FREE char *folder = path_parent(name->path);
    AUTO_FREE char *path = path_join(folder, "config");
    AUTO_RESOLVED struct resolved config;
    int result = resolve_path(&request->caller, AT_FDCWD, path, LOOKUP_NAME, &config);

    return result < 0 ? result : install(request, &config.target, checked);
}

int checked_replace(struct request *request, const struct target *from, const struct target *to,
                    const struct checked_content *checked)
{
    struct session *session = request->broker->session;
    AUTO_BUF struct buf copy = { 0 };
    int result = or_errno(faccessat(from->parent, ".", W_OK, AT_EACCESS));

    /* `git clone https://TOKEN@host/r` reads back the URL that it has just written. */
    if (result == 0 && content_copy(session->workspace, to, &copy) == 0 && is_runs_own(request, from))
        login_files_note_written(places_login_files(session->places), to->path, &checked->text);
    if (result == 0)
        result = install(request, to, checked);
    if (result == 0)
        result = or_errno(unlinkat(from->parent, path_base(from->path), 0));
    if (result == 0)
        workspace_did_change(session->workspace, &request->caller, FILE_REMOVE, from, NULL);
    else
        workspace_did_not_change(session->workspace, from, to);
    return result;
}
