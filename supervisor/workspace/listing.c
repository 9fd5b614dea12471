/* Which names a folder's listing shows. */
#include <dirent.h>
#include <fcntl.h>

#include "common/path.h"
#include "workspace/hidden.h"
#include "workspace/places.h"
#include "workspace/suspects.h"

struct listing {
    struct workspace *workspace;
    struct caller caller;
    int folder;
    bool asks_places; /* The folder is one that shows only the way down, or only the run's own files. */
    bool hides;
    struct trail trail;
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
    listing->asks_places = !is_lifted && facts.zone == ZONE_ABOVE;
    listing->hides = !is_lifted && (facts.zone == ZONE_WORKSPACE || facts.zone == ZONE_OUTSIDE);
    memcpy(listing->path, folder->path, strlen(folder->path) + 1);

    int result =
        listing->hides ? trail_open(&workspace->scope, folder->path, strlen(folder->path), &listing->trail) : 0;
    if (result < 0)
        listing_free(listing);
    else
        *ret = listing;
    return result;
}

void listing_free(struct listing *listing)
{
    if (listing && listing->hides)
        trail_close(&listing->trail);
    free(listing);
}

static bool leads_to_revealed(const struct listing *listing, const struct standing *standing)
{
    const struct config *config = listing->workspace->config;
    const char *path = listing->trail.path;

    return path_holds_any(path, &config->read_grants) || path_holds_any(path, &config->write_grants) ||
           (!standing->pegg.root && trail_reveals_below(&listing->trail));
}

static bool shows_by_exception(struct listing *listing, const struct standing *standing)
{
    struct target target;
    struct subject subject = { listing->workspace, &listing->caller, &target, *standing, false, { 0 } };
    enum grant named;

    if (subject_target_at(&listing->trail, listing->folder, &target) < 0)
        return false;
    bool shows = subject_hiding(&subject, FILE_READ, &named).by == HIDDEN_NOT || named != GRANT_NONE ||
                 (S_ISDIR(target.st.st_mode) && leads_to_revealed(listing, standing));
    close(target.fd);
    return shows;
}

bool listing_shows(struct listing *listing, const char *name, unsigned char type)
{
    struct standing standing;
    struct stat st;

    if (str_eq(name, ".") || str_eq(name, ".."))
        return true;
    if (listing->asks_places)
        return places_shows(listing->workspace->places, listing->path, name);
    if (!listing->hides)
        return true;
    if (type == DT_UNKNOWN && fstatat(listing->folder, name, &st, AT_SYMLINK_NOFOLLOW) == 0)
        type = (unsigned char)IFTODT(st.st_mode);
    if (trail_judge(&listing->trail, name, type == DT_DIR, &standing) < 0)
        return false;
    return !standing_hides(&standing) || standing_shows_as_output(listing->workspace, &standing) ||
           shows_by_exception(listing, &standing);
}

int listing_facts(struct listing *listing, enum file_op op, const struct target *target, struct path_facts *ret)
{
    struct subject subject = { .workspace = listing->workspace, .caller = &listing->caller, .target = target };
    const char *name = path_base(target->path);
    int result =
        listing->hides ? trail_judge(&listing->trail, name, S_ISDIR(target->st.st_mode), &subject.standing) : 0;

    return result < 0 ? result : subject_facts(&subject, listing->hides, op, ret);
}

/* Credential stores and pegg-run's state lie in the home folder or in its dot folders. */
static bool may_hold_closed_folders(const struct config *config)
{
    const char *in_home = path_below(config->workspace, config->home);

    return path_within(config->home, config->workspace) || path_within(config->pegg_home, config->workspace) ||
           (in_home && in_home[0] == '.');
}

bool listing_vouches(struct listing *listing, size_t known, struct buf *ret)
{
    const struct config *config = listing->workspace->config;

    return listing->hides && config->workspace && !may_hold_closed_folders(config) &&
           !policy_restricts_listing(&config->policy) &&
           suspects_vouch(listing->workspace->suspects, &listing->trail, known, ret);
}
