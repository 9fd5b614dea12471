#include "hooks/search.h"

#include "common/folder.h"
#include "common/glob.h"
#include "common/path.h"
#include "common/text.h"
#include "facts/hidden.h"
#include "places/git_repo.h"

enum {
    MAX_ENTRIES = 500000,
    MAX_LEFT_OUT_BYTES = 60000,
};

#define USE_THE_SHELL "search with a shell command such as `grep -r`, or in a narrower path"

static const struct asker only_looking = { .patience = ASK_NEVER };

struct search {
    struct decider *decider;
    const struct tool_call *call;
    const char *repository; /* Where the tool heeds .gitignore, or NULL. */
    size_t top_length;
    struct target target; /* Its path grows and shrinks with the walk. */
    unsigned entries;
    struct buf left_out; /* Paths, with commas between. */
    struct error *error;
};

static bool matches_a_glob(const struct strlist *globs, const char *path)
{
    for (size_t i = 0; i < globs->count; i++) {
        AUTO_FREE char *clean = path_clean("/", globs->items[i]);
        AUTO_FREE char *anywhere = xformat("/**%s", clean);

        if (glob_match(anywhere, path, GLOB_FOLD_CASE))
            return true;
    }
    return false;
}

/* As ripgrep has it: a glob beats .gitignore, and where there are globs a file must match one. */
static bool is_skipped(struct search *search, bool is_folder)
{
    const struct strlist *globs = &search->call->globs;
    const struct target *target = &search->target;
    struct subject subject;

    if (matches_a_glob(globs, target->path))
        return false;
    if (globs->count && !is_folder)
        return true;
    return search->repository && path_within(target->path, search->repository) &&
           subject_open(search->decider->workspace, &only_looking.caller, target, &subject) == 0 &&
           subject.status.is_certain && subject.status.git.root > search->top_length;
}

static bool leave_out(struct search *search)
{
    const struct tool_call *call = search->call;
    const char *name = search->target.path + search->top_length + 1;

    if (!call->tool->takes_exclusion || json_type(json_member(call->input, call->tool->globs)) != JSON_MISSING ||
        search->top_length == 1 || search->left_out.length > MAX_LEFT_OUT_BYTES)
        return false;
    for (const char *at = name; *at; at++)
        if (*at < ' ' || *at > '~' || strchr("\\*?[]{},", *at))
            return false;
    buf_format(&search->left_out, "%s%s", search->left_out.length ? "," : "", name);
    return true;
}

static int check_file(struct search *search)
{
    struct action action;

    if (decide_describe_file(search->decider,
                             &(struct file_call){ &only_looking.caller, FILE_READ, .target = &search->target },
                             &action) == 0) {
        struct verdict verdict = decide_action(search->decider, &only_looking, &action);

        if (verdict.decision == DECISION_ALLOW && verdict.route == ROUTE_DIRECT)
            return 0;
    }
    if (leave_out(search))
        return 0;
    return error_set(
        search->error, -EACCES,
        "permission denied for tool \"%s\": the search would read %.512s, which is hidden or denied (" USE_THE_SHELL
        ")",
        search->call->tool->name, search->target.path);
}

static int check_entry(void *context, int folder, const struct dirent *entry)
{
    struct search *search = context;
    struct target *target = &search->target;
    size_t length = strlen(target->path);
    bool is_folder = entry->d_type == DT_DIR;

    if ((!is_folder && entry->d_type != DT_REG) || str_eq(entry->d_name, ".git"))
        return 0;
    if (++search->entries > MAX_ENTRIES || length + strlen(entry->d_name) + 2 > sizeof(target->path))
        return -E2BIG;
    AUTO_CLOSE int fd = openat(folder, entry->d_name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0 || fstat(fd, &target->st) < 0)
        return errno == ENOENT ? 0 : -EIO;
    target->fd = fd;
    stpcpy(stpcpy(target->path + length, length > 1 ? "/" : ""), entry->d_name);
    int result = 0;

    if (!is_skipped(search, is_folder) && faccessat(folder, entry->d_name, R_OK, AT_EACCESS) == 0)
        result = is_folder ? folder_visit(folder, entry->d_name, check_entry, search) : check_file(search);
    target->path[length] = '\0';
    return result;
}

int search_check(struct decider *decider, const struct tool_call *call, const struct target *folder, struct buf *reply,
                 struct error *error)
{
    struct search search = {
        decider,
        call,
        call->no_ignore ? NULL : git_repo_top(workspace_repo(decider->workspace)),
        strlen(folder->path),
        *folder,
        .error = error,
    };

    error_set(error, 0, "%.512s is too large or too deep to check before a search (" USE_THE_SHELL ")", folder->path);
    int result = folder_visit(folder->fd, ".", check_entry, &search);
    AUTO_FREE char *glob = xformat("!/{%s}", buf_str(&search.left_out));

    if (result == 0 && search.left_out.length) {
        buf_format(reply, "{\"%s\":", call->tool->globs);
        text_add_json(reply, glob, strlen(glob));
        buf_add_str(reply, "}\n");
    }
    buf_free(&search.left_out);
    return result;
}
