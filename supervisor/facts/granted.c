#include "facts/granted.h"

#include "common/path.h"
#include "config/companions.h"
#include "secrets/editor_copy.h"

/* The length of the path of the outermost thing that hides, or SIZE_MAX. */
static size_t outermost_root(const struct workspace *workspace, const char *path, const struct ignore_status *status)
{
    const struct exclusion sources[] = { status->git, status->pegg, { .root = status->secret_root } };
    size_t outermost = SIZE_MAX;

    for (size_t i = 0; i < ARRAY_LEN(sources); i++) {
        size_t root = exclusion_naming_root(workspace, path, &sources[i]);

        outermost = root && root < outermost ? root : outermost;
    }
    return outermost;
}

bool granted_deletion(const struct workspace *workspace, const char *path, const struct ignore_status *status)
{
    const struct strlist *grants = &workspace->config->delete_grants;

    return grants->count && path_within_any_from(path, grants, outermost_root(workspace, path, status));
}

/* A file that was there before keeps its own verdict, whatever it is called. */
static bool is_new(struct subject *subject, enum companion companion)
{
    struct made_facts made = subject_made(subject);

    return !target_exists(subject->target) ||
           ((made.marks & MADE_NAME) &&
            (made.by_this_run || (made.marks & MADE_CONTENT) || companion == COMPANION_PASSING));
}

/* A grant of ~/.tmux, or of `tsforge`, is none of ~/.tmux.conf or tsforge.config.json. */
static bool could_be_settings(const struct subject *subject, const struct path_facts *facts)
{
    return facts->is_protected || facts->credential_store ||
           (facts->zone != ZONE_WORKSPACE && path_base(subject->target->path)[0] == '.');
}

static bool is_companion(struct subject *subject, const struct path_facts *facts)
{
    const struct config *config = subject->workspace->config;
    const char *path = subject->target->path;
    enum companion companion =
        editor_copy_is_of_listed(path, &config->file_grants) ? COMPANION_PASSING : companion_of_grant(config, path);

    return companion != COMPANION_NOT && S_ISREG(subject->target->st.st_mode) && !facts->linked_outside &&
           (companion == COMPANION_PASSING || !could_be_settings(subject, facts)) && is_new(subject, companion);
}

void granted_describe(struct subject *subject, enum file_op op, struct path_facts *facts)
{
    const struct config *config = subject->workspace->config;
    const struct target *target = subject->target;

    if (is_companion(subject, facts))
        facts->covered = facts->named = GRANT_WRITE;
    /* SQLite removes a journal that another process left. */
    if (op == FILE_REMOVE && S_ISREG(target->st.st_mode) && companion_is_journal(config, target->path))
        facts->removal = REMOVAL_FREE;
    if ((op == FILE_REMOVE || op == FILE_LIST) && facts->hiding.by != HIDDEN_NOT &&
        granted_deletion(subject->workspace, target->path, &subject->status))
        facts->hiding = (struct hiding){ .by = HIDDEN_NOT };
}
