#include "hooks/files.h"

#include <ctype.h>
#include <inttypes.h>

#include "common/hash.h"
#include "common/path.h"
#include "common/text.h"
#include "facts/hidden.h"
#include "hooks/call.h"
#include "hooks/own_paths.h"
#include "hooks/search.h"
#include "ledger/ledger.h"
#include "resolve/missing.h"
#include "undo/journal.h"
#include "undo/outside_change.h"

static const struct caller nobody;

enum fate {
    WILL_BE_MADE = 'm',
    STAYS_IN_VIEW = 'v',
};

struct check {
    const struct owner *owner;
    const struct tool_call *call;
    struct config config;
    struct decider decider;
    struct strlist note; /* For the hook after: the step, then paths, each after its enum fate. */
    struct buf *reply;
    struct error *error;
};

static void check_free(struct check *check)
{
    if (check->decider.config)
        decider_free(&check->decider);
    strlist_free(&check->note);
}

static bool changes_files(const struct tool_call *call)
{
    return call->tool->kind == TOOL_WRITE || call->tool->kind == TOOL_PATCH;
}

/* What `pegg-run changes` and the ledger show: Edit src/main.c. */
static char *title_of(const struct tool_call *call)
{
    const struct strlist *lists[] = { &call->paths, &call->removed };
    struct buf title = { 0 };

    buf_add_str(&title, call->tool->name);
    for (size_t list = 0; list < ARRAY_LEN(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++) {
            buf_add_char(&title, ' ');
            text_add_shell_word(&title, path_below(lists[list]->items[i], call->cwd) ?: lists[list]->items[i]);
        }
    return buf_take(&title);
}

/* Not every agent gives a call an ID, so the two hooks of one call know each other by what it names. */
static char *note_name(const struct check *check)
{
    AUTO_FREE char *identity = xformat("%s\n%s", check->call->cwd, check->config.line);

    return xformat("edit-%016" PRIx64, hash_bytes(identity, strlen(identity)));
}

static int open_check(struct check *check)
{
    enum call_kind kind = changes_files(check->call) ? CALL_WRITES : CALL_READS;

    if (call_load(check->owner, kind, NULL, &check->config, check->error) < 0)
        return -EINVAL;
    check->config.line = title_of(check->call);
    return decider_open(&check->config, false, NULL, &check->decider, check->error);
}

static int fail_on(struct check *check, const char *path, int code)
{
    return error_set(check->error, code, "cannot check %.512s: %s", path, strerror(-code));
}

static int deny(struct check *check, const struct buf *line)
{
    return error_set(check->error, -EACCES, "%s", line->length ? line->data : "the ledger cannot be written");
}

/* An ignored file that git tracks is in view only while it has git's content, or a run's. */
static bool is_in_view_as_tracked(struct decider *decider, const struct target *target, const struct path_facts *facts)
{
    struct subject subject;

    return facts->hiding.by == HIDDEN_NOT && facts->named == GRANT_NONE && facts->keeping == KEEP_FILE &&
           subject_open(decider->workspace, &nobody, target, &subject) == 0 && ignore_status_hides(&subject.status);
}

static int keep(struct check *check, struct asker *asker, const struct target *target, const struct action *action)
{
    struct decider *decider = &check->decider;
    const struct file_action *file = &action->file;
    /* A removal is kept as a copy too: the tool may yet leave the file where it is. */
    struct change change = { target_exists(target) ? FILE_WRITE : FILE_CREATE, target, &file->facts,
                             .truncates = true };
    int result = journal_will_change(decider->journal, &change, true);

    if (result == 0 && file->op == FILE_REMOVE && file->facts.undo_excuses_delete && !journal_is_on(decider->journal))
        result = -EROFS;
    if (result < 0) {
        decide_failed(decider, asker, action, CAUSE_NOT_KEPT, result);
        return deny(check, asker->denial);
    }
    /* A tool may put a new file in the place of the one that it edits. */
    if (!target_exists(target) || workspace_author(decider->workspace, target, false) == AUTHOR_RUN ||
        (file->facts.zone == ZONE_SCRATCH && places_session_made(decider->places, target->path)))
        strlist_take(&check->note, xformat("%c%s", WILL_BE_MADE, target->path));
    else if (is_in_view_as_tracked(decider, target, &file->facts))
        strlist_take(&check->note, xformat("%c%s", STAYS_IN_VIEW, target->path));
    return 0;
}

static int decide_on(struct check *check, enum file_op op, const struct target *target)
{
    AUTO_BUF struct buf line = { 0 };
    struct asker asker = { .patience = ASK_AND_WAIT, .denial = &line };
    struct action action;
    /* No copy without the secrets can stand in for a file that the agent opens, as for one that is opened to write. */
    struct file_call call = { &nobody, op, target, .opens_for_writing = op == FILE_READ };
    int result = decide_describe_file(&check->decider, &call, &action);

    if (result < 0)
        return fail_on(check, target->path, result);
    struct verdict verdict = decide_action(&check->decider, &asker, &action);

    if (verdict.decision != DECISION_ALLOW)
        return deny(check, &line);
    /* A pin holds only while its run lasts. The tool writes later, and that would pass for the user's edit. */
    if (verdict.route != ROUTE_DIRECT ||
        (file_op_changes(op) && workspace_needs_pin(check->decider.workspace, op, target)))
        return error_set(check->error, -EACCES,
                         "permission denied for tool \"%s\": only a shell command can use %.512s safely",
                         check->call->tool->name, target->path);
    return file_op_changes(op) ? keep(check, &asker, target, &action) : 0;
}

/* The tools make the folders that are missing. What lies in a new folder of the session's in /tmp is the session's. */
static int decide_on_new(struct check *check, const char *path, mode_t mode, bool *is_scratch)
{
    AUTO_FREE char *parent = path_parent(path);
    AUTO_RESOLVED struct resolved name;
    struct path_facts facts = { 0 };
    int result = resolve_even_if_missing(path, LOOKUP_FOLLOW | LOOKUP_NAME, &name);

    if (result < 0 || target_exists(&name.target))
        return result < 0 ? fail_on(check, path, result) : 0;
    if ((result = decide_on_new(check, parent, S_IFDIR | 0755, is_scratch)) < 0 || *is_scratch)
        return result;
    name.target.st.st_mode = mode;
    places_describe(check->decider.places, FILE_CREATE, &name.target, &facts);
    *is_scratch = facts.zone == ZONE_SCRATCH;
    return decide_on(check, FILE_CREATE, &name.target);
}

/* Gemini CLI decodes %2e and may drop an @. Only Claude Code is sure to take ~ for the home folder. */
static bool may_be_rewritten(enum hook_format format, const char *given)
{
    for (const char *at = given; format == HOOK_FORMAT_GEMINI && (at = strchr(at, '%')); at++)
        if (isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]))
            return true;
    return (format == HOOK_FORMAT_GEMINI && given[0] == '@') || str_starts(given, "file://") ||
           (format != HOOK_FORMAT_CLAUDE && path_below(given, "~"));
}

