/* Which names a folder's listing shows. */
#include <dirent.h>
#include <fcntl.h>

#include "common/path.h"
#include "facts/content.h"
#include "facts/granted.h"
#include "facts/hidden.h"
#include "ignore/maybe_hidden.h"
#include "places/git_command.h"
#include "places/places.h"

struct listing {
    struct workspace *workspace;
    struct caller caller;
    int folder;
    bool asks_places; /* The folder is one that shows only the way down, or only the run's own files. */
    bool hides;
    bool knows_added;
    struct strlist added;
    struct ignore_stack stack;
    char path[PATH_MAX];
};

int workspace_list(struct workspace *workspace, const struct caller *caller, const struct target *folder,
                   struct listing **ret)
{
    struct listing *listing = xresize(NULL, 1, sizeof(*listing));
    struct path_facts facts = { 0 };
    bool is_lifted = policy_lifts_sandbox(&workspace->config->policy);

    places_describe(workspace->places, FILE_LIST, folder, &facts);
    git_repo_describe(workspace->repo, caller, FILE_LIST, folder, &facts);
    listing->workspace = workspace;
    listing->caller = *caller;
    listing->folder = folder->fd;
    listing->knows_added = false;
    listing->added = (struct strlist){ 0 };
    listing->asks_places = !is_lifted && facts.zone == ZONE_ABOVE;
    listing->hides = !is_lifted && (facts.zone == ZONE_WORKSPACE || facts.zone == ZONE_OUTSIDE);
    memcpy(listing->path, folder->path, strlen(folder->path) + 1);

    int result =
        listing->hides ? ignore_stack_open(&workspace->scope, folder->path, strlen(folder->path), &listing->stack) : 0;
    if (result < 0)
        listing_free(listing);
    else
        *ret = listing;
    return result;
}

void listing_free(struct listing *listing)
{
    if (!listing)
        return;
    if (listing->hides)
        ignore_stack_close(&listing->stack);
    strlist_free(&listing->added);
    free(listing);
}

static bool leads_to_revealed(const struct listing *listing, const struct ignore_status *status)
{
    const struct config *config = listing->workspace->config;
    const char *path = listing->stack.path;

    return path_holds_any(path, &config->read_grants) || path_holds_any(path, &config->write_grants) ||
           (!status->pegg.root && ignore_stack_reveals_below(&listing->stack));
}

static bool shows_by_exception(struct listing *listing, const struct ignore_status *status)
{
    struct target target;
    struct subject subject = { listing->workspace, &listing->caller, &target, .status = *status, .is_listed = true };
    enum grant named;

    if (granted_deletion(listing->workspace, listing->stack.path, status))
        return true;
    if (subject_target_at(&listing->stack, listing->folder, &target) < 0)
        return false;
    bool shows = subject_hiding(&subject, FILE_READ, &named).by == HIDDEN_NOT || named != GRANT_NONE ||
                 (S_ISDIR(target.st.st_mode) && leads_to_revealed(listing, status));
    close(target.fd);
    return shows;
}

/* `git add -f .env` would add nothing and exit 0. Once it finds the name, it is denied the content, and says so. */
static bool is_named_to_git(struct listing *listing, const char *name)
{
    if (!listing->knows_added && listing->workspace->git_has_run &&
        git_repo_is_system_git(listing->workspace->repo, &listing->caller))
        git_command_added_names(&listing->caller, &listing->added);
    listing->knows_added = true;
    return strlist_has(&listing->added, name);
}

bool listing_shows(struct listing *listing, const char *name, unsigned char type)
{
    struct ignore_status status;
    struct stat st;

    if (str_eq(name, ".") || str_eq(name, ".."))
        return true;
    if (listing->asks_places)
        return places_shows(listing->workspace->places, listing->path, name);
    if (!listing->hides)
        return true;
    if (type == DT_UNKNOWN && fstatat(listing->folder, name, &st, AT_SYMLINK_NOFOLLOW) == 0)
        type = (unsigned char)IFTODT(st.st_mode);
    if (ignore_stack_judge(&listing->stack, name, type == DT_DIR, &status) < 0)
        return false;
    return !ignore_status_hides(&status) || ignore_status_shows_by_kind(listing->workspace, &status) ||
           shows_by_exception(listing, &status) || is_named_to_git(listing, name);
}

int listing_facts(struct listing *listing, enum file_op op, const struct target *target, struct path_facts *ret)
{
    struct subject subject = { .workspace = listing->workspace, .caller = &listing->caller, .target = target };
    const char *name = path_base(target->path);
    int result =
        listing->hides ? ignore_stack_judge(&listing->stack, name, S_ISDIR(target->st.st_mode), &subject.status) : 0;

    if (result == 0)
        result = subject_facts(&subject, listing->hides, op, ret);
    return result < 0 ? result
                      : content_describe(listing->workspace,
                                         &(struct file_call){ &listing->caller, op, .target = target }, ret);
}

/* Credential stores and pegg-run's state lie in the home folder or in its dot folders. */
static bool may_hold_closed_folders(const struct config *config)
{
    const char *in_home = path_below(config->workspace, config->home);

    return path_within(config->home, config->workspace) || path_within(config->pegg_home, config->workspace) ||
           (in_home && in_home[0] == '.');
}

bool listing_grants_lease(struct listing *listing, size_t known, struct buf *ret)
{
    const struct config *config = listing->workspace->config;

    return listing->hides && config->workspace && !may_hold_closed_folders(config) &&
           !policy_restricts_listing(&config->policy) &&
           maybe_hidden_lease(listing->workspace->globs, &listing->stack, known, ret);
}
