#include "state/stamp.h"

#include "state/store.h"

/* Several clock ticks, and time for a write to finish once it has stamped the file. */
#define RACY_NS (30 * NS_PER_MS)
#define RACY_WHOLE_SECONDS_NS (3 * NS_PER_SECOND)

struct stamp stamp_of(const char *path)
{
    int64_t now = clock_ns(CLOCK_REALTIME_COARSE);
    struct stat st;

    if (lstat(path, &st) < 0)
        return (struct stamp){ .racy = errno != ENOENT && errno != ENOTDIR };

    int64_t changed = timespec_ns(st.st_ctim), margin = st.st_ctim.tv_nsec ? RACY_NS : RACY_WHOLE_SECONDS_NS;
    return (struct stamp){ .inode = st.st_ino, .changed = changed, .size = st.st_size, .racy = now - changed < margin };
}