/* Some tools take "link/.." out of a path, and some leave it to the kernel. */
static bool leads_elsewhere(const char *folder, const char *given, unsigned lookup, const struct target *target)
{
    if (!strstr(given, "../") && !str_ends(given, ".."))
        return false;
    AUTO_FREE char *path = given[0] == '/' ? xstrdup(given) : path_join(folder, given);
    AUTO_RESOLVED struct resolved name;

    return resolve_even_if_missing(path, lookup, &name) < 0 || !str_eq(name.target.path, target->path);
}

static int check_path(struct check *check, const char *given, bool is_removed)
{
    const struct tool_call *call = check->call;
    const char *in_home = path_below(given, "~");
    const char *folder = in_home ? check->config.home : call->cwd;
    AUTO_FREE char *path = path_clean(folder, in_home ?: given);
    unsigned lookup = is_removed ? LOOKUP_NAME : LOOKUP_FOLLOW;
    AUTO_RESOLVED struct resolved name;
    const struct target *target = &name.target;
    int result = resolve_even_if_missing(path, lookup, &name);

    if (result < 0)
        return fail_on(check, path, result);
    if (may_be_rewritten(check->owner->agent->hooks->format, given) ||
        leads_elsewhere(folder, in_home ?: given, lookup, target))
        return error_set(check->error, -EINVAL,
                         "%.512s could mean more than one file: give its plain, whole path, or use a shell command",
                         given);
    if (own_paths_allow(check->owner, call->session_id, &(struct own_use){ path, target->path, changes_files(call) }))
        return 0;
    if (!target_exists(target) && call->must_exist)
        return error_set(check->error, -ENOENT, "there is no %.512s: give the file's whole path", path);
    if (is_removed)
        return target_exists(target) ? decide_on(check, FILE_REMOVE, target) : 0;
    if (changes_files(call) && !target_exists(target))
        return decide_on_new(check, target->path, S_IFREG | 0644, &(bool){ false });
    /* A tool that edits a file reads it, and shows the model a part. */
    result = decide_on(check, S_ISDIR(target->st.st_mode) ? FILE_LIST : FILE_READ, target);
    if (result == 0 && changes_files(call))
        return decide_on(check, FILE_WRITE, target);
    if (result == 0 && call->tool->kind == TOOL_SEARCH && S_ISDIR(target->st.st_mode))
        return search_check(&check->decider, call, target, check->reply, check->error);
    return result;
}

