#include "ops/files/checked.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/path.h"
#include "facts/content.h"
#include "undo/journal.h"

/* Whether the file is a run's whoever asks: git may remove the user's config too. */
static bool is_runs_own(const struct request *request, const struct target *file)
{
    struct file_call removing = { &(struct caller){ 0 }, FILE_REMOVE, .target = file };
    struct path_facts facts;

    return workspace_facts(request->broker->decider->workspace, &removing, &facts) == 0 &&
           facts.removal != REMOVAL_DELETES;
}

/* The new file is whose the old one was. */
static int install(struct request *request, const struct target *file, const struct path_facts *facts,
                   const struct checked_content *checked)
{
    struct workspace *workspace = request->broker->decider->workspace;
    const char *name = path_base(file->path);
    bool is_own = !target_exists(file) || facts->zone == ZONE_SCRATCH || is_runs_own(request, file);
    int result = file_replace_at(file->parent, name, checked->mode, checked->text.data, checked->text.length, false);

    if (result < 0)
        return result;
    if (checked->mode & request->broker->umask)
        result = or_errno(fchmodat(file->parent, name, checked->mode, AT_SYMLINK_NOFOLLOW));
    if (target_exists(file))
        workspace_did_change(workspace, &request->caller, &(struct change){ FILE_REMOVE, file, .facts = facts });

    struct target made = *file;
    made.fd = -1;
    if (is_own)
        workspace_did_change(workspace, &request->caller, &(struct change){ FILE_CREATE, &made, .facts = facts });
    return result;
}

int checked_adopt(struct request *request, const struct target *name, const struct checked_content *checked)
{
    AUTO_FREE char *folder = path_parent(name->path);
    AUTO_FREE char *path = path_join(folder, "config");
    AUTO_RESOLVED struct resolved config;
    int result = resolve_path(&request->caller, AT_FDCWD, path, LOOKUP_NAME, &config);

    struct journal *journal = request->broker->decider->journal;
    struct path_facts facts;

    journal_enter(journal);
    if (result == 0)
        result = workspace_facts(request->broker->decider->workspace,
                                 &(struct file_call){ &request->caller, FILE_WRITE, .target = &config.target }, &facts);
    if (result == 0)
        result = journal_will_change(
            journal, &(struct change){ FILE_WRITE, &config.target, &facts, .truncates = true, .git = request->git },
            true);
    if (result == 0)
        result = install(request, &config.target, &facts, checked);
    journal_leave(journal);
    return result;
}

int checked_replace(struct request *request, const struct change *move, const struct checked_content *checked)
{
    const struct target *from = move->target, *to = move->to;
    struct decider *decider = request->broker->decider;
    AUTO_BUF struct buf copy = { 0 };
    int result = or_errno(faccessat(from->parent, ".", W_OK, AT_EACCESS));

    /* `git clone https://TOKEN@host/r` reads back the URL that it has just written. */
    if (result == 0 && content_copy(decider->workspace, to, &copy) == 0 && is_runs_own(request, from))
        login_files_note_written(places_login_files(decider->places), to->path, &checked->text);
    if (result == 0)
        result = install(request, to, move->to_facts, checked);
    if (result == 0)
        result = or_errno(unlinkat(from->parent, path_base(from->path), 0));
    if (result == 0)
        workspace_did_change(decider->workspace, &request->caller,
                             &(struct change){ FILE_REMOVE, from, .facts = move->facts });
    return result;
}
