#include "setup/hooks.h"

#include "common/path.h"
#include "hooks/settings.h"
#include "setup/hook_trust.h"

#define OWN_FILE_MARK "pegg-run setup"

static const char *event_name(const struct setup *setup, bool is_after)
{
    return is_after ? setup->agent->hooks->after_event : setup->agent->hooks->before_event;
}

/* By all but the program's path, so that it is found after pegg-run has moved. */
static bool is_our_hook(const struct setup *setup, struct entry *hook)
{
    AUTO_FREE char *command = entry_string(entry_get(hook, "command"));
    AUTO_FREE char *words = xformat(" hook %s ||", setup->agent->name);
    const char *found = command ? strstr(command, words) : NULL;

    /* Other tools have a `hook claude` too. */
    return found && (strstr(command, "pegg-run") || strstr(command, setup->program));
}

static struct entry *find_hook(const struct setup *setup, const struct settings_file *file, const char *event)
{
    struct entry *groups = event ? entry_get(entry_get(file->editor.source.root, "hooks"), event) : NULL;

    ENTRY_FOR_EACH(group, groups)
    ENTRY_FOR_EACH(hook, entry_get(group, "hooks"))
    if (is_our_hook(setup, hook))
        return hook;
    return NULL;
}

static bool is_alone(const struct entry *hook)
{
    return !hook->next && !hook->written_before;
}

static void renew(struct setup *setup, struct settings_file *file, const char *event, const struct entry *entry,
                  const char *text)
{
    AUTO_FREE char *quoted = edit_quote(text);

    if (entry && !entry_string_is(entry, text)) {
        edit_replace(&file->editor, entry, quoted);
        setup_change(setup, file, "set the %s of the %s hook to %s", entry->key, event, quoted);
    }
}

static int add_hook(struct setup *setup, struct settings_file *file, bool is_after)
{
    const char *event = event_name(setup, is_after);

    if (!event)
        return 0;
    AUTO_FREE char *command = hooks_command(setup->agent), *matcher = hooks_matcher(setup->agent, is_after);
    struct entry *groups = setup_reach(setup, file, (const char *[]){ "hooks", event, NULL }, 2, ENTRY_LIST);
    struct entry *hook = find_hook(setup, file, event);

    if (!groups)
        return -EINVAL;
    if (hook) {
        renew(setup, file, event, entry_get(hook, "command"), command);
        renew(setup, file, event, is_alone(hook) ? entry_get(hook->parent->parent, "matcher") : NULL, matcher);
    } else {
        AUTO_FREE char *quoted_matcher = edit_quote(matcher), *quoted_command = edit_quote(command);
        AUTO_FREE char *more = is_after || !setup->row->on_failure
                                   ? xstrdup("")
                                   : xformat(", \"onFailure\": \"%s\"", setup->row->on_failure);
        AUTO_FREE char *group = xformat("{\"matcher\": %s, \"hooks\": [{\"type\": \"command\", \"command\": %s%s}]}",
                                        quoted_matcher, quoted_command, more);

        edit_add(&file->editor, groups, NULL, group);
        setup_change(setup, file, "add to hooks.%s: %s", event, group);
    }
    int result = edit_apply(&file->editor, &setup->error);
    return result < 0 ? result : hook_trust_add(setup, file, find_hook(setup, file, event));
}

static int remove_hooks(struct setup *setup, struct settings_file *file, const char *event)
{
    int result = 0;

    for (struct entry *hook; result == 0 && (hook = find_hook(setup, file, event));) {
        const struct entry *going = is_alone(hook) ? hook->parent->parent : hook;

        setup_change(setup, file, "remove pegg-run's %s hook", event);
        edit_remove(&file->editor, going, 1);
        result = hook_trust_remove(setup, file, hook, going) ?: edit_apply(&file->editor, &setup->error);
    }
    return result ?: setup_prune(setup, file, (const char *[]){ "hooks", event, NULL });
}

static struct entry *shell_in(const struct setup *setup, const struct settings_file *file)
{
    return setup->row->shell[0] ? entry_find(file->editor.source.root, setup->row->shell) : NULL;
}

