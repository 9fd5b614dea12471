#include "facts/installers.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/path.h"
#include "facts/hidden.h"
#include "places/pnpm_store.h"
#include "protect/hook_stubs.h"
#include "protect/settings.h"

enum {
    MAX_HOOK_BYTES = 64 * 1024,
    MAX_RECORD_BYTES = 4 * 1024 * 1024,
};

/* By how the program's name starts. Others get the file itself, or a refusal in time to fail their call. */
static const char *const installers[] = { "node", "bun", "pnpm" };

static bool is_installer(const struct caller *caller)
{
    char program[PATH_MAX];

    return caller->tid && caller_program(caller, program) == 0 && STR_STARTS_ANY(path_base(program), installers);
}

/* A file that is not there is empty. */
static int read_text(const struct target *target, size_t limit, struct buf *into)
{
    return target_exists(target) ? file_read_at(AT_FDCWD, fd_path(target->fd).text, 0, limit, into) : 0;
}

/* Stubs run the scripts beside their folder, so those must lie in a protected one. */
static bool may_hold_stubs(struct workspace *workspace, const char *folder, enum zone zone)
{
    struct target script = { .fd = -1, .parent = -1 };

    if (!str_eq(path_base(folder), HOOK_STUBS_FOLDER))
        return false;
    size_t length = strlen(folder);
    memcpy(script.path, folder, length);
    script.path[length - 1] = 'h';
    struct protected_match match = protection_match(workspace->protection, &script, zone, S_IFREG);
    return match.kind && match.root_length < length;
}

/* The text is harmless if the file has it already, or if it is a known stub in the place of none or of another. */
static bool takes_text(const struct target *target, bool is_among_stubs, const struct buf *text)
{
    const char *name = path_base(target->path);
    AUTO_BUF struct buf before = { 0 };

    if (read_text(target, MAX_HOOK_BYTES, &before) < 0)
        return false;
    if (target_exists(target) && buf_equals(&before, text))
        return true;
    return is_among_stubs && hook_stub_is_known(name, text) &&
           (!target_exists(target) || hook_stub_is_known(name, &before));
}

/* husky removes this one before it writes it. No hook of that version needs it. */
static bool is_spare_stub(const struct target *target)
{
    const char *name = path_base(target->path);
    AUTO_BUF struct buf text = { 0 };

    return str_eq(name, HOOK_STUB_SPARE) && read_text(target, MAX_HOOK_BYTES, &text) == 0 &&
           hook_stub_is_known(name, &text);
}

static bool describe_hook(struct workspace *workspace, const struct file_call *call, struct path_facts *facts)
{
    const struct target *target = call->target;

    if (S_ISDIR(target->st.st_mode)) {
        facts->is_protected = call->op != FILE_CREATE || !may_hold_stubs(workspace, target->path, facts->zone) ||
                              !is_installer(call->caller);
        return !facts->is_protected;
    }
    AUTO_FREE char *folder = path_parent(target->path);
    bool is_among_stubs = may_hold_stubs(workspace, folder, facts->zone);
    /* Not a script such as .husky/pre-commit, which people and agents edit, and no installer does. */
    bool is_hook =
        target_exists(target) && str_eq(path_base(folder), "hooks") && protected_is_hook_name(path_base(target->path));

    if (!S_ISREG(target->st.st_mode) || !(is_among_stubs || is_hook))
        return false;
    if (call->is_draft) {
        facts->is_protected = !takes_text(target, is_among_stubs, &call->checked->text);
    } else if (call->opens_for_writing && is_installer(call->caller)) {
        facts->route = ROUTE_DRAFT;
        return true;
    } else if (call->op == FILE_REMOVE && is_among_stubs && is_spare_stub(target) && is_installer(call->caller)) {
        facts->is_protected = false;
        facts->removal = REMOVAL_FREE;
    }
    return !facts->is_protected;
}

/* The file may be the record's temp file, so the record is looked for beside it. */
static void name_users_store(struct workspace *workspace, const struct target *target, struct buf *text)
{
    AUTO_FREE char *folder = path_parent(target->path);
    AUTO_FREE char *record = path_join(folder, PNPM_RECORD);
    AUTO_BUF struct buf before = { 0 };

    if (file_read_at(AT_FDCWD, record, O_NOFOLLOW, MAX_RECORD_BYTES, &before) < 0)
        buf_set_length(&before, 0);
    pnpm_record_for_user(workspace->places, buf_str(&before), text);
}

static bool describe_record(struct workspace *workspace, const struct file_call *call, struct path_facts *facts)
{
    if (call->is_draft)
        name_users_store(workspace, call->target, &call->checked->text);
    else if ((call->op != FILE_READ && !call->opens_for_writing) || !is_installer(call->caller))
        return false;
    else if (call->op != FILE_READ)
        facts->route = ROUTE_DRAFT;
    else if (!call->opens_for_writing)
        facts->route = ROUTE_OWN_STORE;
    return true;
}

bool installer_describe(struct workspace *workspace, const struct file_call *call, struct path_facts *facts)
{
    if (facts->is_protected)
        return describe_hook(workspace, call, facts);
    return facts->zone == ZONE_WORKSPACE && S_ISREG(call->target->st.st_mode) && pnpm_is_record(call->target->path) &&
           describe_record(workspace, call, facts);
}

int installer_copy(struct workspace *workspace, const struct target *target, struct buf *out)
{
    int result = read_text(target, MAX_RECORD_BYTES, out);

    if (result >= 0)
        pnpm_record_for_run(workspace->places, out);
    return result;
}
