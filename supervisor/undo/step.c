#include "undo/step.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/file.h>

#include "changes/attributes.h"
#include "common/file.h"
#include "common/hash.h"
#include "state/store.h"

#define MAX_STRINGS_BYTES (16 << 20)
#define MAX_DATA_BYTES (XATTR_SIZE_MAX + PATH_MAX)

size_t step_name_length(const char *name)
{
    size_t run = strspn(name, "0123456789abcdefghijklmnopqrstuvwxyz");
    size_t digits = run == RUN_ID_LENGTH && name[run] == '.' ? strspn(name + run + 1, "0123456789") : 0;

    return digits && digits < 10 ? run + 1 + digits : 0;
}

static bool has_magic(const struct step *step, const char *magic)
{
    return memcmp(step->head.magic, magic, sizeof(step->head.magic)) == 0;
}

static int read_strings(int fd, struct step *step)
{
    size_t length = step->head.strings_length;

    if (!(has_magic(step, STEP_MAGIC) || has_magic(step, STEP_MAGIC_1)) || length > MAX_STRINGS_BYTES)
        return -EBADMSG;
    step->strings = xcalloc(length + 3, 1);
    if (read(fd, step->strings, length) != (ssize_t)length ||
        step_head_checksum(&step->head, step->strings) != step->head.checksum)
        return -EBADMSG;
    step->workspace = step->strings;
    step->command = strchr(step->workspace, '\0') + 1;
    step->title = strchr(step->command, '\0') + 1;
    for (const char *at = strchr(step->title, '\0') + 1; at < step->strings + length; at += strlen(at) + 1)
        strlist_add(&step->undone, at);
    return 0;
}

int step_open(int folder, const char *name, struct step *ret)
{
    AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat st;

    *ret = (struct step){ .folder = folder, .number = (unsigned)strtoul(name + RUN_ID_LENGTH + 1, NULL, 10) };
    snprintf(ret->name.text, sizeof(ret->name.text), "%s", name);
    if (fd < 0 || fstat(fd, &st) < 0)
        return -errno;
    ret->last_written = timespec_ns(st.st_mtim);
    /* Its writer ends a step before it lets go, so the lock is asked first. */
    bool is_open = flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    ssize_t got = read(fd, &ret->head, sizeof(ret->head));
    int result = got == sizeof(ret->head) ? read_strings(fd, ret) : -EBADMSG;

    ret->end = is_open ? STEP_IS_OPEN : result == 0 && ret->head.length ? STEP_ENDED : STEP_WAS_KILLED;
    if (result < 0)
        ret->head = (struct step_head){ .started = ret->last_written };
    return result < 0 && (is_open || !got) ? -ENODATA : result;
}

static bool add_before(struct step *step, const struct record *record, const char *path)
{
    if (path[0] != '/' || record->data_length >= PATH_MAX || record->file > step->file_count)
        return false;
    if (record->file == step->file_count) {
        step->files = array_grow(step->files, step->file_count, sizeof(*step->files));
        step->files[step->file_count++] = (struct step_file){ .state = record->state };
    }
    step->paths = array_grow(step->paths, step->path_count, sizeof(*step->paths));
    step->paths[step->path_count++] = (struct step_path){ xstrdup(path), record->file, record->git, record->keeping,
                                                          .protection = record->protection };
    return true;
}

static bool add_record(struct step *step, const struct record *record, const char *data)
{
    switch (record->kind) {
    case RECORD_BEFORE:
        return add_before(step, record, data);
    case RECORD_CONTENT:
        if (!record->file || record->file >= step->file_count || record->content.place > CONTENT_IN_OUTPUT_FILE)
            return false;
        step->files[record->file].content = record->content;
        return true;
    case RECORD_AFTER:
        if (!record->number || record->number > step->path_count)
            return false;
        step->paths[record->number - 1].has_after = true;
        step->paths[record->number - 1].marks = record->marks;
        step->paths[record->number - 1].after = record->state;
        return true;
    case RECORD_NOT_KEPT:
        strlist_add(&step->not_kept, data);
        return true;
    case RECORD_ATTRIBUTE:
        if (!record->file || record->file >= step->file_count ||
            attributes_entry_length(data, record->data_length) != record->data_length)
            return false;
        buf_add(&step->files[record->file].attributes, data, record->data_length);
        return true;
    default:
        return false;
    }
}

