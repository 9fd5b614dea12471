/* A file is a line with the format's name, then the pairs, each half ending in a NUL. */
#include "setup/record.h"

#include <fcntl.h>
#include <inttypes.h>

#include "common/file.h"
#include "common/hash.h"
#include "common/path.h"
#include "config/config.h"

#define FORMAT_NAME "pegg-run setup "
#define HEAD FORMAT_NAME "1\n"
#define MAX_BYTES (16 * 1024 * 1024)

int record_load(const char *agent, const char *folder, struct setup_record *ret, struct error *error)
{
    AUTO_FREE char *pegg_home = config_pegg_home();
    AUTO_BUF struct buf stored = { 0 };

    *ret = (struct setup_record){ .path = xformat("%s/setup/%s-%016" PRIx64, pegg_home, agent,
                                                  hash_bytes(folder, strlen(folder))) };
    int result = file_read_at(AT_FDCWD, ret->path, O_NOFOLLOW, MAX_BYTES, &stored);
    const char *text = buf_str(&stored), *end = text + stored.length;

    if (result == -ENOENT || result == -ENOTDIR)
        return 0;
    if (result < 0)
        return error_set(error, result, "cannot read %s: %s", ret->path, strerror(-result));
    ret->existed = true;
    if (str_starts(text, FORMAT_NAME) && strtol(text + strlen(FORMAT_NAME), NULL, 10) > 1)
        return error_set(error, -EPROTONOSUPPORT, "%s: a newer pegg-run set this agent up", ret->path);
    if (str_starts(text, HEAD) && !end[-1])
        for (const char *at = text + strlen(HEAD); at < end; at += strlen(at) + 1)
            strlist_add(&ret->pairs, at);
    if (ret->pairs.count && ret->pairs.count % 2 == 0)
        return 0;
    strlist_free(&ret->pairs);
    return error_set(error, -EBADMSG, "%s: is damaged; remove it, and MCP servers that are wrapped count as your own",
                     ret->path);
}

void record_free(struct setup_record *record)
{
    free(record->path);
    strlist_free(&record->pairs);
}

static char **find(const struct setup_record *record, enum note note, const char *subject)
{
    for (size_t i = 0; i < record->pairs.count; i += 2)
        if (record->pairs.items[i][0] == (char)note && str_eq(record->pairs.items[i] + 1, subject))
            return &record->pairs.items[i];
    return NULL;
}

const char *record_get(const struct setup_record *record, enum note note, const char *subject)
{
    char **pair = find(record, note, subject);

    return pair ? pair[1] : NULL;
}

void record_set(struct setup_record *record, enum note note, const char *subject, const char *text)
{
    char **pair = find(record, note, subject);

    if (pair && text && str_eq(pair[1], text))
        return;
    if (pair) {
        free(pair[0]);
        free(pair[1]);
        record->pairs.count -= 2;
        memmove(pair, pair + 2, (size_t)(record->pairs.items + record->pairs.count + 1 - pair) * sizeof(*pair));
    }
    if (text) {
        strlist_take(&record->pairs, xformat("%c%s", note, subject));
        strlist_add(&record->pairs, text);
    }
}

void record_missing_folders(struct setup_record *record, const char *path)
{
    AUTO_FREE char *parent = path_parent(path);

    if (access(parent, F_OK) == 0 || errno != ENOENT || str_eq(parent, path))
        return;
    record_missing_folders(record, parent);
    record_set(record, NOTE_FOLDER, parent, "");
}

int record_save(struct setup_record *record, struct error *error)
{
    AUTO_FREE char *folder = path_parent(record->path);
    AUTO_BUF struct buf stored = { 0 };

    record_missing_folders(record, record->path);
    buf_add_str(&stored, HEAD);
    for (size_t i = 0; i < record->pairs.count; i++)
        buf_add(&stored, record->pairs.items[i], strlen(record->pairs.items[i]) + 1);

    int result = stored.length > MAX_BYTES ? -EFBIG : folder_make_all(folder, 0700);
    AUTO_CLOSE int dir = result < 0 ? result : or_errno(open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC));

    result = dir < 0 ? dir : file_replace_at(dir, path_base(record->path), 0600, stored.data, stored.length, true);
    return result < 0
               ? error_set(error, result, "cannot keep a record in %s: %s (set PEGG_HOME)", folder, strerror(-result))
               : 0;
}

void record_remove(const struct setup_record *record)
{
    AUTO_FREE char *folder = path_parent(record->path);

    if (unlink(record->path) == 0)
        rmdir(folder);
    for (size_t i = record->pairs.count; i > 0; i -= 2)
        if (record->pairs.items[i - 2][0] == NOTE_FOLDER)
            rmdir(record->pairs.items[i - 2] + 1);
}
