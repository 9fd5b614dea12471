#include "broker/git_files.h"

#include <fcntl.h>
#include <stdio.h>

#include "broker/change.h"
#include "broker/copies.h"
#include "common/file.h"
#include "common/path.h"
#include "workspace/credentials.h"
#include "workspace/git_config.h"
#include "workspace/git_inert.h"
#include "workspace/git_logins.h"

void git_review_free(struct git_review *review)
{
    buf_free(&review->text);
}

static int read_target(const struct target *target, struct buf *into)
{
    if (!S_ISREG(target->st.st_mode))
        return -EINVAL;
    return target_exists(target) ? file_read_at(AT_FDCWD, fd_path(target->fd).text, 0, GIT_CONFIG_MAX_BYTES, into) : 0;
}

/* Whether the content of `source` would be inert at `path`, in place of that of `old`, which may be NULL. */
static bool is_inert(struct request *request, enum protected_kind kind, const char *path, const struct target *old,
                     const struct target *source, struct git_review *review)
{
    AUTO_BUF struct buf before = { 0 };
    struct git_change change = { kind, path, &before, &review->text };

    review->mode = source->st.st_mode & ACCESSPERMS;
    return (!old || read_target(old, &before) == 0) && read_target(source, &review->text) == 0 &&
           protection_change_is_inert(workspace_protection(request->broker->session->workspace), &change,
                                      &review->objection);
}

static int resolve_config_beside(const struct request *request, const struct target *name, struct resolved *ret)
{
    AUTO_FREE char *folder = path_parent(name->path);
    AUTO_FREE char *path = path_join(folder, "config");

    return resolve_path(&request->caller, AT_FDCWD, path, LOOKUP_NAME, ret);
}

/* The objection quotes the config, so the caller must be free to read it. */
static bool is_config_beside_inert(struct request *request, const struct target *name, struct git_review *review)
{
    AUTO_RESOLVED struct resolved config;
    struct action reading;

    return resolve_config_beside(request, name, &config) == 0 &&
           decide_describe_file(request->broker->session, &request->caller, FILE_READ, &config.target, &reading) == 0 &&
           request_peek(request, &reading).decision == DECISION_ALLOW &&
           is_inert(request, PROTECTED_GIT_CONFIG, config.target.path, NULL, &config.target, review);
}

/* `git init` makes such a dangling link to see whether links work. Git gives no other meaning to a name of that form.
 */
static bool is_link_probe(const struct request *request, const struct target *link, enum protected_kind kind)
{
    const char *name = path_base(link->path);

    return kind == PROTECTED_GIT_SYMLINK && request->op == OP_SYMLINK && str_eq(request->path2, "testing") &&
           name[0] == 't' && strlen(name) == strlen("tXXXXXX") && faccessat(link->parent, "testing", F_OK, 0) < 0;
}

/* "removes url.https://TOKEN@host/.insteadof" must not give the token away. */
static const char *shown_objection(struct git_review *review)
{
    AUTO_BUF struct buf clean = { 0 };

    credential_strip_logins(review->objection.text, &clean);
    /* One that was cut short may have lost the @ that ends its login. */
    if (strlen(review->objection.text) + 1 >= sizeof(review->objection.text))
        buf_set_length(&clean, strcspn(clean.data, ":"));
    memcpy(review->objection.text, buf_str(&clean), clean.length + 1);
    return clean.length ? review->objection.text : NULL;
}

/* Whether `to` is a config that the caller has seen only without its logins. */
static bool lacks_logins(struct request *request, const struct target *to)
{
    return login_file_is_config(places_login_file(request->broker->session->places, to->path)) &&
           copies_hide_login(request, to);
}

/* Whatever takes the place of such a config gets its logins back, also when it takes an approval. */
static void review_with_logins(struct request *request, const struct target *renamed, const struct target *to,
                               struct action *arrival, struct git_review *review)
{
    struct protection *protection = workspace_protection(request->broker->session->workspace);
    struct path_facts *facts = &arrival->file.facts;
    AUTO_BUF struct buf before = { 0 };
    AUTO_BUF struct buf written = { 0 };
    struct git_change change = { PROTECTED_GIT_CONFIG, to->path, &before, &review->text };

