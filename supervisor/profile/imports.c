#include "profile/imports.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>

#include "agents/agents.h"
#include "common/folder.h"
#include "common/path.h"
#include "profile/copies.h"
#include "profile/sources.h"
#include "profile/state_folder.h"
#include "resolve/name_match.h"

/* The user's files that one row stands for. */
struct found {
    char *folder; /* As the user spells it. */
    const char *pattern;
    struct strlist names;
};

static void found_free(struct found *found)
{
    free(found->folder);
    strlist_free(&found->names);
}

static int add_if_matches(void *context, int folder, const struct dirent *entry)
{
    struct found *found = context;

    (void)folder;
    if (fnmatch(found->pattern, entry->d_name, FNM_PERIOD) == 0)
        strlist_add(&found->names, entry->d_name);
    return 0;
}

static bool takes_entries(const struct import *import)
{
    return import->way == IMPORT_ENTRIES || import->way == IMPORT_POINTERS;
}

static void find(const struct config *config, const struct import *import, struct found *ret)
{
    AUTO_FREE char *path = source_path(config, import->from);

    *ret = (struct found){ .folder = takes_entries(import) ? xstrdup(path) : path_parent(path),
                           .pattern = takes_entries(import) ? "*" : path_base(import->from) };
    AUTO_FREE char *inside = path_join(ret->folder, ".");
    folder_visit(AT_FDCWD, inside, add_if_matches, ret);
}

static char *place_of(const struct config *config, const struct import *import)
{
    return import->to ? xstrdup(import->to) : path_join(config->coding_agent->profile->folder, import->from);
}

static void grant(struct config *config, const char *path)
{
    AUTO_FREE char *resolved = source_resolve(config, path);

    if (resolved && !path_within(resolved, config->workspace) && !path_within_any(resolved, &config->read_grants))
        strlist_add(&config->read_grants, resolved);
}

struct granting {
    struct config *config;
    const char *folder;
};

/* A skill is often a link into another folder. */
static int grant_if_link(void *context, int folder, const struct dirent *entry)
{
    const struct granting *granting = context;
    AUTO_FREE char *path = entry->d_type == DT_LNK ? path_join(granting->folder, entry->d_name) : NULL;

    (void)folder;
    if (path)
        grant(granting->config, path);
    return 0;
}

static int grant_if_instructions(void *context, int folder, const struct dirent *entry)
{
    const struct granting *granting = context;
    AUTO_FREE char *path = path_join(granting->folder, entry->d_name);

    (void)folder;
    for (const char *const *name = granting->config->coding_agent->profile->project_instructions; *name; name++)
        if (entry->d_type == DT_REG && name_is(entry->d_name, *name))
            grant(granting->config, path);
    return 0;
}

/* The agents also read the instructions in each folder above the project. */
static void grant_instructions_above(struct config *config)
{
    for (AUTO_FREE char *folder = path_parent(config->workspace); folder[0]; *strrchr(folder, '/') = '\0')
        folder_visit(AT_FDCWD, folder, grant_if_instructions, &(struct granting){ config, folder });
}

static void grant_with_links(struct config *config, const char *path)
{
    AUTO_FREE char *inside = path_join(path, ".");

    grant(config, path);
    folder_visit(AT_FDCWD, inside, grant_if_link, &(struct granting){ config, inside });
}

void imports_grant(struct config *config)
{
    grant_instructions_above(config);
    for (const struct import *import = config->coding_agent->profile->imports; import->from; import++) {
        AUTO(found_free) struct found found = { 0 };
        AUTO_FREE char *place = place_of(config, import);
        AUTO_FREE char *path = source_path(config, import->from);

        /* With no rules of the user's there, the agent may keep its own. */
        if (import->is_fixed && access(path, F_OK) == 0)
            strlist_take(&config->files, path_join(config->data_folder, place));
        if (import->way == IMPORT_ENTRIES)
            grant_with_links(config, path);
        if (import->way == IMPORT_READ || import->way == IMPORT_LINK)
            find(config, import, &found);
        for (size_t i = 0; i < found.names.count; i++) {
            AUTO_FREE char *each = path_join(found.folder, found.names.items[i]);

            grant_with_links(config, each);
        }
    }
}

/* Removes a link of ours to a file that the user no longer has. */
static int drop_if_stale(void *context, int folder, const struct dirent *entry)
{
    const struct found *found = context;
    AUTO_FREE char *ours = path_join(found->folder, entry->d_name);
    char target[PATH_MAX + 1] = "";

    if (fnmatch(found->pattern, entry->d_name, FNM_PERIOD) == 0 && !strlist_has(&found->names, entry->d_name) &&
        readlinkat(folder, entry->d_name, target, PATH_MAX) > 0 && str_eq(target, ours))
        unlinkat(folder, entry->d_name, 0);
    return 0;
}

static int link_all(const struct config *config, const struct import *import, int top)
{
    AUTO(found_free) struct found found;
    AUTO_FREE char *place = place_of(config, import);
    AUTO_FREE char *where = takes_entries(import) ? xstrdup(place) : path_parent(place);
    AUTO_CLOSE int folder = state_open_folder(top, where);
    int result = folder < 0 ? folder : 0;

    find(config, import, &found);
    if (result == 0)
        folder_visit(folder, ".", drop_if_stale, &found);
    for (size_t i = 0; result == 0 && i < found.names.count; i++) {
        const char *name = found.names.items[i];
        AUTO_FREE char *target = path_join(found.folder, name);
        bool is_taken = faccessat(folder, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;

        if (import->way != IMPORT_POINTERS || !(is_taken || str_eq(name, config->coding_agent->name)))
            result = state_link(folder, name, target);
    }
    return result;
}

int imports_refresh(const struct config *config, int top, struct error *error)
{
    AUTO_STRIPPING struct stripping stripping = { .passed = &config->env };

    for (const struct import *import = config->coding_agent->profile->imports; import->from; import++) {
        AUTO_FREE char *place = place_of(config, import);
        int result = 0;

        if (import->way == IMPORT_COPY || import->way == IMPORT_KEYS) {
            if (copies_refresh(config, import, top, place, &stripping, error) < 0)
                return -EINVAL;
        } else if (import->way != IMPORT_READ && (result = link_all(config, import, top)) < 0) {
            return error_set(error, result, "cannot link %s in %s: %s", place, config->data_folder, strerror(-result));
        }
    }
    if (!config->quiet)
        stripping_tell(&stripping, "your settings");
    return 0;
}
