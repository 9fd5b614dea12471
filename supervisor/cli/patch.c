#include "cli/patch.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "cli/output.h"
#include "common/file.h"
#include "common/notice.h"
#include "common/path.h"
#include "common/text.h"
#include "gate/tainted.h"
#include "ledger/paint.h"
#include "undo/plan.h"

/* One file before or after. A mode of 0 means that there is none. */
struct version {
    mode_t mode;
    struct buf text;
};

static void version_free(struct version *version)
{
    buf_free(&version->text);
}

static int load_version(const struct source *source, struct version *ret)
{
    mode_t mode = source ? source->state.mode : 0;

    *ret = (struct version){ .mode = S_ISLNK(mode) ? S_IFLNK : S_ISREG(mode) ? mode : 0 };
    return ret->mode ? source_load(source, &ret->text) : 0;
}

/* Quoted as git and patch read it. */
static char *label_of(char side, const char *name)
{
    struct buf label = { 0 };
    bool is_plain = true;

    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        bool is_odd = *at < ' ' || *at > '~' || *at == '"' || *at == '\\';

        is_plain &= !is_odd && *at != ' ';
        buf_format(&label, is_odd ? "\\%03o" : "%c", *at);
    }
    AUTO_FREE char *text = buf_take(&label);
    return xformat(is_plain ? "%c/%s" : "\"%c/%s\"", side, text);
}

static int memory_file(const struct buf *text)
{
    AUTO_CLOSE int fd = or_errno(memfd_create("version", 0));
    int result = fd < 0 ? fd : fd_write_all(fd, text->data, text->length);

    return result < 0 ? result : fd_take(&fd);
}

static int add_hunks(const char *program, char *labels[2], const struct version *old, const struct version *new,
                     struct buf *out)
{
    AUTO_CLOSE int from = memory_file(&old->text);
    AUTO_CLOSE int to = memory_file(&new->text);
    AUTO_CLOSE int hunks = memory_file(&(struct buf){ 0 });
    struct fd_path from_path = fd_path(from), to_path = fd_path(to);
    const char *argv[] = { "diff", "-au", "-L", labels[0], "-L", labels[1], from_path.text, to_path.text, NULL };
    posix_spawn_file_actions_t actions;
    int status = 0;
    pid_t pid;

    if (from < 0 || to < 0 || hunks < 0)
        return -ENOMEM;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, hunks, STDOUT_FILENO);
    int result = -posix_spawn(&pid, program, &actions, NULL, (char *const *)(uintptr_t)argv, (char *[]){ NULL });
    posix_spawn_file_actions_destroy(&actions);
    if (result == 0 && (waitpid(pid, &status, 0) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) > 1))
        return -EIO;
    return result < 0 ? result : file_read_at(AT_FDCWD, fd_path(hunks).text, 0, SIZE_MAX / 2, out);
}

/* A file that came or went has nothing to compare, and starting diff for each of thousands takes seconds. */
static int add_whole_file(char sign, const char *label, const struct buf *text, struct buf *out)
{
    AUTO_BUF struct buf lines = { 0 };
    size_t count = 0;

    for (const char *at = text->data, *end = at + text->length, *stop; at < end; at = stop + 1, count++) {
        stop = memchr(at, '\n', (size_t)(end - at)) ?: end;
        buf_add(&lines, &sign, 1);
        buf_add(&lines, at, (size_t)(stop - at));
        buf_add_str(&lines, stop < end ? "\n" : "\n\\ No newline at end of file\n");
    }
    buf_format(out, sign == '+' ? "--- /dev/null\n+++ %s\n@@ -0,0 +1" : "--- %s\n+++ /dev/null\n@@ -1", label);
    buf_format(out, "%s%.0zu%s @@\n", count > 1 ? "," : "", count > 1 ? count : 0, sign == '+' ? "" : " +0,0");
    buf_add(out, lines.data, lines.length);
    return 0;
}

static int add_patch(const char *program, const char *name, const struct version *old, const struct version *new,
                     struct buf *out)
{
    static const struct version none;
    bool is_same = buf_equals(&old->text, &new->text);

    if (is_same && old->mode == new->mode)
        return 0;
    /* In the order that `patch -R` needs. */
    if (old->mode && new->mode && (S_ISLNK(old->mode) || S_ISLNK(new->mode)) && old->mode != new->mode)
        return add_patch(program, name, &none, new, out) ?: add_patch(program, name, old, &none, out);
    AUTO_FREE char *a = label_of('a', name);
    AUTO_FREE char *b = label_of('b', name);