static int check_paths(struct check *check)
{
    const struct tool_call *call = check->call;
    int result = 0;

    for (size_t i = 0; result == 0 && i < call->paths.count; i++)
        result = check_path(check, call->paths.items[i], false);
    for (size_t i = 0; result == 0 && i < call->removed.count; i++)
        result = check_path(check, call->removed.items[i], true);
    return result;
}

int files_before(const struct owner *owner, const struct tool_call *call, struct buf *reply, struct error *error)
{
    static struct check check;
    struct decider *decider = &check.decider;

    check = (struct check){ owner, call, .reply = reply, .error = error };
    if (open_check(&check) < 0 || ledger_open(&check.config, &decider->ledger, error) < 0)
        return -EINVAL;
    if (changes_files(call))
        decider->journal = journal_new(&check.config, decider->workspace);
    strlist_take(&check.note, xformat("%s.1", decider->journal ? journal_run_id(decider->journal) : ""));
    int result = check_paths(&check);
    AUTO_FREE char *name = note_name(&check);

    journal_finish(decider->journal, result == 0 ? STEP_IS_EMPTY | STEP_AWAITS_TOOL : 0);
    if (result == 0 && changes_files(call))
        result = owner_write_note(owner, name, &check.note, error);
    int logged = ledger_finish(decider->ledger, result < 0 ? EXIT_DENIED : 0, 0);

    check_free(&check);
    return result == 0 && logged < 0 ? error_set(error, logged, "cannot write the ledger: %s", strerror(-logged))
                                     : result;
}

/* Tells the records of the file as the broker would have, had a run just made it. */
static void record_as_made(struct decider *decider, const char *path, enum fate fate)
{
    struct identity file;
    AUTO_RESOLVED struct resolved name;
    struct action action;

    if (resolve_path(&nobody, AT_FDCWD, path, LOOKUP_NAME, &name) < 0 || !str_eq(name.target.path, path) ||
        S_ISLNK(name.target.st.st_mode))
        return;
    fd_close(&name.target.fd);
    if (decide_describe_file(decider, &(struct file_call){ &nobody, FILE_CREATE, .target = &name.target }, &action) ==
        0)
        workspace_did_change(decider->workspace, &nobody,
                             &(struct change){ FILE_CREATE, &name.target, .facts = &action.file.facts });
    if (fate == STAYS_IN_VIEW && identity_at(AT_FDCWD, path, &file) == 0)
        made_amend(decider->workspace->made, &file, (struct made_change){ .drop_marks = MADE_NAME });
}

int files_after(const struct owner *owner, const struct tool_call *call, struct error *error)
{
    static struct check check;

    check = (struct check){ owner, call, .error = error };
    if (!changes_files(call) || open_check(&check) < 0)
        return changes_files(call) ? -EINVAL : 0;
    AUTO_FREE char *name = note_name(&check);

    if (owner_read_note(owner, name, &check.note) < 0)
        return error_set(error, -ENOENT, "undo cannot take this change back: the hook before it did not run");
    for (size_t i = 1; i < check.note.count; i++)
        record_as_made(&check.decider, check.note.items[i] + 1, (enum fate)check.note.items[i][0]);
    workspace_finish(check.decider.workspace);
    return outside_change_record(&check.config, check.note.items[0], error);
}
