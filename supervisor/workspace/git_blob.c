#include "workspace/git_blob.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/file.h"
#include "workspace/git_sha1.h"

const size_t git_hash_sizes[GIT_HASH_COUNT] = { [GIT_HASH_SHA1] = GIT_SHA1_SIZE, [GIT_HASH_SHA256] = 32 };

int git_blob_id(int fd, const struct stat *st, enum git_hash hash, uint8_t ret[GIT_HASH_MAX_SIZE])
{
    char chunk[16384];

    if (hash != GIT_HASH_SHA1)
        return -ENOTSUP;
    if (st->st_size > GIT_BLOB_MAX_BYTES)
        return -EFBIG;
    bool is_link = S_ISLNK(st->st_mode);
    AUTO_CLOSE int file = is_link ? -1 : fd_reopen(fd, O_RDONLY | O_NONBLOCK);
    if (!is_link && file < 0)
        return file;

    struct git_sha1 sha = git_sha1_start();
    git_sha1_add(&sha, chunk, (size_t)snprintf(chunk, sizeof(chunk), "blob %lld", (long long)st->st_size) + 1);
    for (off_t left = st->st_size; left > 0;) {
        ssize_t got = is_link ? readlinkat(fd, "", chunk, sizeof(chunk)) : read(file, chunk, sizeof(chunk));

        if (got <= 0 || got > left)
            return -EIO;
        git_sha1_add(&sha, chunk, (size_t)got);
        left -= got;
    }
    git_sha1_finish(&sha, ret);
    return 0;
}
