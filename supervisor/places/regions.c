/* The map's regions, and the care taken over every path that is added to them. */
#include "common/buf.h"
#include "common/path.h"
#include "places/places_map.h"
#include "secrets/credentials.h"

enum {
    MAX_LINKS = 40
};

/* Folders that hold the files of many programs. */
static const char *const wide_folders[] = { "~/.local/share", "~/.local/state", "~/.config/", "~/.cache" };
static const char *const project_marks[] = { ".git", ".pegg" };

const struct region *regions_find(const struct places *places, const char *path)
{
    size_t length = strlen(path);

    for (size_t i = 0; i < places->region_count; i++) {
        const struct region *region = &places->regions[i];
        size_t end = region->length;

        if (end <= length && (path[end] == '/' || end == length || end == 1) && memcmp(path, region->path, end) == 0)
            return region;
    }
    return NULL;
}

void regions_add(struct places *places, const char *path, enum region_kind kind)
{
    struct region added = { xstrdup(path), strlen(path), kind };
    size_t at = places->region_count;

    places->regions = array_grow(places->regions, places->region_count++, sizeof(added));
    for (; at > 0; at--) {
        const struct region *before = &places->regions[at - 1];

        if (before->length > added.length || (before->length == added.length && before->kind >= kind))
            break;
        places->regions[at] = *before;
    }
    places->regions[at] = added;
}

void places_add_reach(struct places *places, const char *resolved_path, enum place_access access)
{
    places->list = array_grow(places->list, places->list_count, sizeof(*places->list));
    places->list[places->list_count++] = (struct place){ xstrdup(resolved_path), access };
}

void regions_open(struct places *places, const char *path, enum region_kind kind, enum place_access access)
{
    regions_add(places, path, kind);
    places_add_reach(places, path, access);
}

bool regions_writable(const struct places *places, const char *path)
{
    const struct config *config = places->config;

    return (config->workspace && path_within(path, config->workspace)) ||
           (places->caches && path_within(path, places->caches)) || path_within_any(path, &config->write_grants);
}

bool places_is_baseline(const struct places *places, const char *path)
{
    const struct region *region = regions_find(places, path);

    return region && (region->kind == REGION_READ || region->kind == REGION_PUBLIC);
}

bool regions_in_project(const struct places *places, const char *path)
{
    AUTO_FREE char *folder = xstrdup(path);

    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        if (strrchr(folder, '/') <= folder || path_within(places->config->home, folder))
            break;
        for (size_t i = 0; i < ARRAY_LEN(project_marks); i++) {
            AUTO_FREE char *mark = path_join(folder, project_marks[i]);

            if (access(mark, F_OK) == 0)
                return true;
        }
    }
    return false;
}

/* Walks `rest` from the resolved folder in `done`, which is empty for the root. One system call a name. */
static bool walk(const struct places *places, struct buf *done, const char *rest, int *links)
{
    for (size_t length; *(rest += strspn(rest, "/")); rest += length) {
        size_t folder_length = done->length;
        char link[PATH_MAX];

        length = strcspn(rest, "/");
        if (length <= 2 && strspn(rest, ".") == length) {
            if (length == 2 && done->length)
                buf_set_length(done, (size_t)(path_base(done->data) - done->data) - 1);
            continue;
        }
        buf_add_char(done, '/');
        buf_add(done, rest, length);
        if (path_within(places->config->home, done->data) && rest[length])
            continue;
        int size = link_memo_read(places->links, done->data, link);
        if (size == -EINVAL)
            continue;
        if (size < 0 || ++*links > MAX_LINKS || regions_writable(places, done->data) ||
            regions_in_project(places, done->data))
            return false;
        buf_set_length(done, link[0] == '/' ? 0 : folder_length);
        if (!walk(places, done, link, links))
            return false;
    }
    return true;
}

char *regions_resolve(const struct places *places, const char *path)
{
    AUTO_BUF struct buf done = { 0 };
    int links = 0;

    if (path[0] != '/' || !walk(places, &done, path, &links))
        return NULL;
    return done.length ? buf_take(&done) : xstrdup("/");
}

bool regions_too_wide(const struct places *places, const char *resolved)
{
    const struct config *config = places->config;

    if (path_within(config->home, resolved) || (config->workspace && path_within(config->workspace, resolved)))
        return true;
    /* /var, /mnt, and the homes of other users. */
    const char *user = path_below(resolved, "/home");
    if (!strchr(resolved + 1, '/') || (user && !strchr(user, '/')))
        return true;
    for (size_t i = 0; i < ARRAY_LEN(wide_folders); i++) {
        AUTO_FREE char *folder = regions_expand(places, wide_folders[i]);

        if (path_within(folder, resolved))
            return true;
    }
    return false;
}

void regions_offer(struct places *places, const char *path, enum place_access access)
{
    AUTO_FREE char *resolved = regions_resolve(places, path);

    if (resolved && !places_is_baseline(places, resolved) && !regions_writable(places, resolved) &&
        !regions_too_wide(places, resolved) && !credential_store_length(places->stores, resolved, false))
        regions_open(places, resolved, REGION_READ, access);
}

char *regions_expand(const struct places *places, const char *path)
{
    if (str_starts(path, "~/.config/"))
        return path_join(places->config_home, path + strlen("~/.config/"));
    return str_starts(path, "~/") ? path_join(places->config->home, path + 2) : xstrdup(path);
}

const char *variable_path(const char *name)
{
    const char *value = name ? getenv(name) : NULL;

    return value && value[0] == '/' ? value : NULL;
}
