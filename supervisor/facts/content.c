#include "facts/content.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/path.h"
#include "facts/agent_files.h"
#include "facts/agent_names.h"
#include "facts/copies.h"
#include "facts/hidden.h"
#include "facts/installers.h"
#include "git/config.h"
#include "git/folder.h"
#include "places/places.h"
#include "proc/outside.h"
#include "protect/harmless.h"
#include "protect/lfs_hook.h"
#include "protect/settings.h"
#include "resolve/name_match.h"
#include "resolve/resolve.h"
#include "secrets/credentials.h"
#include "secrets/git_logins.h"
#include "secrets/settings_text.h"

struct copying {
    struct workspace *workspace;
    enum login_file kind;
    const struct target *target;
    struct buf *out;
};

static enum login_file login_kind(struct workspace *workspace, const struct target *target)
{
    return S_ISREG(target->st.st_mode) ? places_login_file(workspace->places, target->path) : LOGIN_FILE_NOT;
}

static int copy_without_logins(void *context)
{
    const struct copying *copying = context;

    return login_file_copy(places_login_files(copying->workspace->places), copying->kind, copying->target->path,
                           fd_path(copying->target->fd).text, copying->out);
}

/* Of a project's own settings, such as .bundle/config, if only .gitignore hides them. */
static settings_filter *project_filter(struct workspace *workspace, const struct target *target)
{
    static const struct caller nobody;
    settings_filter *filter = S_ISREG(target->st.st_mode) ? settings_filter_of_project_file(target->path) : NULL;
    struct subject subject;
    enum grant named;

    if (!filter || !target_exists(target) || !git_repo_in_workspace(workspace->repo, target->path) ||
        policy_lifts_sandbox(&workspace->config->policy) || subject_open(workspace, &nobody, target, &subject) < 0 ||
        !ignore_status_hides(&subject.status))
        return NULL;
    struct hiding hiding = subject_hiding(&subject, FILE_READ, &named);
    return hiding.by == HIDDEN_BY_GITIGNORE && !hiding.also_secret && named == GRANT_NONE ? filter : NULL;
}

static int copy_filtered(const struct target *target, settings_filter *filter, struct buf *out)
{
    AUTO_BUF struct buf text = { 0 };
    int result = settings_read(fd_path(target->fd).text, &text);

    if (result < 0)
        return result;
    filter(buf_str(&text), out);
    return 1;
}

int content_copy(struct workspace *workspace, const struct target *target, struct buf *out)
{
    const char *settings = target_exists(target) ? places_settings_copy(workspace->places, target->path) : NULL;

    if (settings) {
        buf_add_str(out, settings);
        return 1;
    }
    int agents = agent_files_copy(workspace, target, out);
    if (agents != 0)
        return agents;
    settings_filter *filter = project_filter(workspace, target);
    if (filter)
        return copy_filtered(target, filter, out);
    struct copying copying = { workspace, target_exists(target) ? login_kind(workspace, target) : LOGIN_FILE_NOT,
                               target, out };
    int result = copying.kind == LOGIN_FILE_NOT ? 0 : copy_without_logins(&copying);
    /* A path that is out of bounds may yet be approved. */
    if (result == -EACCES)
        result = outside_call(copy_without_logins, &copying);
    /* What is committed is no secret, and git would take a copy of it for a change. */
    return result <= 0 || strstr(target->path, "/.git/") ? result : !git_repo_has_content(workspace->repo, target);
}

/* In doubt, yes. */
static bool holds_login(struct workspace *workspace, const struct target *target)
{
    AUTO_BUF struct buf copy = { 0 };

    return content_copy(workspace, target, &copy) != 0;
}

