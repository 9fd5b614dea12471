#include "ops/files/copies.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "facts/content.h"
#include "facts/copies.h"
#include "facts/installers.h"
#include "ops/verdicts.h"
#include "places/git_repo.h"
#include "secrets/dotenv_mask.h"

enum {
    NAMED_LIMIT = 30,
};

/* Git gives a config that it rewrites the mode that fstat() showed. */
static int open_sealed(const char *text, size_t length, const struct stat *like)
{
    AUTO_CLOSE int memory = or_errno(memfd_create("copy", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    int result = memory < 0 ? memory : fd_write_all(memory, text, length);

    if (result < 0)
        return result;
    if (fcntl(memory, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) < 0 ||
        fchmod(memory, (like->st_mode & DEFFILEMODE) | S_IRUSR) < 0 ||
        futimens(memory, (struct timespec[]){ like->st_atim, like->st_mtim }) < 0)
        return -errno;
    return fd_reopen(memory, O_RDONLY);
}

static const char *shown_path(const struct request *request, const char *path)
{
    const char *cwd = request->broker->decider->config->cwd;

    return (cwd ? path_below(path, cwd) : NULL) ?: path;
}

/* The line is printed once the request is over. */
static void say_logins_are_missing(struct request *request, const char *path)
{
    const char *shown = shown_path(request, path);

    buf_set_length(&request->denial, 0);
    buf_format(&request->denial, "%s is read without its logins, so git sends none%s (allow with --allow-read ", shown,
               request->broker->decider->lent->count ? " but a lent one" : "");
    text_add_shell_word(&request->denial, shown);
    buf_add_char(&request->denial, ')');
}

static int open_without_logins(struct request *request, const struct target *target)
{
    struct decider *decider = request->broker->decider;
    AUTO_BUF struct buf copy = { 0 };
    int result = content_copy(decider->workspace, target, &copy);

    if (result <= 0)
        return result < 0 ? result : OUTCOME_AGAIN;
    if (!places_settings_copy(decider->places, target->path) &&
        git_repo_program(workspace_repo(decider->workspace), &request->caller) == SYSTEM_GIT_REMOTE)
        say_logins_are_missing(request, target->path);
    return open_sealed(copy.data, copy.length, &target->st);
}

static void say_masked(struct request *request, const char *path, const struct masked_names *masked)
{
    const struct strlist *names = &masked->all;
    struct buf *line = &request->denial;

    buf_set_length(line, 0);
    buf_format(line, "%s is read with masked values for ", shown_path(request, path));
    for (size_t i = 0; i < names->count && i < NAMED_LIMIT; i++)
        buf_format(line, "%s%s", i ? ", " : "", names->items[i]);
    if (names->count > NAMED_LIMIT)
        buf_format(line, " and %zu more", names->count - NAMED_LIMIT);
    buf_add_str(line, ": a build will embed the placeholders (pass one with --env NAME)");
    for (size_t i = 0; i < masked->not_as_lent.count; i++)
        buf_format(line, "; the %s that is lent is the one in .env, not this one (export the one that you mean)",
                   masked->not_as_lent.items[i]);
}

static int open_masked(struct request *request, const struct target *target)
{
    const struct decider *decider = request->broker->decider;
    AUTO_BUF struct buf text = { 0 }, copy = { 0 };
    AUTO_DOTENV struct dotenv dotenv = { 0 };
    AUTO_MASKED_NAMES struct masked_names names = { 0 };
    struct dotenv_mistake mistake;
    int result = copies_read_dotenv(target, &text, &dotenv, &mistake);

    if (result < 0)
        return mistake.what ? OUTCOME_AGAIN : result;
    dotenv_mask(&dotenv, &(struct masking){ &decider->config->env, decider->lent, (size_t)target->st.st_size }, &copy,
                &names);
    if (names.all.count)
        say_masked(request, target->path, &names);
    return open_sealed(buf_str(&copy), copy.length, &target->st);
}

static int open_trust_store(struct request *request, const struct target *target)
{
    AUTO_BUF struct buf copy = { 0 };
    int result = copies_add_authority(request->broker->decider->workspace, target, &copy);

    return result < 0 ? result : open_sealed(copy.data, copy.length, &target->st);
}

static int open_record(struct request *request, const struct target *target)
{
    AUTO_BUF struct buf copy = { 0 };
    int result = installer_copy(request->broker->decider->workspace, target, &copy);

    return result < 0 ? result : open_sealed(buf_str(&copy), copy.length, &target->st);
}

static int (*const openers[])(struct request *request, const struct target *target) = {
    [ROUTE_COPY] = open_without_logins,
    [ROUTE_MASKED] = open_masked,
    [ROUTE_AUTHORITY] = open_trust_store,
    [ROUTE_OWN_STORE] = open_record,
};

bool copies_has_route(enum route route)
{
    return route < ARRAY_LEN(openers) && openers[route];
}

int copies_open(struct request *request, const struct target *target, enum route route)
{
    return openers[route](request, target);
}
