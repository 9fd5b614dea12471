/*
 * A file is the format's name, a line with the checksum of the rest, and pairs of a workspace and a word, each ending
 * in a NUL. It is named by a hash of the workspace, so only by accident does it hold another's pairs.
 */
#include "config/kept_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/hash.h"
#include "common/path.h"

#define FORMAT_NAME "pegg-run grants "
#define FORMAT_VERSION 1
#define MAX_BYTES (1024 * 1024)

static char *folder_of(const struct config *config)
{
    return path_join(config->pegg_home, "grants");
}

static char *file_of(const struct config *config)
{
    return xformat("%s/grants/%016" PRIx64, config->pegg_home,
                   hash_bytes(config->workspace, strlen(config->workspace)));
}

static char *head_for(const char *pairs, size_t length)
{
    return xformat(FORMAT_NAME "%d\n%016" PRIx64 "\n", FORMAT_VERSION, hash_bytes(pairs, length));
}

static int parse(const struct buf *stored, struct strlist *pairs)
{
    AUTO_FREE char *any_head = head_for("", 0);
    const char *text = buf_str(stored), *end = text + stored->length;
    size_t head_length = strlen(any_head);

    if (str_starts(text, FORMAT_NAME) && strtol(text + strlen(FORMAT_NAME), NULL, 10) > FORMAT_VERSION)
        return -EPROTONOSUPPORT;
    if (stored->length <= head_length || end[-1])
        return -EBADMSG;
    AUTO_FREE char *head = head_for(text + head_length, stored->length - head_length);

    if (!str_starts(text, head))
        return -EBADMSG;
    for (const char *at = text + head_length; at < end; at += strlen(at) + 1)
        strlist_add(pairs, at);
    return pairs->count % 2 ? -EBADMSG : 0;
}

/* Returns -EBADMSG for a damaged file. */
static int read_pairs(const struct config *config, struct strlist *pairs, struct error *error)
{
    AUTO_FREE char *path = file_of(config);
    AUTO_BUF struct buf stored = { 0 };
    int result = file_read_at(AT_FDCWD, path, O_NOFOLLOW, MAX_BYTES, &stored);

    /* A home folder that cannot be entered is someone else's, or the user's config would have stopped the run. */
    if (result == -ENOENT || result == -ENOTDIR || (result == -EACCES && access(config->pegg_home, X_OK) < 0))
        return 0;
    if (result == 0)
        result = parse(&stored, pairs);
    if (result == -EPROTONOSUPPORT)
        return error_set(error, result, "%s: a newer pegg-run stored this workspace's grants", path);
    if (result == -EBADMSG || result == -EFBIG)
        return error_set(error, -EBADMSG,
                         "%s: this workspace's kept grants are damaged (drop them all with `pegg-run grants remove`)",
                         path);
    return result < 0 ? error_set(error, result, "cannot read the kept grants in %s: %s", path, strerror(-result)) : 0;
}

int kept_file_read(const struct config *config, struct strlist *into, struct error *error)
{
    AUTO_STRLIST struct strlist pairs = { 0 };
    int result = read_pairs(config, &pairs, error);

    for (size_t i = 0; result == 0 && i < pairs.count; i += 2)
        if (str_eq(pairs.items[i], config->workspace))
            strlist_add(into, pairs.items[i + 1]);
    return result;
}

bool kept_file_any(const struct config *config)
{
    AUTO_FREE char *folder = folder_of(config);

    return access(folder, F_OK) == 0 || errno != ENOENT;
}

static int fail_to_write(const char *folder, int code, struct error *error)
{
    return error_set(error, code, "cannot keep grants in %s: %s", folder,
                     code == -E2BIG ? "they would take over 1 MiB" : strerror(-code));
}

int kept_file_lock(const struct config *config, struct error *error)
{
    AUTO_FREE char *folder = folder_of(config);
    AUTO_FREE char *path = path_join(folder, "lock");
    int result = folder_make_all(folder, 0700);
    AUTO_CLOSE int fd = result < 0 ? result : file_open_own(path, O_RDWR);

    result = fd < 0 ? fd : or_errno(TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)));
    return result < 0 ? fail_to_write(folder, result, error) : fd_take(&fd);
}

static void add_pair(struct buf *out, const char *workspace, const char *word)
{
    buf_add(out, workspace, strlen(workspace) + 1);
    buf_add(out, word, strlen(word) + 1);
}

static int replace(const char *folder, const char *name, const struct buf *pairs)
{
    AUTO_CLOSE int dir = or_errno(open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC));
    AUTO_FREE char *head = head_for(buf_str(pairs), pairs->length);
    AUTO_BUF struct buf stored = { 0 };

    if (dir < 0)
        return dir;
    folder_clear_leftovers(dir);
    if (!pairs->length)
        return unlinkat(dir, name, 0) < 0 && errno != ENOENT ? -errno : 0;
    buf_add_str(&stored, head);
    buf_add(&stored, pairs->data, pairs->length);
    return stored.length > MAX_BYTES ? -E2BIG : file_replace_at(dir, name, 0600, stored.data, stored.length, true);
}

int kept_file_write(const struct config *config, const struct strlist *words, struct error *error)
{
    AUTO_FREE char *folder = folder_of(config);
    AUTO_FREE char *path = file_of(config);
    AUTO_STRLIST struct strlist old = { 0 };
    AUTO_BUF struct buf pairs = { 0 };
    int result = read_pairs(config, &old, error);

    if (result < 0 && (result != -EBADMSG || words->count))
        return result;
    for (size_t i = 0; result == 0 && i < old.count; i += 2)
        if (!str_eq(old.items[i], config->workspace))
            add_pair(&pairs, old.items[i], old.items[i + 1]);
    for (size_t i = 0; i < words->count; i++)
        add_pair(&pairs, config->workspace, words->items[i]);
    result = replace(folder, path_base(path), &pairs);
    return result < 0 ? fail_to_write(folder, result, error) : 0;
}
