#include "config/trust.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/map.h"
#include "common/path.h"

#define RECORD_VERSION "pegg-run trust 1\n"

/* The hash only picks a name: a record holds the path too, so a collision can lose trust but not lend it. */
static char *record_path(const struct config *config, const char *path)
{
    return xformat("%s/trust/%016" PRIx64, config->pegg_home, hash_bytes(path, strlen(path)));
}

/* The version, the path, a NUL and the content. Returns the length of all but the content. */
static size_t build_record(const struct document *document, struct buf *out)
{
    buf_add_str(out, RECORD_VERSION);
    buf_add(out, document->path, strlen(document->path) + 1);
    buf_add(out, document->bytes.data, document->bytes.length);
    return out->length - document->bytes.length;
}

enum trust trust_check(const struct config *config, const struct document *document)
{
    AUTO_FREE char *path = record_path(config, document->path);
    AUTO_BUF struct buf stored = { 0 };
    AUTO_BUF struct buf wanted = { 0 };
    size_t head = build_record(document, &wanted);

    if (file_read_at(AT_FDCWD, path, O_NOFOLLOW, DOCUMENT_MAX_SIZE + 2 * PATH_MAX, &stored) < 0 ||
        stored.length < head || memcmp(stored.data, wanted.data, head) != 0)
        return TRUST_NONE;
    return stored.length == wanted.length && memcmp(stored.data, wanted.data, wanted.length) == 0 ? TRUST_ACCEPTED
                                                                                                  : TRUST_CHANGED;
}

int trust_accept(const struct config *config, const struct document *document, struct error *error)
{
    AUTO_FREE char *path = record_path(config, document->path);
    AUTO_FREE char *folder = path_parent(path);
    AUTO_BUF struct buf record = { 0 };
    int result = folder_make_all(folder, 0700);
    AUTO_CLOSE int dir = result < 0 ? result : or_errno(open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC));

    build_record(document, &record);
    folder_clear_leftovers(dir);
    result = dir < 0 ? dir : file_replace_at(dir, path_base(path), 0600, record.data, record.length, true);
    return result < 0 ? error_set(error, result, "cannot record the trust in %s: %s", folder, strerror(-result)) : 0;
}

int trust_revoke(const struct config *config, const char *path, struct error *error)
{
    AUTO_FREE char *record = record_path(config, path);

    if (unlink(record) == 0)
        return 1;
    return errno == ENOENT ? 0 : error_set(error, -errno, "cannot remove %s: %m", record);
}