static bool is_our_shell(const struct setup *setup, const struct entry *entry)
{
    AUTO_FREE char *shell = entry_string(entry), *ours = hooks_shell(setup->agent);

    return shell && ours && str_eq(path_base(shell), path_base(ours));
}

/* The user's own value, in whichever file the agent would have found it. NULL if there is none. */
static char *own_shell(const struct setup *setup)
{
    char *found = NULL;

    for (size_t i = 0; i < setup->file_count; i++) {
        const struct entry *entry = shell_in(setup, &setup->files[i]);
        bool is_ours = is_our_shell(setup, entry);
        const char *was = is_ours ? setup_noted(setup, NOTE_WAS, &setup->files[i], entry, NULL) : NULL;
        char *shell = was ? json_string_dup((struct json){ was, strlen(was) }) : is_ours ? NULL : entry_string(entry);

        if (shell && shell[0] && (!found || setup_file_has(setup, i, HOLDS_HOOKS))) {
            free(found);
            found = shell;
        } else {
            free(shell);
        }
    }
    return found;
}

static int put(struct setup *setup, struct settings_file *file, const char *const path[], const char *text,
               bool is_ours, const char *shown)
{
    int result = setup_put(setup, file, path, text, is_ours);

    if (result > 0)
        setup_change(setup, file, "set %s%s%s to %s", path[0], path[1] ? "." : "", path[1] ?: "", shown);
    return result;
}

static int add_shell(struct setup *setup, struct settings_file *file)
{
    AUTO_FREE char *shell = hooks_shell(setup->agent), *own = own_shell(setup);
    bool is_ours = is_our_shell(setup, shell_in(setup, file));

    if (!shell)
        return 0;
    const char *inherited = setup->row->own_shell[0] && !own ? getenv(setup->row->shell[1]) : NULL;
    bool is_inherited = inherited && inherited[0] && !str_eq(path_base(inherited), path_base(shell)) &&
                        !getenv(setup->row->own_shell[1]);

    if (is_inherited)
        setup_remark(setup,
                     "The settings take the place of %s in your environment. To go on using that, export it as %s.",
                     setup->row->shell[1], setup->row->own_shell[1]);
    if (own && !is_ours && setup->row->own_shell[0] &&
        put(setup, file, setup->row->own_shell, own, true, "your own prefix, which pegg-run goes on using") < 0)
        return -EINVAL;
    return put(setup, file, setup->row->shell, shell, is_ours, shell);
}

static int remove_shell(struct setup *setup, struct settings_file *file)
{
    const struct agent_setup *row = setup->row;
    const struct entry *shell = shell_in(setup, file);
    const struct entry *own = row->own_shell[0] ? entry_find(file->editor.source.root, row->own_shell) : NULL;

    if (!row->shell[0])
        return 0;
    if (!is_our_shell(setup, shell))
        return own ? setup_take_back(setup, file, row->own_shell) : setup_prune(setup, file, row->shell);

    /* The user may have changed it there, or brought the settings from a machine that has the record. */
    AUTO_FREE char *kept = entry_string(own), *noted = own_shell(setup);
    if (kept && (!noted || !str_eq(kept, noted))) {
        AUTO_FREE char *written = entry_written(own);

        setup_note(setup, NOTE_WAS, file, shell, NULL, written);
    }
    setup_change(setup, file, "%s %s", setup_noted(setup, NOTE_WAS, file, shell, NULL) ? "put back your own" : "remove",
                 shell->key);
    return (own ? setup_take_back(setup, file, row->own_shell) : 0) ?: setup_take_back(setup, file, row->shell);
}

static int add_flag(struct setup *setup, struct settings_file *file)
{
    const char *const *path = setup->row->flag;
    int result = path[0] ? put(setup, file, path, NULL, false, "true") : 0;

    if (result > 0)
        setup_note(setup, NOTE_SET, file, entry_find(file->editor.source.root, path), NULL, "");
    return result;
}