static int describe_read(struct workspace *workspace, const struct file_call *call, struct path_facts *facts)
{
    AUTO_BUF struct buf copy = { 0 };

    if (places_settings_copy(workspace->places, call->target->path)) {
        if (!call->opens_for_writing)
            *facts = (struct path_facts){ .zone = ZONE_BASELINE, .route = ROUTE_COPY };
        return 0;
    }
    if (facts->hiding.by && !facts->named && !call->opens_for_writing &&
        (project_filter(workspace, call->target) || agent_files_are_hidden_settings(workspace, call->target))) {
        facts->hiding = (struct hiding){ .by = HIDDEN_NOT };
        facts->route = ROUTE_COPY;
        return 0;
    }
    int result = facts->hiding.by && !facts->named ? 0 : content_copy(workspace, call->target, &copy);
    if (result > 0 && call->opens_for_writing) {
        facts->hiding.by = HIDDEN_FOR_LOGINS;
        facts->named = GRANT_NONE;
    } else if (result > 0) {
        facts->route = ROUTE_COPY;
    }
    copies_describe(workspace, call, facts);
    return result < 0 ? result : 0;
}

/* A file that is not there is empty. */
static int read_target(const struct target *target, struct buf *into)
{
    if (!S_ISREG(target->st.st_mode))
        return -EINVAL;
    return target_exists(target) ? file_read_at(AT_FDCWD, fd_path(target->fd).text, 0, GIT_CONFIG_MAX_BYTES, into) : 0;
}

static int read_link(const struct target *target, struct buf *into)
{
    char text[PATH_MAX];
    ssize_t length = readlinkat(target->fd, "", text, sizeof(text));

    if (length < 0)
        return -errno;
    buf_add(into, text, (size_t)length);
    return 0;
}

static int read_setting(const struct target *target, struct buf *into)
{
    return S_ISLNK(target->st.st_mode) ? read_link(target, into) : read_target(target, into);
}

/* The answer tells the run what that file holds, so it must be one that the run may read. */
static bool holds_text(struct workspace *workspace, const char *path, mode_t type, const struct buf *text)
{
    static const struct caller nobody;
    AUTO_BUF struct buf held = { 0 };
    AUTO_RESOLVED struct resolved file;
    struct subject subject;
    enum grant named;

    return resolve_path(&nobody, AT_FDCWD, path, LOOKUP_LINK, &file) == 0 && str_eq(file.target.path, path) &&
           (file.target.st.st_mode & S_IFMT) == type &&
           protection_match(workspace->protection, &file.target, ZONE_WORKSPACE, type).kind &&
           subject_open(workspace, &nobody, &file.target, &subject) == 0 &&
           subject_hiding(&subject, FILE_READ, &named).by == HIDDEN_NOT && read_setting(&file.target, &held) == 0 &&
           buf_equals(&held, text);
}

/* Whether tree/.claude/settings.json, say, holds what the workspace's .claude/settings.json does. */
static bool is_workspaces_setting(struct workspace *workspace, const char *path, mode_t type, const struct buf *text)
{
    const char *top = workspace->config->workspace;

    for (const char *name = path + 1; top && name; name = path_next_name(name)) {
        AUTO_FREE char *own = path_join(top, name);
        AUTO_FREE char *checkout = xstrndup(path, (size_t)(name - 1 - path));

        /* In the home folder it would be the user's setting for every project. */
        if (!path_within(top, checkout[0] ? checkout : "/") && !str_eq(checkout, workspace->config->home) &&
            holds_text(workspace, own, type, text))
            return true;
    }
    return false;
}

/* "removes url.https://TOKEN@host/.insteadof" must not give the token away. */
static void object(struct checked_content *checked, struct path_facts *facts)
{
    char *text = checked->objection.text;
    AUTO_BUF struct buf clean = { 0 };

    credential_strip_logins(text, &clean);
    /* One that was cut short may have lost the @ that ends its login. */
    if (strlen(text) + 1 >= sizeof(checked->objection.text))
        buf_set_length(&clean, strcspn(clean.data, ":"));
    memcpy(text, buf_str(&clean), clean.length + 1);
    facts->is_protected = true;
    if (clean.length)
        facts->why_protected = text;
}