    buf_format(out, "diff --git %s %s\n", a, b);
    if (!old->mode || !new->mode)
        buf_format(out, "%s file mode %06o\n", old->mode ? "deleted" : "new", old->mode | new->mode);
    else if (old->mode != new->mode)
        buf_format(out, "old mode %06o\nnew mode %06o\n", old->mode, new->mode);
    else if (S_ISLNK(old->mode))
        buf_format(out, "index 1111111..2222222 %06o\n", old->mode);
    /* With no hunk, only the id of the empty file tells patch which side has one. */
    if (is_same && !(old->mode && new->mode))
        buf_add_str(out, old->mode ? "index e69de29..0000000\n" : "index 0000000..e69de29\n");
    else if (!old->mode || !new->mode)
        return old->mode ? add_whole_file('-', a, &old->text, out) : add_whole_file('+', b, &new->text, out);
    return is_same ? 0 : add_hunks(program, (char *[]){ a, b }, old, new, out);
}

static void paint_patch(const struct screen *screen, const struct buf *patch)
{
    bool is_binary = memchr(buf_str(patch), '\0', patch->length) != NULL, is_in_hunk = false;

    for (const char *line = buf_str(patch), *end; (end = strchr(line, '\n')); line = end + 1) {
        AUTO_BUF struct buf safe = { 0 };

        is_in_hunk = line[0] == '@' || (is_in_hunk && line[0] != 'd');
        if (is_in_hunk && is_binary) {
            paint(screen, DIM, "(a binary file)\n");
            return;
        }
        for (const char *at = line, *tab; at < end; at = tab + 1) {
            tab = memchr(at, '\t', (size_t)(end - at)) ?: end;
            text_add_escaped(&safe, at, (size_t)(tab - at));
            buf_add_str(&safe, tab < end ? "\t" : "");
        }
        paint(screen,
              !is_in_hunk      ? BOLD
              : line[0] == '+' ? GREEN
              : line[0] == '-' ? RED
              : line[0] == '@' ? CYAN
                               : PLAIN,
              "%s", buf_str(&safe));
        paint(screen, PLAIN, "\n");
    }
}

static int print_file(const char *program, const char *name, const struct source *before, const struct source *after,
                      struct screen_shape shape)
{
    AUTO(version_free) struct version old = { 0 };
    AUTO(version_free) struct version new = { 0 };
    AUTO_BUF struct buf patch = { 0 };
    AUTO_BUF struct buf painted = { 0 };
    int result;

    if ((result = load_version(before, &old)) < 0 || (result = load_version(after, &new)) < 0 ||
        (result = add_patch(program, name, &old, &new, &patch)) < 0)
        return result;
    if (isatty(STDOUT_FILENO))
        paint_patch(&(struct screen){ .shape = shape, .out = &painted }, &patch);
    return output_print(isatty(STDOUT_FILENO) ? &painted : &patch) == 0 ? 0 : -EPIPE;
}

/* The files as the steps left them are what taking back all later steps would give. */
int patch_print(const struct config *config, const struct history *history, const struct steps *steps,
                struct screen_shape shape, struct error *error)
{
    struct step *last = steps->items[steps->count - 1];
    AUTO_FREE char *program = tainted_find_program(config, "diff");
    AUTO_STEPS struct steps all = { 0 };
    AUTO_PLAN struct plan before = { 0 };
    AUTO_PLAN struct plan after = { 0 };

    if (!program)
        return error_set(error, -ENOENT, "--diff needs the program diff: install diffutils");
    for (size_t i = 0; i < steps->count; i++)
        steps_add(&all, steps->items[i]);
    for (struct step *step = last + 1; step < history->steps + history->count; step++)
        if (step_is_in(step, last->workspace))
            steps_add(&all, step);
    int result = plan_make(history, &all, 0, &before, error);
    if (result == 0)
        result =
            plan_make(history, &(struct steps){ all.items + steps->count, all.count - steps->count }, 0, &after, error);

    for (size_t i = 0; result == 0 && i < before.count; i++) {
        const struct item *item = before.items[i], *later = plan_find(&after, item->path, strlen(item->path));
        const char *name = path_below(item->path, last->workspace);

        if (item->keeping != KEEP_FILE)
            continue;
        const struct source present = { item->present, .origin = before.items[i] };
        /* Applied in reverse, it would take the user's later edit away too. */
        bool is_mixed = item->has_changed_since;
        if (is_mixed && isatty(STDOUT_FILENO))
            notice("%s has changed since, and that is shown too", item->path);
        if (!name || item->is_not_kept || (is_mixed && !isatty(STDOUT_FILENO)))
            notice("%s is left out: it %s", item->path,
                   !name               ? "is outside the workspace"
                   : item->is_not_kept ? "was not kept"
                                       : "has changed since");
        else if ((result = print_file(program, name, item->wanted, later ? later->wanted : &present, shape)) < 0)
            error_set(error, result, "cannot compare %.512s: %s", item->path, strerror(-result));
    }
    return result;
}
