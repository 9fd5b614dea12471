#include "config/link_memo.h"

static int recall(const struct link_memo *memo, const char *path, size_t length)
{
    const int *error = map_get(&memo->errors, path, length);

    return error ? *error : 0;
}

static int ask(const char *path, char ret[PATH_MAX])
{
    int length = or_errno(readlink(path, ret, PATH_MAX - 1));

    ret[length < 0 ? 0 : length] = '\0';
    return length;
}

int link_memo_read(struct link_memo *memo, const char *path, char ret[PATH_MAX])
{
    if (!memo)
        return ask(path, ret);
    size_t length = strlen(path);
    const char *slash = memrchr(path, '/', length);
    int result = recall(memo, path, length);

    if (result)
        return result;
    result = slash && recall(memo, path, (size_t)(slash - path)) == -ENOENT ? -ENOENT : ask(path, ret);
    if (result == -ENOENT || result == -EINVAL)
        *(int *)map_put(&memo->errors, path, length, sizeof(result)) = result;
    return result;
}

void link_memo_free(struct link_memo *memo)
{
    map_free(&memo->errors);
}
