#include "setup/steps.h"

#include "common/path.h"
#include "common/text.h"
#include "hooks/settings.h"
#include "proc/parts.h"
#include "setup/hooks.h"
#include "setup/wrapping.h"

/* The agent runs pegg-run outside the sandbox. Runs cannot change the pegg-run that they are under, but others may. */
static int check_program(struct setup *setup, const char *path)
{
    AUTO_FREE char *parent = path_parent(path);
    struct stat st;

    if (stat(path, &st) < 0)
        return error_set(&setup->error, -errno, "%s: %m; reinstall pegg-run", path);
    if ((st.st_mode & S_IWOTH) && !(S_ISDIR(st.st_mode) && (st.st_mode & S_ISVTX)))
        return error_set(&setup->error, -EPERM, "anyone may write %s, and so replace pegg-run; install it elsewhere",
                         path);
    return str_eq(parent, path) ? 0 : check_program(setup, parent);
}

/* Agents expand ${NAME} and {env:NAME} in their settings, and JSON cannot spell bytes that are not UTF-8. */
static int check_spelling(struct setup *setup, const char *path)
{
    AUTO_BUF struct buf escaped = { 0 };

    text_add_escaped(&escaped, path, strlen(path));
    if (str_eq(escaped.data, path) && !strpbrk(path, "${"))
        return 0;
    return error_set(&setup->error, -EINVAL,
                     "%s's settings cannot name %s, which has a $, a { or a character that is not text",
                     setup->agent->title, path);
}

static void look_at(struct setup *setup, const struct agent_file *row, const struct settings_file *file)
{
    static const char *const extras[] = { [JSON_EXTRA_BOM] = "a byte order mark",
                                          [JSON_EXTRA_COMMENT] = "a comment",
                                          [JSON_EXTRA_COMMA] = "a comma after the last item" };
    size_t line;
    enum json_extra extra = entry_tree_find_extra(&file->editor.source, row->takes, &line);
    AUTO_FREE char *real = realpath(file->path, NULL), *home = realpath(setup->home, NULL);
    AUTO_FREE char *shown = real && home ? path_for_user(real, home) : NULL;

    if (extra)
        strlist_take(&setup->faults, xformat("%s cannot read %s, which has %s on line %zu; take that out",
                                             setup->agent->title, file->name, extras[extra], line));
    if (shown && !str_eq(shown, file->name) && settings_file_differs(file))
        setup_remark(setup, "%s leads to %s. No agent's command can change it there.", file->name, shown);
}

static int check_install(struct setup *setup)
{
    AUTO_FREE char *shell = hooks_shell(setup->agent);

    return check_spelling(setup, setup->program) ?: check_program(setup, setup->program) ?: check_program(setup, shell ?: parts_locate()->folder);
}

int setup_add(struct setup *setup)
{
    int result = check_install(setup) ?: setup_hooks_add(setup);

    for (size_t i = 0; result >= 0 && i < setup->file_count; i++) {
        if (setup_file_has(setup, i, HOLDS_SERVERS))
            result = wrapping_add(setup, &setup->files[i]);
        if (setup_file_has(setup, i, HOLDS_HOOKS | HOLDS_SERVERS))
            look_at(setup, &setup->row->files[i], &setup->files[i]);
    }
    return result < 0 ? result : 0;
}

int setup_remove(struct setup *setup)
{
    int result = setup_hooks_remove(setup);

    for (size_t i = 0; result >= 0 && i < setup->file_count; i++) {
        struct settings_file *file = &setup->files[i];
        struct stat st;

        if (setup_file_has(setup, i, HOLDS_SERVERS))
            result = wrapping_remove(setup, file);
        if (!file->editor.source.text.length && setup_noted(setup, NOTE_FILE, file, NULL, NULL))
            file->is_to_go = lstat(file->path, &st) == 0 && S_ISREG(st.st_mode);
    }
    return result < 0 ? result : 0;
}