/* Ends the protection if `checked` holds harmless content for `path` in place of `before`. */
static void judge(struct workspace *workspace, enum protected_kind kind, const char *path, const struct buf *before,
                  struct checked_content *checked, struct path_facts *facts)
{
    struct git_change change = { kind, path, before, &checked->text };

    if (kind == PROTECTED_SETTING
            ? is_workspaces_setting(workspace, path, S_IFREG, &checked->text)
            : protected_takes_harmless(kind) && git_change_is_harmless(workspace->repo, &change, &checked->objection))
        facts->is_protected = false;
    else
        object(checked, facts);
}

/* The objection quotes the config, so the caller must be free to read it. */
static void describe_adoption(struct workspace *workspace, const struct caller *caller, const struct target *name,
                              struct checked_content *checked, struct path_facts *facts)
{
    AUTO_FREE char *folder = path_parent(name->path);
    AUTO_FREE char *path = path_join(folder, "config");
    struct action reading = { .kind = ACTION_READ_FILE, .tool = workspace->config->policy.tool, .file.path = path };
    AUTO_RESOLVED struct resolved config;

    if (resolve_path(caller, AT_FDCWD, path, LOOKUP_NAME, &config) < 0 ||
        workspace_facts(workspace, &(struct file_call){ caller, FILE_READ, .target = &config.target },
                        &reading.file.facts) < 0 ||
        policy_decide(&workspace->config->policy, &reading).decision != DECISION_ALLOW ||
        read_target(&config.target, &checked->text) < 0)
        return;
    checked->mode = config.target.st.st_mode & ACCESSPERMS;
    judge(workspace, PROTECTED_GIT_CONFIG, path, &(struct buf){ 0 }, checked, facts);
    if (!facts->is_protected)
        facts->route = ROUTE_ADOPTION;
}

/* `git init` makes such a dangling link to see whether links work. Git gives no other meaning to such a name. */
static bool is_link_probe(const struct file_call *call)
{
    const char *name = path_base(call->target->path);

    return call->link_text && str_eq(call->link_text, "testing") && name[0] == 't' &&
           strlen(name) == strlen("tXXXXXX") && faccessat(call->target->parent, "testing", F_OK, 0) < 0;
}

/*
 * A refusal that comes after the write cannot fail the call, so only those get a draft who need one: git itself,
 * libgit2 for the config that it starts empty, uv for the empty .git in its cache, the editor of a rebase's list, and
 * opencode for the alternates of its snapshots.
 */
static bool needs_draft(struct workspace *workspace, const struct file_call *call, enum protected_kind kind)
{
    const struct target *target = call->target;

    return kind == PROTECTED_GIT_TODO || (kind == PROTECTED_GIT_CONFIG && !target_exists(target)) ||
           (kind == PROTECTED_GIT_FILE && (!target_exists(target) || !target->st.st_size)) ||
           (kind == PROTECTED_GIT_ALTERNATES && workspace->config->is_whole_agent &&
            path_within(target->path, workspace->config->data_folder)) ||
           git_repo_is_system_git(workspace->repo, call->caller);
}

/* Git may also write any other protected file again, with the text that it has. */
static bool takes_draft(struct workspace *workspace, const struct file_call *call, enum protected_kind kind)
{
    if (protected_takes_harmless(kind))
        return needs_draft(workspace, call, kind) && !holds_login(workspace, call->target);
    return call->op == FILE_WRITE && S_ISREG(call->target->st.st_mode) &&
           git_repo_is_system_git(workspace->repo, call->caller);
}

/* Only the workspace's own links protect their targets. Any other must lead to a document or to another setting. */
static bool is_harmless_link(struct workspace *workspace, const char *path, const char *link_text)
{
    AUTO_FREE char *folder = path_parent(path);
    AUTO_FREE char *to = git_pointer_spelled(folder, link_text, "");
    const char *top = workspace->config->workspace, *below = to && top ? path_below(to, top) : NULL;
    AUTO_BUF struct buf text = { 0 };

    buf_add_str(&text, link_text);
    return (str_ends(path, ".md") || (below && protected_match_setting(to, below, S_IFLNK).kind)) &&
           is_workspaces_setting(workspace, path, S_IFLNK, &text);
}

