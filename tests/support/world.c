#include "tests/support/world.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/path.h"
#include "tests/support/scratch.h"

enum {
    NOBODY = 65534,
    FILE_LIMIT = 1 << 28
};

const char *test_keep(char *text)
{
    static struct strlist kept;

    strlist_take(&kept, text);
    return text;
}

void world_mark(struct world *world, const char *mark, const char *format, ...)
{
    struct buf value = { 0 };
    va_list arguments;

    va_start(arguments, format);
    buf_vformat(&value, format, arguments);
    va_end(arguments);
    strlist_add(&world->marks, mark);
    strlist_take(&world->marks, buf_take(&value));
}

/* Appends the newest value of the mark that `text` starts with, or else one byte. Returns the length consumed. */
static size_t expand_step(const struct strlist *marks, const char *text, struct buf *out)
{
    for (size_t i = marks->count; i > 0; i -= 2) {
        if (str_starts(text, marks->items[i - 2])) {
            buf_add_str(out, marks->items[i - 1]);
            return strlen(marks->items[i - 2]);
        }
    }
    buf_add_char(out, *text);
    return 1;
}

const char *world_expand(const struct world *world, const char *text)
{
    struct buf out = { 0 };

    while (*text)
        text += expand_step(&world->marks, text, &out);
    return test_keep(buf_take(&out));
}

const char *world_path(const struct world *world, const char *name)
{
    const char *expanded = world_expand(world, name);

    return expanded[0] == '/' ? expanded : test_keep(path_join(world->workspace, expanded));
}

void world_folder(const struct world *world, const char *name)
{
    cr_assert_eq(folder_make_all(world_path(world, name), 0755), 0, "cannot make %s", name);
}

static const char *make_way(const struct world *world, const char *name)
{
    const char *path = world_path(world, name);

    world_folder(world, test_keep(path_parent(path)));
    return path;
}

void world_write(const struct world *world, const char *name, const char *text)
{
    scratch_write("/", world_path(world, name) + 1, world_expand(world, text));
}

void world_script(const struct world *world, const char *name, const char *text)
{
    world_write(world, name, text);
    cr_assert_eq(chmod(world_path(world, name), 0755), 0);
}

void world_symlink(const struct world *world, const char *name, const char *target)
{
    cr_assert_eq(symlink(world_expand(world, target), make_way(world, name)), 0, "cannot link %s", name);
}

void world_copy(const struct world *world, const char *from, const char *name)
{
    AUTO_BUF struct buf content = { 0 };
    AUTO_CLOSE int fd = open(make_way(world, name), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0755);

    cr_assert_geq(fd, 0, "cannot write %s", name);
    cr_assert_geq(file_read_at(AT_FDCWD, world_path(world, from), 0, FILE_LIMIT, &content), 0, "cannot read %s", from);
    cr_assert_eq(fd_write_all(fd, content.data, content.length), 0);
}

const char *world_read(const struct world *world, const char *name)
{
    AUTO_BUF struct buf content = { 0 };

    if (file_read_at(AT_FDCWD, world_path(world, name), 0, FILE_LIMIT, &content) < 0)
        return NULL;
    return test_keep(buf_take(&content));
}

bool world_exists(const struct world *world, const char *name)
{
    struct stat st;

    return lstat(world_path(world, name), &st) == 0;
}

static int hand_over_entry(const char *path, const struct stat *st, int type, struct FTW *where)
{
    (void)where;
    /* A run in the background may remove a name under the walk. */
    return type != FTW_NS && st->st_uid != NOBODY && lchown(path, NOBODY, NOBODY) < 0 && errno != ENOENT;
}

void world_hand_over(const struct world *world)
{
    if (world->uid != geteuid())
        cr_assert_eq(nftw(world->root, hand_over_entry, 16, FTW_PHYS), 0, "cannot hand over %s", world->root);
}

static bool anyone_reaches(const char *path)
{
    struct stat st;
    AUTO_FREE char *parent = path_parent(path);

    return stat(path, &st) == 0 && (st.st_mode & S_IXOTH) && (str_eq(path, "/") || anyone_reaches(parent));
}

int test_size(int brief, int whole)
{
    const char *is_long = getenv("PEGG_TEST_LONG");

    cr_assert(!is_long || str_eq(is_long, "1"), "PEGG_TEST_LONG can only be 1");
    return is_long ? whole : brief;
}

