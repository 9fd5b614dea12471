#include "config/trust.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/map.h"
#include "common/path.h"

#define RECORD_VERSION "pegg-run trust 1\n"

/* A hash of the path only says where to look: a record holds its path, and paths with one hash take a slot each. */
#define SLOT_COUNT 8

static char *slot_path(const struct config *config, const char *path, int slot)
{
    uint64_t hash = hash_bytes(path, strlen(path));

    return slot ? xformat("%s/trust/%016" PRIx64 "-%d", config->pegg_home, hash, slot)
                : xformat("%s/trust/%016" PRIx64, config->pegg_home, hash);
}

/* A record is the version, the path, a NUL and the content. */
static void add_head(struct buf *out, const char *path)
{
    buf_add_str(out, RECORD_VERSION);
    buf_add(out, path, strlen(path) + 1);
}

/* Where the record of a path is, or would go. */
struct search {
    char *own;
    char *vacant;
    struct buf stored; /* The bytes of `own`. */
    int failure;       /* Why some slot could not be read, or 0. */
};

static void search_free(struct search *search)
{
    free(search->own);
    free(search->vacant);
    buf_free(&search->stored);
}

/* Revoking leaves gaps, so a vacant slot does not end the search. */
static struct search find_record(const struct config *config, const char *path)
{
    AUTO_BUF struct buf head = { 0 };
    struct search search = { 0 };

    add_head(&head, path);
    for (int slot = 0; slot < SLOT_COUNT && !search.own; slot++) {
        char *file = slot_path(config, path, slot);

        buf_free(&search.stored);
        int result = file_read_at(AT_FDCWD, file, O_NOFOLLOW, DOCUMENT_MAX_SIZE + 2 * PATH_MAX, &search.stored);

        if (result < 0 && result != -ENOENT)
            search.failure = result;
        if (result >= 0 && search.stored.length >= head.length &&
            memcmp(search.stored.data, head.data, head.length) == 0)
            search.own = file;
        else if (result == -ENOENT && !search.vacant)
            search.vacant = file;
        else
            free(file);
    }
    return search;
}

static void build_record(const struct document *document, struct buf *out)
{
    add_head(out, document->path);
    buf_add(out, document->bytes.data, document->bytes.length);
}

enum trust trust_check(const struct config *config, const struct document *document)
{
    AUTO(search_free) struct search search = find_record(config, document->path);
    AUTO_BUF struct buf wanted = { 0 };

    if (!search.own)
        return TRUST_NONE;
    build_record(document, &wanted);
    bool same = buf_equals(&search.stored, &wanted);

    return same ? TRUST_ACCEPTED : TRUST_CHANGED;
}

static int write_record(const char *folder, const struct config *config, const struct document *document)
{
    int result = folder_make_all(folder, 0700);
    AUTO_CLOSE int dir = result < 0 ? result : or_errno(open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC));

    if (dir < 0)
        return dir;
    AUTO(search_free) struct search search = find_record(config, document->path);
    AUTO_BUF struct buf record = { 0 };
    const char *file = search.own ? search.own : search.vacant;

    if (!file)
        return search.failure ? search.failure : -EEXIST;
    build_record(document, &record);
    folder_clear_leftovers(dir);
    return file_replace_at(dir, path_base(file), 0600, record.data, record.length, true);
}

int trust_accept(const struct config *config, const struct document *document, struct error *error)
{
    AUTO_FREE char *folder = path_join(config->pegg_home, "trust");
    int result = write_record(folder, config, document);

    return result < 0 ? error_set(error, result, "cannot record the trust in %s: %s", folder,
                                  result == -EEXIST ? "other files' records have every name that it could take"
                                                    : strerror(-result))
                      : 0;
}

int trust_revoke(const struct config *config, const char *path, struct error *error)
{
    for (int removed = 0;; removed = 1) {
        AUTO(search_free) struct search search = find_record(config, path);

        if (!search.own && search.failure)
            return error_set(error, search.failure, "cannot read a record in %s/trust: %s", config->pegg_home,
                             strerror(-search.failure));
        if (!search.own)
            return removed;
        if (unlink(search.own) < 0)
            return error_set(error, -errno, "cannot remove %s: %m", search.own);
    }
}