/* Git makes the settings of a nested checkout, such as a new worktree, as it does its other files. */
static void describe_nested_setting(struct workspace *workspace, const struct file_call *call, struct path_facts *facts)
{
    const struct target *target = call->target;
    mode_t type = target->st.st_mode & S_IFMT;
    AUTO_BUF struct buf text = { 0 };

    if (call->op == FILE_REMOVE) {
        facts->is_protected = !S_ISDIR(type) && (read_setting(target, &text) < 0 ||
                                                 !is_workspaces_setting(workspace, target->path, type, &text));
    } else if (call->op == FILE_CREATE && git_repo_is_system_git(workspace->repo, call->caller)) {
        if (S_ISDIR(type) || (call->link_text && is_harmless_link(workspace, target->path, call->link_text)))
            facts->is_protected = false;
        else if (call->opens_for_writing || call->link_text)
            facts->route = ROUTE_DRAFT;
    }
}

static void describe_protected(struct workspace *workspace, const struct file_call *call, struct path_facts *facts)
{
    const struct target *target = call->target;
    enum protected_kind kind =
        protection_match(workspace->protection, target, facts->zone, target->st.st_mode & S_IFMT).kind;
    AUTO_BUF struct buf before = { 0 };

    if (call->is_draft) {
        if (read_target(target, &before) < 0)
            return;
        if (target_exists(target) && buf_equals(&before, &call->checked->text))
            facts->is_protected = false;
        else
            judge(workspace, kind, target->path, &before, call->checked, facts);
    } else if (call->opens_for_writing && git_repo_program(workspace->repo, call->caller) == SYSTEM_GIT_LFS &&
               lfs_hook_fits(target)) {
        facts->is_protected = false;
        facts->route = ROUTE_LFS_HOOK;
    } else if (call->opens_for_writing && takes_draft(workspace, call, kind)) {
        facts->route = ROUTE_DRAFT;
    } else if (kind == PROTECTED_SETTING) {
        describe_nested_setting(workspace, call, facts);
    } else if (kind == PROTECTED_NEW_GIT_FOLDER && call->checked) {
        describe_adoption(workspace, call->caller, target, call->checked, facts);
    } else if (kind == PROTECTED_GIT_SYMLINK) {
        facts->is_protected = !is_link_probe(call);
    }
}

/* While the workspace's config is gone, nothing protects the hooks and programs that it names. */
static void describe_removal(struct workspace *workspace, const struct target *target, struct path_facts *facts)
{
    const char *top = git_repo_top(workspace->repo);
    AUTO_FREE char *own = top && str_starts(path_base(target->path), "config") ? git_folder_of_tree(top) : NULL;
    AUTO_FREE char *common = own ? git_folder_common(own) : NULL;
    AUTO_FREE char *folder = own ? path_parent(target->path) : NULL;
    AUTO_BUF struct buf before = { 0 };
    struct git_change change = { PROTECTED_GIT_CONFIG, target->path, &before, &(struct buf){ 0 } };

    if (!own || str_ends(target->path, ".lock") || !(str_eq(folder, own) || str_eq(folder, common)) ||
        protection_match(workspace->protection, target, facts->zone, S_IFREG).kind != PROTECTED_GIT_CONFIG)
        return;
    facts->is_protected =
        read_target(target, &before) < 0 || !git_change_is_harmless(workspace->repo, &change, &(struct error){ 0 });
    facts->why_protected = "names programs or hooks, which are protected only while it is there";
    if (strlist_has(&workspace->config->write_grants, target->path))
        facts->named = GRANT_WRITE;
}

