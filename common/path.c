#include "common/path.h"

#include "common/buf.h"

const char *path_below(const char *path, const char *folder)
{
    size_t length = strlen(folder);

    if (strncmp(path, folder, length) != 0)
        return NULL;
    if (path[length] == '/')
        return path + length + 1;
    return path[length] == '\0' || str_eq(folder, "/") ? path + length : NULL;
}

bool path_within_any_from(const char *path, const struct strlist *folders, size_t length)
{
    for (size_t i = 0; i < folders->count; i++)
        if (path_within(path, folders->items[i]) && strlen(folders->items[i]) >= length)
            return true;
    return false;
}

bool path_within_any(const char *path, const struct strlist *folders)
{
    return path_within_any_from(path, folders, 0);
}

bool path_holds_any(const char *folder, const struct strlist *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (path_within(paths->items[i], folder))
            return true;
    return false;
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

char *path_join(const char *folder, const char *name)
{
    struct buf joined = { 0 };

    buf_add_str(&joined, folder);
    if (name[0] && !str_ends(folder, "/"))
        buf_add_char(&joined, '/');
    buf_add_str(&joined, name);
    return buf_take(&joined);
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');

    if (!slash)
        return xstrdup(".");
    return xstrndup(path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_clean(const char *base, const char *path)
{
    AUTO_FREE char *whole = path[0] == '/' ? xstrdup(path) : path_join(base, path);
    struct buf clean = { 0 };
    char *rest = NULL;

    for (char *name = strtok_r(whole, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        if (str_eq(name, "..")) {
            if (clean.length)
                buf_set_length(&clean, (size_t)(path_base(clean.data) - clean.data) - 1);
        } else if (!str_eq(name, ".")) {
            buf_add_char(&clean, '/');
            buf_add_str(&clean, name);
        }
    }
    if (!clean.length)
        buf_add_char(&clean, '/');
    return buf_take(&clean);
}
