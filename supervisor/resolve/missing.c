#include "resolve/missing.h"

#include "common/path.h"

static const struct caller nobody;

int resolve_even_if_missing(const char *path, unsigned lookup, struct resolved *ret)
{
    int result = resolve_path(&nobody, AT_FDCWD, path, lookup | LOOKUP_MAY_BE_NEW, ret);
    AUTO_FREE char *parent = path_parent(path);

    if (result == -ENOENT && !str_eq(parent, path)) {
        resolved_close(ret);
        result = resolve_even_if_missing(parent, LOOKUP_FOLLOW, ret);
        if (result < 0)
            return result;
        AUTO_FREE char *whole = path_clean(ret->target.path, path_base(path));

        /* A ".." may have led back to where names exist, and are perhaps links. */
        if (target_exists(&ret->target) || str_eq(path_base(path), "..")) {
            resolved_close(ret);
            return resolve_path(&nobody, AT_FDCWD, whole, lookup | LOOKUP_MAY_BE_NEW, ret);
        }
        if (strlen(whole) >= sizeof(ret->target.path))
            return -ENAMETOOLONG;
        memcpy(ret->target.path, whole, strlen(whole) + 1);
    }
    if (result == 0 && !target_exists(&ret->target))
        ret->target.st.st_mode = S_IFREG | 0644;
    return result;
}