int content_describe(struct workspace *workspace, const struct file_call *call, struct path_facts *facts)
{
    if (installer_describe(workspace, call, facts))
        return 0;
    if (call->op == FILE_READ)
        return describe_read(workspace, call, facts);
    /* The agent would write back what it has read, which lacks the credentials. */
    if ((call->op == FILE_WRITE || call->op == FILE_REPLACE) && !facts->hiding.by &&
        agent_names_settings(workspace->config, call->target, NULL) && holds_login(workspace, call->target))
        facts->hiding = (struct hiding){ .by = HIDDEN_FOR_LOGINS };
    if (facts->is_protected)
        describe_protected(workspace, call, facts);
    else if (call->op == FILE_REMOVE)
        describe_removal(workspace, call->target, facts);
    return 0;
}

int workspace_facts(struct workspace *workspace, const struct file_call *call, struct path_facts *ret)
{
    struct subject subject = { .workspace = workspace, .caller = call->caller, .target = call->target };
    int result = subject_facts(&subject, false, call->op, ret);

    return result < 0 ? result : content_describe(workspace, call, ret);
}

/* The caller has seen this config only without its logins. They are put back, also when the change takes an approval.
 */
static bool restore_logins(const struct buf *before, struct checked_content *checked)
{
    AUTO_BUF struct buf written = checked->text;

    checked->text = (struct buf){ 0 };
    return git_logins_restore(before, &written, &checked->text, &checked->objection) == 0;
}

void content_describe_arrival(struct workspace *workspace, const struct move_call *move, struct path_facts *facts)
{
    const struct target *from = move->from, *to = move->to;
    struct checked_content *checked = move->checked;
    AUTO_BUF struct buf before = { 0 };

    if (!checked || !S_ISREG(from->st.st_mode))
        return;
    bool lacks_logins = login_file_is_config(login_kind(workspace, to)) && holds_login(workspace, to);
    if (!facts->is_protected && !lacks_logins)
        return;
    enum protected_kind kind = protection_match(workspace->protection, to, facts->zone, S_IFREG).kind;
    if (kind == PROTECTED_NEW_GIT_FOLDER) {
        describe_adoption(workspace, move->caller, to, checked, facts);
        return;
    }
    checked->mode = (protected_takes_harmless(kind) || !target_exists(to) ? from : to)->st.st_mode & ACCESSPERMS;
    if (read_target(to, &before) < 0 || read_target(from, &checked->text) < 0) {
        facts->is_protected = true;
        return;
    }
    if (lacks_logins && !restore_logins(&before, checked))
        object(checked, facts);
    else if (target_exists(to) && !lacks_logins && buf_equals(&before, &checked->text))
        facts->is_protected = false;
    else if (facts->is_protected && kind != PROTECTED_SETTING)
        judge(workspace, kind, to->path, &before, checked, facts);
    if (lacks_logins || !facts->is_protected)
        facts->route = ROUTE_CHECKED;
}

/* Another git folder could be the run's own, and stop being one. */
static bool stays_among_reflogs(const char *from, const char *to)
{
    const char *logs = strstr(from, "/logs/refs/");

    return logs && strncmp(from, to, (size_t)(logs - from) + strlen("/logs/refs/")) == 0;
}

bool content_move_shows_login(struct workspace *workspace, const struct move_call *move)
{
    const struct target *from = move->from, *to = move->to;
    enum login_file before = login_kind(workspace, from);

    if (agent_names_settings(workspace->config, from, NULL))
        return holds_login(workspace, from);
    if (before == LOGIN_FILE_NOT || !holds_login(workspace, from))
        return false;
    /* `git branch -m` moves a reflog, and a lock takes the place of its config. */
    if (before == LOGIN_FILE_LINES)
        return !stays_among_reflogs(from->path, to->path) || login_kind(workspace, to) != LOGIN_FILE_LINES;
    AUTO_FREE char *lock = xformat("%s.lock", to->path);
    return before != LOGIN_FILE_LOCK || move->op != FILE_MOVE_AWAY || !str_eq(from->path, lock);
}
