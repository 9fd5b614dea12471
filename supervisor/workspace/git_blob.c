#include "workspace/git_blob.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/file.h"
#include "proc/sha256.h"
#include "workspace/git_sha1.h"

const size_t git_hash_sizes[GIT_HASH_COUNT] = { GIT_SHA1_SIZE, SHA256_DIGEST_LENGTH };

struct digest {
    enum git_hash hash;
    struct git_sha1 sha1;
    SHA256_CTX sha256;
};

static void digest_add(struct digest *digest, const void *bytes, size_t length)
{
    if (digest->hash == GIT_HASH_SHA256)
        sha256_add(&digest->sha256, bytes, length);
    else
        git_sha1_add(&digest->sha1, bytes, length);
}

static int digest_blob(struct digest *digest, int fd, const struct stat *st)
{
    bool is_link = S_ISLNK(st->st_mode);
    AUTO_CLOSE int file = is_link ? -1 : fd_reopen(fd, O_RDONLY | O_NONBLOCK);
    char chunk[16384];

    if (!is_link && file < 0)
        return file;
    digest_add(digest, chunk, (size_t)snprintf(chunk, sizeof(chunk), "blob %lld", (long long)st->st_size) + 1);
    for (off_t left = st->st_size; left > 0;) {
        ssize_t got = is_link ? readlinkat(fd, "", chunk, sizeof(chunk)) : read(file, chunk, sizeof(chunk));

        if (got <= 0 || got > left)
            return -EIO;
        digest_add(digest, chunk, (size_t)got);
        left -= got;
    }
    return 0;
}

int git_blob_id(int fd, const struct stat *st, enum git_hash hash, uint8_t ret[GIT_HASH_MAX_SIZE])
{
    struct digest digest = { .hash = hash, .sha1 = git_sha1_start() };

    if (st->st_size > GIT_BLOB_MAX_BYTES)
        return -EFBIG;
    int result = hash == GIT_HASH_SHA256 ? sha256_start(&digest.sha256) : 0;
    if (result == 0)
        result = digest_blob(&digest, fd, st);
    if (result < 0)
        return result;

    if (hash == GIT_HASH_SHA256)
        sha256_finish(&digest.sha256, ret);
    else
        git_sha1_finish(&digest.sha1, ret);
    return 0;
}
