/* What every run gets of the system itself. */
#include "common/path.h"
#include "places/places_map.h"

struct system_place {
    const char *path;
    enum region_kind kind;
    enum place_access access;
};

/* Each is resolved, and left out if it is missing or lies in an earlier one of its kind, as /bin does in /usr. */
static const struct system_place folders[] = {
    { "/usr", REGION_READ, PLACE_READ },
    { "/usr/local", REGION_READ, PLACE_READ },
    { "/bin", REGION_READ, PLACE_READ },
    { "/sbin", REGION_READ, PLACE_READ },
    { "/lib", REGION_READ, PLACE_READ },
    { "/lib32", REGION_READ, PLACE_READ },
    { "/lib64", REGION_READ, PLACE_READ },
    { "/opt", REGION_READ, PLACE_READ },
    { "/snap", REGION_READ, PLACE_READ },
    { "/nix/store", REGION_READ, PLACE_READ },
    { "/gnu/store", REGION_READ, PLACE_READ },
    { "/etc", REGION_PUBLIC, PLACE_READ },
    { "/tmp", REGION_SHARED_TEMP, PLACE_SERVE_WRITE },
    { "/dev/shm", REGION_SHARED_TEMP, PLACE_SERVE_WRITE },
};

/* These are taken as spelled, which costs no system call. The Landlock place for each is in `reaches`. */
static const struct {
    const char *path;
    enum region_kind kind;
} fixed[] = {
    { "/usr/local/etc", REGION_PUBLIC },
    { "/var/lib/dpkg", REGION_PUBLIC },
    { "/var/lib/apt", REGION_PUBLIC },
    { "/var/cache/apt", REGION_PUBLIC },
    { "/var/lib/ca-certificates", REGION_PUBLIC },
    { "/var/lib/gems", REGION_PUBLIC },
    { "/var/lib/ghc", REGION_PUBLIC },
    { "/var/lib/texmf", REGION_PUBLIC },
    { "/var/cache/fontconfig", REGION_PUBLIC },
    { "/var/cache/man", REGION_PUBLIC },
    { "/proc", REGION_PUBLIC },
    { "/proc/kallsyms", REGION_CLOSED },
    { "/proc/keys", REGION_CLOSED },
    { "/sys/devices/system", REGION_PUBLIC },
    { "/sys/fs/cgroup", REGION_PUBLIC },
    { "/sys/kernel/mm", REGION_PUBLIC },
    { "/dev/pts/ptmx", REGION_DEVICE },
    /* .NET keeps its named mutexes here whatever TMPDIR says, in a folder named after the session. */
    { "/tmp/.dotnet", REGION_SHARED_TEMP },
    { "/tmp/.dotnet/shm", REGION_SHARED_TEMP },
    { "/tmp/.dotnet/lockfiles", REGION_SHARED_TEMP },
};

static const struct {
    const char *path;
    enum place_access access;
} reaches[] = {
    { "/var/lib", PLACE_SERVE },    { "/var/cache", PLACE_SERVE },     { "/sys", PLACE_SERVE },
    { "/proc", PLACE_SERVE_WRITE }, { "/dev/pts", PLACE_SERVE_WRITE },
};

static const char *const devices[] = {
    "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx",
};

/* Files that are often links into /run, where a service replaces them whenever the network changes. */
static const char *const linked_files[] = { "/etc/resolv.conf", "/etc/hosts" };

static void add_folder(struct places *places, const struct system_place *folder)
{
    AUTO_FREE char *resolved = regions_resolve(places, folder->path);
    const struct region *around = resolved ? regions_find(places, resolved) : NULL;

    if (resolved && !(around && around->kind == folder->kind))
        regions_open(places, resolved, folder->kind, folder->access);
}

static void add_linked_file(struct places *places, const char *path)
{
    AUTO_FREE char *resolved = regions_resolve(places, path);

    if (!resolved || places_is_baseline(places, resolved) || regions_writable(places, resolved))
        return;
    AUTO_FREE char *folder = path_parent(resolved);
    regions_add(places, resolved, REGION_PUBLIC);
    places_add_reach(places, folder, PLACE_SERVE);
}

void baseline_add(struct places *places)
{
    for (size_t i = 0; i < ARRAY_LEN(folders); i++)
        add_folder(places, &folders[i]);
    for (size_t i = 0; i < ARRAY_LEN(fixed); i++)
        regions_add(places, fixed[i].path, fixed[i].kind);
    for (size_t i = 0; i < ARRAY_LEN(reaches); i++)
        places_add_reach(places, reaches[i].path, reaches[i].access);
    for (size_t i = 0; i < ARRAY_LEN(devices); i++)
        regions_open(places, devices[i], REGION_DEVICE, PLACE_SERVE_WRITE);
    for (size_t i = 0; i < ARRAY_LEN(linked_files); i++)
        add_linked_file(places, linked_files[i]);
}