/* Returns how far the records are whole, or -EBADMSG. A kill can cut the last short, and its change was not made. */
static int64_t read_records(struct step *step, FILE *file, int64_t size)
{
    int64_t at = (int64_t)(sizeof(step->head) + step->head.strings_length);
    struct record record;
    char data[MAX_DATA_BYTES];

    fseeko(file, at, SEEK_SET);
    while (fread(&record, sizeof(record), 1, file) == 1) {
        bool is_content = record.kind == RECORD_CONTENT;

        if (is_content ? record_checksum(&record, "") != record.checksum : record.data_length >= sizeof(data))
            return -EBADMSG;
        int64_t end = at + (int64_t)(sizeof(record) + record.data_length);
        if (end > size || (is_content ? fseeko(file, end, SEEK_SET) < 0
                                      : fread(data, 1, record.data_length, file) != record.data_length))
            break;
        data[is_content ? 0 : record.data_length] = '\0';
        if (record_checksum(&record, data) != record.checksum || !add_record(step, &record, data))
            return -EBADMSG;
        at = end;
    }
    return at;
}

/* A run that was killed between linking a file here and removing its name has left it with two. */
static void drop_shared_links(struct step *step)
{
    struct stat st;

    for (const struct step_path *path = step->paths; path < step->paths + step->path_count; path++) {
        struct step_file *file = &step->files[path->file];
        struct kept_content link = { path->keeping == KEEP_OUTPUT ? CONTENT_IN_OUTPUT_FILE : CONTENT_IN_FILE,
                                     .number = KEPT_LINK_NUMBER(path->file) };
        bool is_recorded = file->content.place >= CONTENT_IN_FILE;
        struct step_name name = kept_content_file(step->name.text, is_recorded ? &file->content : &link);

        if (!S_ISREG(file->state.mode))
            continue;
        if (fstatat(step->folder, name.text, &st, 0) == 0 && st.st_nlink > 1 && st.st_ino == file->state.inode)
            unlinkat(step->folder, name.text, 0);
        if (is_recorded && faccessat(step->folder, name.text, F_OK, 0) < 0)
            file->content.place = CONTENT_IN_PLACE;
    }
}

static void free_attributes(struct step *step)
{
    for (size_t i = 0; i < step->file_count; i++)
        buf_free(&step->files[i].attributes);
}

int step_read(struct step *step, struct error *error)
{
    if (step->is_read)
        return 0;
    int fd = openat(step->folder, step->name.text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    struct stat st;

    if (!file || fstat(fd, &st) < 0)
        return error_set(error, -errno, "cannot read the journal of %s: %s", step->name.text, strerror(errno));
    if (!step->files)
        step->files = array_grow(NULL, 0, sizeof(*step->files));
    step->files[0] = (struct step_file){ 0 };
    free_attributes(step);
    step->file_count = 1;
    int64_t whole = step->workspace ? read_records(step, file, st.st_size) : -EBADMSG;
    fclose(file);
    if (whole < (int64_t)step->head.length)
        return error_set(error, -EBADMSG, "the journal of %s is damaged", step->name.text);
    if (step->end == STEP_WAS_KILLED)
        drop_shared_links(step);
    step->is_read = true;
    return 0;
}

void step_free(struct step *step)
{
    for (size_t i = 0; i < step->path_count; i++)
        free(step->paths[i].path);
    free(step->paths);
    free_attributes(step);
    free(step->files);
    free(step->strings);
    strlist_free(&step->undone);
    strlist_free(&step->not_kept);
}

void step_add_not_kept(const struct step *step, struct strlist *folders)
{
    for (size_t i = 0; i < step->not_kept.count; i++)
        if (!strlist_has(folders, step->not_kept.items[i]))
            strlist_add(folders, step->not_kept.items[i]);
}

const struct buf *step_attributes(const struct step *step, const struct step_path *path)
{
    return has_magic(step, STEP_MAGIC) ? &step->files[path->file].attributes : NULL;
}

bool step_changed(const struct step *step, const struct step_path *path)
{
    const struct step_file *before = &step->files[path->file];

    return !path->has_after || (path->marks & (AFTER_STILL_OPEN | AFTER_NEW_ATTRIBUTES)) ||
           (!(path->marks & AFTER_AS_BEFORE) &&
            !file_state_unchanged(&before->state, before->content.place, &path->after));
}

int step_load_content(const struct step *step, const struct kept_content *content, struct buf *text, int out)
{
    AUTO_CLOSE int fd =
        openat(step->folder, kept_content_file(step->name.text, content).text, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_BUF struct buf own = { 0 };
    struct stat st;

    if (fd < 0)
        return -errno;
    if (content->place >= CONTENT_IN_FILE && !text) {
        if (fstat(fd, &st) < 0 || (uint64_t)st.st_size < content->length)
            return -EBADMSG;
        return out < 0 ? 0 : fd_copy_span(out, fd, 0, content->length);
    }
    struct buf *bytes = text ?: &own;
    char *at = buf_reserve(bytes, content->length);
    if (pread(fd, at, content->length, (off_t)content->offset) != (ssize_t)content->length ||
        (content->place < CONTENT_IN_FILE && hash_bytes(at, content->length) != content->checksum))
        return -EBADMSG;
    buf_set_length(bytes, bytes->length + content->length);
    return out < 0 ? 0 : fd_write_all(out, at, content->length);
}
