#include "undo/writer.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "changes/attributes.h"
#include "common/file.h"
#include "common/hash.h"
#include "common/path.h"
#include "proc/outside.h"
#include "resolve/resolve.h"
#include "state/store.h"

/* The broker's threads cannot reach the journal's folder, so each use of a name there is a job for another. */
struct job {
    const char *folder;
    const char *name;
    int flags;
    struct large_file *large;
};

static int open_in_folder(void *context)
{
    const struct job *job = context;
    AUTO_FREE char *path = path_join(job->folder, job->name);
    int fd = job->flags & O_EXCL ? file_open_own(path, job->flags) : or_errno(open(path, job->flags | O_CLOEXEC));

    if (fd == -ENOENT && (job->flags & O_EXCL) && (fd = folder_make_all(job->folder, 0700)) == 0)
        fd = file_open_own(path, job->flags);
    return fd;
}

static int remove_in_folder(void *context)
{
    const struct job *job = context;
    AUTO_FREE char *path = path_join(job->folder, job->name);

    return or_errno(unlink(path));
}

static int create(const struct writer *writer, const char *name)
{
    return outside_call(open_in_folder, &(struct job){ writer->folder, name, .flags = O_RDWR | O_EXCL });
}

static void remove_name(const struct writer *writer, const char *name)
{
    outside_call(remove_in_folder, &(struct job){ writer->folder, .name = name });
}

void writer_start(struct writer *writer, const char *folder, const char *name, uint32_t flags,
                  const struct strlist *strings)
{
    *writer = (struct writer){ .folder = folder, .file = -1, .outputs = -1 };
    snprintf(writer->name.text, sizeof(writer->name.text), "%s", name);
    for (size_t i = 0; i < strings->count; i++)
        buf_add(&writer->strings, strings->items[i], strlen(strings->items[i]) + 1);
    writer->head = (struct step_head){ .started = clock_ns(CLOCK_REALTIME),
                                       .flags = flags,
                                       .strings_length = (uint32_t)writer->strings.length };
    memcpy(writer->head.magic, STEP_MAGIC, sizeof(writer->head.magic));
    writer->head.checksum = step_head_checksum(&writer->head, writer->strings.data);
    buf_add(&writer->pending, &writer->head, sizeof(writer->head));
    buf_add(&writer->pending, writer->strings.data, writer->strings.length);
}

static void add_record(struct buf *out, struct record *record, const char *data)
{
    record->checksum = record_checksum(record, data);
    buf_add(out, record, sizeof(*record));
    buf_add(out, data, record->data_length);
}

void writer_add(struct writer *writer, struct record record, const char *path)
{
    record.data_length = path ? strlen(path) : 0;
    add_record(&writer->pending, &record, path ?: "");
}

void writer_add_attributes(struct writer *writer, uint32_t file, const struct buf *list)
{
    for (size_t at = 0, length; (length = attributes_entry_length(buf_str(list) + at, list->length - at)); at += length)
        add_record(&writer->pending, &(struct record){ RECORD_ATTRIBUTE, .file = file, .data_length = length },
                   list->data + at);
}

/* Adds all of `bytes` to a file that is `*length` long, or none. */
static int append(int fd, uint64_t *length, const struct buf *bytes)
{
    int result = fd_write_all(fd, bytes->data, bytes->length);

    if (result == 0)
        *length += bytes->length;
    else if (ftruncate(fd, (off_t)*length) < 0 || lseek(fd, (off_t)*length, SEEK_SET) < 0)
        return -errno;
    return result;
}

int writer_flush(struct writer *writer)
{
    if (!writer->pending.length)
        return 0;
    if (writer->file < 0) {
        int fd = create(writer, writer->name.text);

        writer->has_no_home = store_lacks_home(fd);
        if (fd < 0)
            return fd;
        writer->file = fd;
        /* It shows that the step is open. Without locks it passes for one whose run was killed. */
        (void)store_lock(fd);
    }
    int result = append(writer->file, &writer->length, &writer->pending);
    if (result == 0)
        buf_set_length(&writer->pending, 0);
    return result;
}

static int open_content(const struct target *target)
{
    int fd = fd_reopen(target->fd, O_RDONLY | O_NONBLOCK);

    if (fd != -EACCES || !fd_make_readable(target->fd, target->st.st_mode))
        return fd;
    fd = fd_reopen(target->fd, O_RDONLY | O_NONBLOCK);
    fd_restore_mode(target->fd, target->st.st_mode);
    return fd;
}

