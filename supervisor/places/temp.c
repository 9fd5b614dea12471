#include "places/temp.h"

#include <sys/random.h>
#include <sys/stat.h>

#include "common/path.h"
#include "common/util.h"
#include "places/sweeper.h"

enum {
    NAME_TRIES = 100,
};

/* Short, since a socket's whole path has to fit in 108 bytes. */
static char *random_path(const char *parent)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    char name[] = "pegg-XXXXXX";
    uint64_t number;

    if (getrandom(&number, sizeof(number), GRND_INSECURE) < 0)
        return NULL;
    for (char *at = strchr(name, 'X'); *at; number /= strlen(letters))
        *at++ = letters[number % strlen(letters)];
    return path_join(parent, name);
}

int temp_make(const char *parent, char **ret_path)
{
    int result = -EEXIST;

    for (int tries = 0; result == -EEXIST && tries < NAME_TRIES; tries++) {
        AUTO_FREE char *path = random_path(parent);
        struct stat st = { 0 };

        if (!path)
            return -errno;
        sweeper_expect(path);
        result = mkdir(path, S_IRWXU) < 0 || lstat(path, &st) < 0 ? -errno : 0;
        if (result == 0) {
            sweeper_add(path, &st);
            *ret_path = xstrdup(path);
        } else {
            sweeper_forget(path);
        }
    }
    return result;
}

int temp_make_outside(const char *workspace, char **ret_path)
{
    const char *const parents[] = { getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm" };
    int result = -ENOENT;

    for (size_t i = 0; result < 0 && i < ARRAY_LEN(parents); i++) {
        AUTO_FREE char *parent = parents[i] && parents[i][0] == '/' ? realpath(parents[i], NULL) : NULL;
        /* A link in the workspace is a run's to aim. */
        bool is_chosen_by_run =
            parent && i == 0 && workspace && (path_within(parents[i], workspace) || path_within(parent, workspace));

        if (parent && !is_chosen_by_run)
            result = temp_make(parent, ret_path);
    }
    return result;
}

bool temp_is_own(const char *path)
{
    struct stat st;

    return lstat(path, &st) == 0 && S_ISDIR(st.st_mode) && st.st_uid == geteuid();
}