    if (read_target(to, &before) < 0 || read_target(renamed, &written) < 0) {
        facts->is_protected = true;
        return;
    }
    review->outcome = GIT_REVIEW_REPLACEMENT;
    review->mode = renamed->st.st_mode & ACCESSPERMS;
    if (git_logins_restore(&before, &written, &review->text, &review->objection) < 0)
        facts->is_protected = true;
    else if (facts->is_protected && protection_match(protection, to, facts->zone, S_IFREG).kind == PROTECTED_GIT_CONFIG)
        facts->is_protected = !protection_change_is_inert(protection, &change, &review->objection);
    arrival->file.objection = shown_objection(review);
}

void git_review_arrival(struct request *request, const struct target *renamed, const struct target *to,
                        struct action *arrival, struct git_review *review)
{
    struct protection *protection = workspace_protection(request->broker->session->workspace);
    struct path_facts *facts = &arrival->file.facts;
    mode_t type = (renamed ? renamed : to)->st.st_mode & S_IFMT;

    if (request->op == OP_SYMLINK && protection_describe_link(protection, to->path, request->path2, facts)) {
        arrival->file.objection = "leads into a package or a cache, whose settings are not guarded";
        return;
    }
    if (renamed && S_ISREG(type) && lacks_logins(request, to)) {
        review_with_logins(request, renamed, to, arrival, review);
        return;
    }
    /* A folder that is renamed into place brings content of its own. */
    if (!facts->is_protected || (renamed && !S_ISREG(type)))
        return;

    enum protected_kind kind = protection_match(protection, to, facts->zone, type).kind;
    if (kind == PROTECTED_NEW_GIT_FOLDER && is_config_beside_inert(request, to, review))
        review->outcome = GIT_REVIEW_ADOPTION;
    else if (renamed && protected_takes_inert(kind) && is_inert(request, kind, to->path, to, renamed, review))
        review->outcome = GIT_REVIEW_REPLACEMENT;

    facts->is_protected = review->outcome == GIT_REVIEW_NOTHING && !is_link_probe(request, to, kind);
    arrival->file.objection = shown_objection(review);
}

/* Whether the file is a run's whoever asks: git may remove the user's config too. */
static bool is_runs_own(const struct request *request, const struct target *file)
{
    struct path_facts facts;

    return workspace_facts(request->broker->session->workspace, &(struct caller){ 0 }, FILE_REMOVE, file, &facts) ==
               0 &&
           facts.disposable;
}

/* The new file is whose the old one was. */
static int install(struct request *request, const struct target *file, const struct git_review *review)
{
    const char *name = path_base(file->path);
    bool is_own = !target_exists(file) || is_runs_own(request, file);
    int result = file_replace_at(file->parent, name, review->mode, review->text.data, review->text.length, false);

    if (result < 0)
        return result;
    if (review->mode & request->broker->umask)
        result = or_errno(fchmodat(file->parent, name, review->mode, AT_SYMLINK_NOFOLLOW));
    if (target_exists(file))
        change_end(request, FILE_REMOVE, file, NULL, 0);

    struct target made = *file;
    made.fd = -1;
    return is_own ? change_end(request, FILE_CREATE, &made, NULL, result) : result;
}

int git_review_adopt(struct request *request, const struct target *to, const struct git_review *review)
{
    if (review->outcome != GIT_REVIEW_ADOPTION)
        return 0;

    AUTO_RESOLVED struct resolved config;
    int result = resolve_config_beside(request, to, &config);
    return result < 0 ? result : install(request, &config.target, review);
}

int git_review_replace(struct request *request, const struct target *from, const struct target *to,
                       const struct git_review *review)
{
    struct places *places = request->broker->session->places;
    int result = or_errno(faccessat(from->parent, ".", W_OK, AT_EACCESS));

    /* `git clone https://TOKEN@host/r` reads back the URL that it has just written. */
    if (result == 0 && !lacks_logins(request, to) && is_runs_own(request, from))
        login_files_note_written(places_login_files(places), to->path, &review->text);
    if (result == 0)
        result = install(request, to, review);
    if (result < 0)
        return result;
    return change_end(request, FILE_REMOVE, from, NULL, or_errno(unlinkat(from->parent, path_base(from->path), 0)));
}
