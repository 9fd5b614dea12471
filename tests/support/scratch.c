#include "tests/support/scratch.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "common/file.h"
#include "common/path.h"
#include "common/strlist.h"
#include "common/util.h"

static struct strlist folders;
static pid_t owner;

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *where)
{
    (void)st, (void)type, (void)where;
    (void)remove(path);
    return 0;
}

static void remove_folders(void)
{
    if (getpid() != owner)
        return;
    for (size_t i = 0; i < folders.count; i++)
        nftw(folders.items[i], remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    strlist_free(&folders);
}

const char *scratch_folder(void)
{
    /* The broker can reach all of /tmp, and few projects lie there. */
    const char *base = getenv("TMPDIR") ?: access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
    AUTO_FREE char *pattern = path_join(base, "pegg-test-XXXXXX");

    cr_assert_not_null(mkdtemp(pattern), "cannot make %s", pattern);
    if (!owner) {
        owner = getpid();
        cr_assert_eq(atexit(remove_folders), 0);
    }
    strlist_take(&folders, realpath(pattern, NULL));
    return folders.items[folders.count - 1];
}

void scratch_write(const char *folder, const char *name, const char *text)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *parent = path_parent(path);

    cr_assert_eq(folder_make_all(parent, 0755), 0, "cannot make %s", parent);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    cr_assert_geq(fd, 0, "cannot write %s", path);
    cr_assert_eq(fd_write_all(fd, text, strlen(text)), 0);
}

struct strlist scratch_names(const char *folder)
{
    struct strlist names = { 0 };
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);

    for (int i = 0; i < count; i++) {
        if (!str_eq(entries[i]->d_name, ".") && !str_eq(entries[i]->d_name, ".."))
            strlist_add(&names, entries[i]->d_name);
        free(entries[i]);
    }
    return names;
}

uint32_t random_below(uint64_t *seed, uint32_t bound)
{
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(((*seed >> 32) * bound) >> 32);
}

static int64_t wall_clock_ms(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void await_later_file_times(int ms)
{
    for (int64_t latest = wall_clock_ms(CLOCK_REALTIME) + ms; wall_clock_ms(CLOCK_REALTIME_COARSE) <= latest;)
        usleep(1000);
}
