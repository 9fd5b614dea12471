#include "session/info.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/path.h"

#define FORMAT "pegg-run session 1"
#define ALPHANUMERICS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum {
    INFO_LIMIT = 3 * PATH_MAX,
};

void session_info_free(struct session_info *info)
{
    free(info->workspace);
    free(info->temp);
    *info = (struct session_info){ 0 };
}

int session_check_name(const char *name, struct error *error)
{
    if (strspn(name, ALPHANUMERICS "_") && !name[strspn(name, ALPHANUMERICS "_.-:@+=")] &&
        strlen(name) <= SESSION_NAME_LIMIT)
        return 0;
    return error_set(error, -EINVAL,
                     "\"%.64s\" cannot name a session: use up to %d letters, digits and _ . - : @ + =, starting with a "
                     "letter or a digit",
                     name, SESSION_NAME_LIMIT);
}

char *sessions_folder(const char *pegg_home)
{
    return path_join(pegg_home, "sessions/v1");
}

char *session_folder(const char *pegg_home, const char *name)
{
    AUTO_FREE char *all = sessions_folder(pegg_home);

    return path_join(all, name);
}

int session_open_folder(const char *pegg_home, const char *name)
{
    AUTO_FREE char *path = session_folder(pegg_home, name);

    return or_errno(open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

/* The format's name, the workspace and the temp folder, each with a NUL. */
int session_info_write(int dir, const struct session_info *info)
{
    AUTO_BUF struct buf text = { 0 };

    buf_format(&text, "%s%c%s%c%s%c", FORMAT, '\0', info->workspace, '\0', info->temp, '\0');
    int result = file_replace_at(dir, SESSION_INFO, 0600, text.data, text.length, false);
    if (result < 0)
        return result;
    AUTO_CLOSE int fd = openat(dir, SESSION_INFO, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    return fd < 0 || fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }) < 0 ? -errno : fd_take(&fd);
}

int session_info_read(int dir, struct session_info *ret)
{
    AUTO_CLOSE int fd = or_errno(openat(dir, SESSION_INFO, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    AUTO_BUF struct buf text = { 0 };
    struct flock lock = { .l_type = F_RDLCK };
    int result = fd < 0 ? fd : fd_read_all(fd, INFO_LIMIT, &text);

    if (result < 0)
        return result;
    if (text.length <= sizeof(FORMAT) || !str_eq(text.data, FORMAT))
        return -EBADMSG;
    const char *workspace = text.data + sizeof(FORMAT), *temp = workspace + strlen(workspace) + 1;
    const char *end = text.data + text.length;
    if (temp >= end || temp + strlen(temp) + 1 != end || workspace[0] != '/' || temp[0] != '/')
        return -EBADMSG;
    *ret = (struct session_info){ xstrdup(workspace), xstrdup(temp) };
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

int session_find(const char *pegg_home, const char *name, struct session_info *ret)
{
    AUTO_CLOSE int dir = session_open_folder(pegg_home, name);
    int result = dir < 0 ? dir : session_info_read(dir, ret);

    if (result > 0)
        return fd_take(&dir);
    session_info_free(ret);
    return result < 0 ? result : -ESRCH;
}
