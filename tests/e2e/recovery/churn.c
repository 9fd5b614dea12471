#include "tests/e2e/recovery/churn.h"

#include <sys/stat.h>

#include "common/map.h"
#include "common/path.h"
#include "undo/step.h"

#define PICK(seed, table) ((table)[random_below(seed, ARRAY_LEN(table))])

/* F is a file, D a folder, E either, U an unused name and P any path. M is a mode, S a size and T a text. */
static const char *const forms[] = {
    "write U T",  "write F T",   "append F T",  "creat U M",  "open F rdwr",         "open F rdwr",
    "fwrite T",   "fmap T",      "ftruncate S", "fchmod M",   "open F wronly,trunc", "truncate F S",
    "unlink F",   "unlink P",    "rmdir D",     "mkdir U",    "mkdir U M",           "rename F F",
    "rename F U", "rename D U",  "rename D D",  "rename P P", "rename E E exchange", "rename E P noreplace",
    "link F U",   "symlink P U", "chmod E M",   "utimes F S", "write P T",           "write U T",
};

void churn_plant(const struct world *world, const char *folder)
{
    AUTO_FREE char *line = xformat("mkdir -p %s && cd %s && mkdir -p a/a b && echo one >c && echo two >a/b && "
                                   "echo three >a/a/a && seq 60000 >d && seq 2 60000 >a/c && ln a/b b/a && "
                                   "ln -s ../c b/b && : >b/c && chmod 755 c",
                                   folder, folder);

    run_setup(world, line);
}

static bool suits(char kind, const char *path)
{
    AUTO_FREE char *parent = path_parent(path);
    struct stat st;

    if (lstat(path, &st) < 0)
        return kind == 'P' || (kind == 'U' && stat(parent, &st) == 0 && S_ISDIR(st.st_mode));
    return kind != 'U' && kind != (S_ISDIR(st.st_mode) ? 'F' : 'D');
}

static void add_path(struct buf *out, const struct world *world, const char *folder, char kind, uint64_t *seed)
{
    AUTO_BUF struct buf name = { 0 };

    for (int tries = 0; tries < 30; tries++) {
        buf_set_length(&name, 0);
        for (uint32_t depth = 1 + random_below(seed, 3); depth > 0; depth--)
            buf_format(&name, "%c%s", 'a' + random_below(seed, 5), depth > 1 ? "/" : "");
        AUTO_FREE char *path = xformat("%s/%s/%s", world->workspace, folder, name.data);
        if (suits(kind, path))
            break;
    }
    buf_add_str(out, name.data);
}

const char *churn_operation(const struct world *world, const char *folder, uint64_t *seed)
{
    /* The owner can always read and search, so that the test can too. */
    static const char *const modes[] = { "0777", "0755", "0750", "0700", "0700", "0500" };
    static const char *const sizes[] = { "0", "2", "4", "5000", LARGE_SIZE };
    struct buf line = { 0 };

    for (const char *form = PICK(seed, forms); *form; form++) {
        if (strchr("FDEUP", *form))
            add_path(&line, world, folder, *form, seed);
        else if (*form == 'M')
            buf_add_str(&line, PICK(seed, modes));
        else if (*form == 'S')
            buf_add_str(&line, PICK(seed, sizes));
        else if (*form == 'T')
            buf_format(&line, "%u", 1000 + random_below(seed, 9000));
        else
            buf_add_char(&line, *form);
    }
    return test_keep(buf_take(&line));
}

int churn(struct run *probe, const char *folder, uint64_t *seed, int count, struct buf *story)
{
    int successes = 0;

    buf_add_str(story, "\nrun: ");
    for (int i = 0; i < count; i++) {
        const char *line = churn_operation(probe->world, folder, seed);
        bool is_ok = str_starts(run_ask(probe, line), "ok");

        buf_format(story, is_ok ? "%s; " : "(%s); ", line);
        successes += is_ok;
    }
    return successes;
}

static void add_files(struct buf *out, struct map *first_names, const char *folder)
{
    AUTO_STRLIST struct strlist names = scratch_names(folder);
    struct stat st;

    for (size_t i = 0; i < names.count; i++) {
        const char *path = test_keep(path_join(folder, names.items[i]));

        cr_assert_eq(lstat(path, &st), 0, "%s", path);
        if (S_ISDIR(st.st_mode)) {
            add_files(out, first_names, path);
            continue;
        }
        const char **first = map_put(first_names, &st.st_ino, sizeof(st.st_ino), sizeof(*first));
        *first = *first ?: path;
        buf_format(out, "%s modified=%ld.%09ld is %s\n", path, st.st_mtim.tv_sec, st.st_mtim.tv_nsec, *first);
    }
}

const char *snapshot(const struct world *world)
{
    AUTO(map_free) struct map first_names = { 0 };
    struct buf out = { 0 };

    buf_add_str(&out, world_tree(world, ".", TREE_CONTENT));
    add_files(&out, &first_names, world->workspace);
    return test_keep(buf_take(&out));
}

bool expect_restored(const struct run *run, const char *expected, const char *story)
{
    const char *fault = run_lacks_clean_end(run, NULL) ?: tree_difference(expected, snapshot(run->world));

    cr_expect_null(fault, "expected %s\n%s\n%s", fault, story, run_describe(run));
    return !fault;
}

const char *new_run_id(const struct world *world, struct strlist *known)
{
    AUTO_STRLIST struct strlist names = scratch_names(world_path(world, JOURNAL));

    for (size_t i = 0; i < names.count; i++) {
        if (!step_name_length(names.items[i]))
            continue;
        const char *id = test_keep(xstrndup(names.items[i], RUN_ID_LENGTH));
        if (!strlist_has(known, id)) {
            strlist_add(known, id);
            return id;
        }
    }
    return NULL;
}