static int remove_flag(struct setup *setup, struct settings_file *file)
{
    const struct entry *flag = entry_find(file->editor.source.root, setup->row->flag);

    if (!entry_is_word(flag, "true") || !setup_noted(setup, NOTE_SET, file, flag, NULL))
        return 0;
    setup_change(setup, file, "put %s back as it was", flag->key);
    return setup_take_back(setup, file, setup->row->flag);
}

/* Returns 1, or 0 if the agent needs none. */
static int load_own_file(struct setup *setup, struct settings_file **ret)
{
    if (!setup->agent->hooks->own_file)
        return 0;
    AUTO_FREE char *path = path_join(setup->folder, setup->agent->hooks->own_file);

    *ret = &setup->files[setup->file_count++];
    return settings_file_load(*ret, path, setup->home, &setup->error) ?: 1;
}

static bool is_our_file(const struct settings_file *file)
{
    const char *text = buf_str(&file->before);

    return memmem(text, strcspn(text, "\n"), OWN_FILE_MARK, strlen(OWN_FILE_MARK));
}

static int add_own_file(struct setup *setup)
{
    AUTO_FREE char *shell = own_shell(setup);
    struct settings_file *file;
    int result = load_own_file(setup, &file);

    if (result <= 0)
        return result;
    if (file->existed && !is_our_file(file))
        return error_set(&setup->error, -EEXIST, "%s: is not pegg-run's, and setup needs that name; rename it",
                         file->name);

    AUTO_FREE char *text = hooks_own_file(setup->agent, shell);
    buf_set_length(&file->editor.source.text, 0);
    buf_add_str(&file->editor.source.text, text);
    if (settings_file_differs(file))
        setup_change(setup, file, "write this file%s", shell ? ", which goes on using your own shell" : "");
    return 0;
}

static int remove_own_file(struct setup *setup)
{
    struct settings_file *file;
    int result = load_own_file(setup, &file);

    if (result <= 0 || !is_our_file(file))
        return result;
    file->is_to_go = true;
    setup_change(setup, file, "remove this file");
    return 0;
}

static void find_switches(struct setup *setup)
{
    AUTO_FREE char *command = hooks_command(setup->agent);

    for (const struct off_switch *row = setup->row->switches;
         row < setup->row->switches + AGENT_MAX_SWITCHES && row->in; row++) {
        const struct settings_file *file = setup_file(setup, row->in);
        struct entry *entry = entry_find(file->editor.source.root, row->path);
        bool is_off = row->value && entry_is_word(entry, row->value);

        ENTRY_FOR_EACH(element, entry)
        is_off |= entry_string_is(element, command);
        if (is_off)
            strlist_take(&setup->faults, xformat("\"%s\" in %s %s", entry->key, file->name,
                                                 row->harm ?: "turns pegg-run's hook off; take that out"));
    }
}

int setup_hooks_add(struct setup *setup)
{
    struct settings_file *file = setup_file(setup, HOLDS_HOOKS);

    if (add_shell(setup, file) < 0 || add_hook(setup, file, false) < 0 || add_hook(setup, file, true) < 0 ||
        add_flag(setup, file) < 0)
        return -EINVAL;
    find_switches(setup);
    return add_own_file(setup);
}

int setup_hooks_remove(struct setup *setup)
{
    int result = 0;

    for (size_t i = 0; i < setup->file_count; i++) {
        struct settings_file *file = &setup->files[i];

        if (setup_file_has(setup, i, HOLDS_HOOKS))
            result = result ?: remove_flag(setup, file) ?: remove_hooks(setup, file, event_name(setup, true)) ?: remove_hooks(setup, file, event_name(setup, false)) ?: remove_shell(setup, file);
    }
    return result ?: hook_trust_sweep(setup) ?: remove_own_file(setup);
}

bool setup_hooks_found(struct setup *setup)
{
    const struct settings_file *file = setup_file(setup, HOLDS_HOOKS);

    return file && (find_hook(setup, file, event_name(setup, false)) || is_our_shell(setup, shell_in(setup, file)));
}