static int read_content(const struct target *target, struct buf *into)
{
    if (S_ISLNK(target->st.st_mode)) {
        int length = or_errno(readlinkat(target->fd, "", buf_reserve(into, PATH_MAX), PATH_MAX));

        buf_set_length(into, length < 0 ? 0 : (size_t)length);
        return length < 0 ? length : 0;
    }
    if (!target->st.st_size)
        return 0;
    AUTO_CLOSE int fd = open_content(target);
    size_t room = (size_t)target->st.st_size + 1;
    int length = fd < 0 ? fd : or_errno(read(fd, buf_reserve(into, room), room));

    buf_set_length(into, length < 0 ? 0 : (size_t)length);
    return length < 0 ? length : length == target->st.st_size ? 0 : fd_read_all(fd, 16 * WRITER_SMALL_BYTES, into);
}

static int append_to_outputs(struct writer *writer, const struct buf *text, struct kept_content *content)
{
    if (writer->outputs < 0) {
        int fd = create(writer, kept_content_file(writer->name.text, content).text);

        if (fd < 0)
            return fd;
        writer->outputs = fd;
    }
    content->offset = writer->outputs_length;
    return append(writer->outputs, &writer->outputs_length, text);
}

int writer_keep_small(struct writer *writer, uint32_t file, const struct target *target, bool is_output,
                      struct kept_content *ret)
{
    AUTO_BUF struct buf text = { 0 };
    int result = is_output && writer->file < 0 ? writer_flush(writer) : 0;
    size_t was_pending = writer->pending.length;

    if (result == 0)
        result = read_content(target, &text);
    struct record record = { RECORD_CONTENT, .file = file, .data_length = is_output ? 0 : text.length };

    record.content = (struct kept_content){ .place = is_output ? CONTENT_IN_OUTPUTS : CONTENT_IN_STEP,
                                            .offset = writer->length + was_pending + sizeof(record),
                                            .length = text.length,
                                            .checksum = hash_bytes(buf_str(&text), text.length) };
    if (result == 0 && is_output)
        result = append_to_outputs(writer, &text, &record.content);
    if (result < 0)
        return result;
    add_record(&writer->pending, &record, buf_str(&text));
    result = writer_flush(writer);
    if (result < 0)
        buf_set_length(&writer->pending, was_pending);
    else
        *ret = record.content;
    return result;
}

static int link_large(void *context)
{
    const struct job *job = context;
    AUTO_FREE char *path = path_join(job->folder, job->name);

    return or_errno(linkat(AT_FDCWD, fd_path(job->large->target->fd).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW));
}

static int copy_large(void *context)
{
    struct job *job = context;
    struct large_file *file = job->large;
    AUTO_FREE char *path = path_join(job->folder, job->name);
    AUTO_CLOSE int from = open_content(file->target);
    AUTO_CLOSE int to = from < 0 ? from : open_in_folder(job);
    if (to < 0 || ioctl(to, FICLONE, from) == 0)
        return to < 0 ? to : 0;

    int result = file->may_copy ? fd_copy_span(to, from, 0, file->content.length) : -EFBIG;
    file->was_copied = result == 0;
    if (result < 0)
        unlink(path);
    return result;
}

int writer_keep_large(const struct writer *writer, struct large_file *file)
{
    struct kept_content link = file->content;

    link.number = file->link_number;
    struct step_name name = kept_content_file(writer->name.text, &link);
    file->was_linked =
        link.number && outside_call(link_large, &(struct job){ writer->folder, name.text, .large = file }) == 0;
    if (file->was_linked) {
        file->content = link;
        return 0;
    }
    name = kept_content_file(writer->name.text, &file->content);
    return outside_call(copy_large, &(struct job){ writer->folder, name.text, O_WRONLY | O_EXCL, file });
}

void writer_drop_large(const struct writer *writer, const struct kept_content *content)
{
    remove_name(writer, kept_content_file(writer->name.text, content).text);
}

static void writer_free(struct writer *writer)
{
    fd_close(&writer->file);
    fd_close(&writer->outputs);
    buf_free(&writer->strings);
    buf_free(&writer->pending);
}

int writer_end(struct writer *writer, uint32_t flags)
{
    int result = writer_flush(writer);

    writer->head.length = writer->length;
    writer->head.flags |= flags;
    writer->head.checksum = step_head_checksum(&writer->head, writer->strings.data);
    if (!writer->length)
        writer_discard(writer);
    else if (result == 0 && pwrite(writer->file, &writer->head, sizeof(writer->head), 0) < 0)
        result = -errno;
    writer_free(writer);
    return result;
}

void writer_discard(struct writer *writer)
{
    if (writer->outputs >= 0)
        writer_drop_large(writer, &(struct kept_content){ .place = CONTENT_IN_OUTPUTS });
    if (writer->file >= 0)
        remove_name(writer, writer->name.text);
    writer_free(writer);
}

int writer_amend(const char *folder, const char *name, struct record record)
{
    AUTO_CLOSE int fd = outside_call(open_in_folder, &(struct job){ folder, name, .flags = O_WRONLY | O_APPEND });

    record.checksum = record_checksum(&record, "");
    return fd < 0 ? fd : fd_write_all(fd, &record, sizeof(record));
}