/* Criterion cannot run under TSan, so plain test programs try the product of another build. */
static const char *tested_build(void)
{
    return getenv("PEGG_TEST_TSAN_BUILD") ?: PEGG_BUILD_DIR;
}

bool product_has_tsan(void)
{
    return !str_eq(tested_build(), PEGG_BUILD_DIR);
}

bool product_is_sanitized(void)
{
#ifdef __SANITIZE_ADDRESS__
    return true;
#else
    return product_has_tsan();
#endif
}

/* A copy of the built programs for a user who cannot reach the build folder, as under /root. Made once a process. */
static const char *public_build(const struct world *world)
{
    static const char *const folders[] = { "bin", "lib/pegg-run", "fixtures" };
    static const char *copy;

    if (copy)
        return copy;
    copy = scratch_folder();
    cr_assert_eq(chmod(copy, 0755), 0);
    for (size_t i = 0; i < ARRAY_LEN(folders); i++) {
        const char *from = test_keep(path_join(tested_build(), folders[i]));
        AUTO_STRLIST struct strlist names = scratch_names(from);

        for (size_t n = 0; n < names.count; n++)
            world_copy(world, test_keep(path_join(from, names.items[n])),
                       test_keep(xformat("%s/%s/%s", copy, folders[i], names.items[n])));
    }
    return copy;
}

static unsigned suite_variant(void)
{
    const char *abi = getenv("PEGG_TEST_ABI");
    const char *filter = getenv("PEGG_TEST_OUTER_FILTER");

    cr_assert(!abi || str_eq(abi, "2"), "PEGG_TEST_ABI can only be 2");
    cr_assert(!filter || str_eq(filter, "1"), "PEGG_TEST_OUTER_FILTER can only be 1");
    return (abi ? VARIANT_ABI_2 : 0) | (filter ? VARIANT_OUTER_FILTER : 0);
}

static const char *add_place(struct world *world, const char *mark, const char *folder, const char *name)
{
    const char *path = test_keep(path_join(folder, name));

    world_mark(world, mark, "%s", path);
    return path;
}

/* To `pegg-run mcp` a test is the client, and the world's HOME must not look like a way round its user's config. */
static void forget_first_home(void)
{
    static const char *const names[] = { "HOME", "PEGG_HOME" };

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        char *first = getenv(names[i]);

        /* /proc shows the text that the process started with. setenv() has made a copy to use from now on. */
        if (first && setenv(names[i], first, 1) == 0 && getenv(names[i]) != first)
            *(first - strlen("=") - 1) = '_';
    }
}

struct world *world_new(unsigned variant)
{
    if ((variant & VARIANT_ROOT) && geteuid() != 0)
        cr_skip_test("needs root");
    if ((variant & (VARIANT_USER | VARIANT_OUTER_FILTER)) && geteuid() == 0 && getenv("PEGG_SANDBOX"))
        cr_skip_test("inside pegg-run, root cannot change its user or its capabilities");

    struct world *world = (struct world *)test_keep(xcalloc(1, sizeof(*world)));
    const char *build = test_keep(realpath(tested_build(), NULL));

    umask(022);
    forget_first_home();
    world->variant = variant | suite_variant();
    world->uid = (variant & VARIANT_USER) && geteuid() == 0 ? NOBODY : geteuid();
    world->root = scratch_folder();
    world_mark(world, "@root@", "%s", world->root);
    world->home = add_place(world, "@home@", world->root, "home");
    world->workspace = add_place(world, "@ws@", world->root, "project");
    world->outside = add_place(world, "@out@", world->root, "elsewhere");
    world_folder(world, world->home);
    world_folder(world, world->workspace);
    world_folder(world, world->outside);
    if (world->uid != geteuid() && !anyone_reaches(build))
        build = public_build(world);
    world->pegg_run = add_place(world, "@pegg-run@", build, "bin/pegg-run");
    world->fixtures = add_place(world, "@fixtures@", build, "fixtures");
    return world;
}

struct world *world_next(const struct world *last)
{
    if (!last)
        return world_new(VARIANT_PLAIN);
    if (!(last->variant & VARIANT_NO_SHIM))
        return world_new(last->variant | VARIANT_NO_SHIM);
    return last->uid == 0 ? world_new(VARIANT_USER) : NULL;
}
