#include "git/blob.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>

#include "common/file.h"
#include "common/path.h"
#include "git/config.h"
#include "git/folder.h"
#include "proc/sha.h"

const size_t git_hash_sizes[GIT_HASH_COUNT] = { SHA_DIGEST_LENGTH, SHA256_DIGEST_LENGTH };

struct digest {
    enum git_hash hash;
    SHA_CTX sha1;
    SHA256_CTX sha256;
};

/* Where a file's bytes go. With no digest they are only counted. */
struct sink {
    struct digest *digest;
    bool drops_cr; /* Before an LF. */
    bool holds_cr;
    off_t length;
};

static int digest_start(enum git_hash hash, struct digest *ret)
{
    *ret = (struct digest){ .hash = hash };
    return hash == GIT_HASH_SHA256 ? sha256_start(&ret->sha256) : sha1_start(&ret->sha1);
}

static void digest_add(struct digest *digest, const void *bytes, size_t length)
{
    if (digest->hash == GIT_HASH_SHA256)
        sha256_add(&digest->sha256, bytes, length);
    else
        sha1_add(&digest->sha1, bytes, length);
}

static void digest_finish(struct digest *digest, uint8_t ret[GIT_HASH_MAX_SIZE])
{
    if (digest->hash == GIT_HASH_SHA256)
        sha256_finish(&digest->sha256, ret);
    else
        sha1_finish(&digest->sha1, ret);
}

static void digest_add_header(struct digest *digest, off_t length)
{
    char header[32];

    digest_add(digest, header, (size_t)snprintf(header, sizeof(header), "blob %lld", (long long)length) + 1);
}

static void sink_put(struct sink *sink, const char *bytes, size_t length)
{
    sink->length += (off_t)length;
    if (sink->digest)
        digest_add(sink->digest, bytes, length);
}

static void sink_add(struct sink *sink, const char *at, const char *end)
{
    while (at < end) {
        const char *cr = sink->drops_cr ? memchr(at, '\r', (size_t)(end - at)) : NULL;

        if (sink->holds_cr && *at != '\n')
            sink_put(sink, "\r", 1);
        sink_put(sink, at, (size_t)((cr ?: end) - at));
        sink->holds_cr = cr != NULL;
        at = cr ? cr + 1 : end;
    }
}

static int pour(struct git_span span, struct sink *sink)
{
    char chunk[16384];

    for (off_t done = 0; done < span.size;) {
        size_t wanted = (size_t)MIN(span.size - done, (off_t)sizeof(chunk));
        ssize_t got =
            span.is_link ? readlinkat(span.fd, "", chunk, wanted) : pread(span.fd, chunk, wanted, span.offset + done);

        if (got <= 0)
            return -EIO;
        sink_add(sink, chunk, chunk + got);
        done += got;
    }
    sink_put(sink, "\r", sink->holds_cr);
    return 0;
}

static int digest_lfs_pointer(struct digest *digest, struct git_span span)
{
    AUTO_BUF struct buf pointer = { 0 };
    uint8_t sum[GIT_HASH_MAX_SIZE];
    struct digest content;
    int result = digest_start(GIT_HASH_SHA256, &content);

    if (result < 0 || (result = pour(span, &(struct sink){ .digest = &content })) < 0)
        return result;
    digest_finish(&content, sum);
    buf_add_str(&pointer, "version https://git-lfs.github.com/spec/v1\noid sha256:");
    for (size_t i = 0; i < sizeof(sum); i++)
        buf_format(&pointer, "%02x", sum[i]);
    buf_format(&pointer, "\nsize %lld\n", (long long)span.size);
    digest_add_header(digest, (off_t)pointer.length);
    digest_add(digest, pointer.data, pointer.length);
    return 0;
}

static int digest_content(struct digest *digest, struct git_span span, bool drops_cr)
{
    struct sink counted = { .drops_cr = true };
    int result = drops_cr ? pour(span, &counted) : 0;

    digest_add_header(digest, drops_cr ? counted.length : span.size);
    return result < 0 ? result : pour(span, &(struct sink){ .digest = digest, .drops_cr = drops_cr });
}

int git_span_id(struct git_span span, enum git_hash hash, enum git_form form, uint8_t ret[GIT_HASH_MAX_SIZE])
{
    struct digest digest;
    int result = span.size > GIT_BLOB_MAX_BYTES ? -EFBIG : digest_start(hash, &digest);

    if (result == 0)
        result = form == GIT_FORM_LFS ? digest_lfs_pointer(&digest, span)
                                      : digest_content(&digest, span, form == GIT_FORM_LF);
    if (result == 0)
        digest_finish(&digest, ret);
    return result;
}

int git_blob_id(int fd, const struct stat *st, enum git_hash hash, enum git_form form, uint8_t ret[GIT_HASH_MAX_SIZE])
{
    bool is_link = S_ISLNK(st->st_mode);
    AUTO_CLOSE int file = is_link ? -1 : fd_reopen(fd, O_RDONLY | O_NONBLOCK);

    return !is_link && file < 0
               ? file
               : git_span_id((struct git_span){ is_link ? fd : file, 0, st->st_size, is_link }, hash, form, ret);
}

enum git_hash git_hash_of(const char *git_folder)
{
    AUTO_FREE char *common = git_folder_common(git_folder);
    AUTO_FREE char *path = path_join(common, "config");
    AUTO_GIT_CONFIG struct git_config config = { 0 };

    git_config_read(path, &config);
    const char *format = git_config_get(&config, "extensions.objectformat");
    return format && str_eq(format, "sha256") ? GIT_HASH_SHA256 : GIT_HASH_SHA1;
}
