#include "session/contents.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/folder.h"

#define RECORD "contents"

/* The time of birth tells a file from a later one with the same inode number. */
struct identity {
    uint64_t inode, born_seconds, born_nanoseconds;
};

struct walk {
    bool (*accept)(const struct identity *identity, void *context);
    void *context;
};

static bool accepts_all(struct walk *walk, int folder, const char *name);

static int visit_entry(void *walk, int folder, const struct dirent *entry)
{
    return !accepts_all(walk, folder, entry->d_name);
}

static bool accepts_all(struct walk *walk, int folder, const char *name)
{
    struct statx st = { 0 };

    if (statx(folder, name, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_INO | STATX_BTIME, &st) < 0 ||
        !walk->accept(&(struct identity){ st.stx_ino, (uint64_t)st.stx_btime.tv_sec, st.stx_btime.tv_nsec },
                      walk->context))
        return false;
    return !S_ISDIR(st.stx_mode) || folder_visit(folder, name, visit_entry, walk) == 0;
}

int session_contents_start(int dir)
{
    return or_errno(mknodat(dir, RECORD, S_IFREG | S_IRUSR | S_IWUSR, 0));
}

int session_contents_open(int dir)
{
    if (dir >= 0)
        return or_errno(openat(dir, RECORD, O_RDWR | O_APPEND | O_CLOEXEC));
    AUTO_CLOSE int record = memfd_create(RECORD, MFD_CLOEXEC);

    return record < 0 || fcntl(record, F_SETFL, O_APPEND) < 0 ? -errno : fd_take(&record);
}

static bool append(const struct identity *identity, void *record)
{
    return write(*(int *)record, identity, sizeof(*identity)) == sizeof(*identity);
}

void session_contents_add(int record, const char *path)
{
    (void)accepts_all(&(struct walk){ .accept = append, .context = &record }, AT_FDCWD, path);
}

void session_contents_load(int record, struct map *ret)
{
    struct identity batch[256];
    ssize_t got;

    for (off_t at = 0; (got = pread(record, batch, sizeof(batch), at)) > 0; at += got)
        for (size_t i = 0; i < (size_t)got / sizeof(*batch); i++)
            map_put(ret, &batch[i], sizeof(*batch), 1);
}

static bool is_made(const struct identity *identity, void *made)
{
    return map_get(made, identity, sizeof(*identity));
}

bool session_contents_cover(struct map *made, const char *path)
{
    return accepts_all(&(struct walk){ .accept = is_made, .context = made }, AT_FDCWD, path);
}
