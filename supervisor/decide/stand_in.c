#include "decide/stand_in.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/file.h"
#include "common/path.h"
#include "config/companions.h"
#include "secrets/editor_copy.h"

#define DIGITS "0123456789"
#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"

enum {
    COMMAND_LINE_LIMIT = 2 * 1024 * 1024,
    RANDOM_LETTERS = 6, /* As many as mkstemp picks. */
    RANDOM_DIGITS = 9,  /* More than a date has. */
    RANDOM_HEX = 8,
};

/* A file is written under such an ending, and then takes the place of the one without it. */
static const char *const draft_endings[] = { ".lock", ".new", ".part", ".temp", ".tmp" };

static void read_arguments(const struct caller *caller, struct strlist *ret)
{
    AUTO_FREE char *path = xformat("/proc/%d/cmdline", caller->tid);
    AUTO_BUF struct buf line = { 0 };

    if (!caller->tid || file_read_at(AT_FDCWD, path, 0, COMMAND_LINE_LIMIT, &line) < 0)
        return;
    for (size_t at = 0; at < line.length; at += strlen(line.data + at) + 1)
        strlist_add(ret, line.data + at);
}

static bool is_random_word(const struct asker *asker, const char *word)
{
    size_t length = strlen(word), digits = strspn(word, DIGITS);

    if (digits == length)
        return length >= RANDOM_DIGITS || strtol(word, NULL, 10) == caller_pid(&asker->caller);
    if (length >= RANDOM_HEX && strspn(word, DIGITS "abcdef") == length && strpbrk(word, DIGITS))
        return true;
    /* Every mkdir is exclusive, and programs make their folders of settings private too. */
    return length >= RANDOM_LETTERS &&
           (asker->makes == MAKES_PRIVATE_FILE || (asker->makes == MAKES_PRIVATE_FOLDER &&
                                                   (strspn(word, SMALL_LETTERS) < length || str_starts(word, "tmp"))));
}

static bool is_typed(const char *name, const struct strlist *arguments)
{
    for (size_t i = 0; i < arguments->count; i++)
        if (strstr(arguments->items[i], name))
            return true;
    return false;
}

static bool is_random(const struct asker *asker, const char *name)
{
    AUTO_FREE char *words = xstrdup(name);

    for (char *rest = words, *word; (word = strsep(&rest, ".-~ "));)
        if (word[0] && is_random_word(asker, word))
            return true;
    return false;
}

static bool holds_project(const struct config *config, const char *folder)
{
    return path_within(config->home, folder) || (config->workspace && path_within(config->workspace, folder));
}

/* Hidden and protected paths, keys and credential stores open only to a grant that names them or their own folder. */
static bool folder_would_open(struct decider *decider, const struct path_facts *facts, const char *folder)
{
    struct target target = { .fd = -1, .parent = -1, .st.st_mode = S_IFREG };

    /* A folder is protected if any name in it is. */
    snprintf(target.path, sizeof(target.path), "%s/x", folder);
    return facts->hiding.by == HIDDEN_NOT && facts->key == KEY_NOT &&
           (!facts->is_protected || workspace_protection_of(decider->workspace, &target) != PROTECTED_NOT) &&
           (!facts->credential_store || places_is_closed_store(decider->places, folder));
}

/* Turns NAME.tmp.1234 into NAME, if that is a file, or is a name that nothing has and that could be meant. */
static bool cut_to_file(char *path)
{
    char *name = strrchr(path, '/') + 1;
    bool was_cut = false;
    struct stat st;

    for (char *dot; (dot = strrchr(name, '.')) && dot > name && companion_ending_is_passing(dot); was_cut = true) {
        *dot = '\0';
        if (lstat(path, &st) == 0)
            return S_ISREG(st.st_mode);
    }
    return was_cut && name[0] != '.' && strchr(name, '.');
}

static void find_for_new_name(struct decider *decider, const struct asker *asker, const struct strlist *arguments,
                              struct stand_in *ret)
{
    const struct file_action *file = &ret->action.file;
    const char *name = path_base(file->path);
    bool is_file = asker->makes == MAKES_FILE || asker->makes == MAKES_PRIVATE_FILE;
    bool is_made_up = asker->makes != MAKES_LINK && !is_typed(name, arguments);
    bool is_temp = is_made_up && is_random(asker, name);
    bool is_draft = strchr(name, '.') && STR_IN(strrchr(name, '.'), draft_endings);
    AUTO_FREE char *original = is_file && is_made_up ? editor_copy_find_original(file->path) : NULL;

    stpcpy(ret->path, original ?: file->path);
    if (original || (is_file && (is_temp || is_draft) && cut_to_file(ret->path))) {
        ret->reason = is_temp && !original ? STAND_IN_FOR_RANDOM : STAND_IN_PLAIN;
        return;
    }
    /* No link may take the place of a granted path, and a grant with a * must name what exists. */
    if (!is_temp && asker->makes != MAKES_LINK && !strchr(name, '*'))
        return;
    AUTO_FREE char *folder = path_parent(file->path);

    stpcpy(ret->path, folder);
    ret->reason = is_temp ? STAND_IN_FOR_RANDOM : STAND_IN_PLAIN;
    ret->is_folder = true;
    ret->cannot_help = !folder_would_open(decider, &file->facts, folder);
}

/* A program that was given a folder goes on to the rest of it, and to the folder itself once that is empty. */
static void find_for_removal(struct decider *decider, const struct asker *asker, const struct strlist *arguments,
                             struct stand_in *ret)
{
    struct file_action *file = &ret->action.file;
    char cwd[PATH_MAX];

    if (!arguments->count || caller_fd_target(&asker->caller, AT_FDCWD, cwd) < 0)
        return;
    /* rm lists a folder only to empty it. */
    if (file->op == FILE_LIST && !str_eq(path_base(arguments->items[0]), "rm"))
        return;
    stpcpy(ret->path, file->path);
    for (size_t i = 1; i < arguments->count; i++) {
        AUTO_FREE char *given = path_clean(cwd, arguments->items[i]);

        if (arguments->items[i][0] && strlen(given) < strlen(ret->path) && path_within(ret->path, given) &&
            !holds_project(decider->config, given) && folder_would_open(decider, &file->facts, given))
            stpcpy(ret->path, given);
    }
    ret->is_folder = file->op == FILE_LIST || !str_eq(ret->path, file->path);
    ret->reason = ret->is_folder ? STAND_IN_PLAIN : STAND_IN_NONE;
    file->op = FILE_REMOVE;
}

void stand_in_find(struct decider *decider, const struct asker *asker, const struct action *action,
                   struct stand_in *ret)
{
    enum file_op op = action->file.op;
    bool is_new = op == FILE_CREATE && asker->makes != MAKES_NOTHING;
    AUTO_STRLIST struct strlist arguments = { 0 };

    *ret = (struct stand_in){ .action = *action };
    if (!action_is_file(action) || action->file.facts.routine_probe ||
        (!is_new && op != FILE_REMOVE && op != FILE_LIST))
        return;
    read_arguments(&asker->caller, &arguments);
    (is_new ? find_for_new_name : find_for_removal)(decider, asker, &arguments, ret);
    if (ret->reason != STAND_IN_NONE)
        ret->action.file.path = ret->path;
}
