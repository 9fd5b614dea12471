#include "proc/cpu_quota.h"

#include <ctype.h>
#include <fcntl.h>

#include "common/path.h"
#include "common/util.h"

/* With no quota, the file starts with "max" or "-1". A container may see only the upper part of its group's path. */
static bool is_set_at_or_above(const char *root, char *group, const char *name)
{
    for (char *slash = strchr(group, '\0'); slash; slash = strrchr(group, '/')) {
        *slash = '\0';
        AUTO_FREE char *path = xformat("%s%s/%s", root, group, name);
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
        unsigned char first = 0;

        if (fd >= 0 && read(fd, &first, 1) == 1 && isdigit(first))
            return true;
    }
    return false;
}

/* Each line is NUMBER:CONTROLLERS:GROUP, with no controllers for version 2. */
bool cpu_quota_applies(const char *groups, const char *mount)
{
    AUTO_FREE char *text = xstrdup(groups);
    AUTO_FREE char *version_1 = path_join(mount, "cpu");

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");

        if (line && !controllers[0] && is_set_at_or_above(mount, line, "cpu.max"))
            return true;
        for (const char *name; line && (name = strsep(&controllers, ","));)
            if (str_eq(name, "cpu") && is_set_at_or_above(version_1, line, "cpu.cfs_quota_us"))
                return true;
    }
    return false;
}
