#include "setup/setup.h"

#include <pwd.h>

#include "common/path.h"
#include "proc/parts.h"

static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;

    return value && value[0] ? value : NULL;
}

int setup_open(const struct coding_agent *agent, struct setup *ret)
{
    const struct agent_setup *row = agent_setup_of(agent);
    const struct passwd *user = variable("HOME") ? NULL : getpwuid(geteuid());
    const char *home = user ? user->pw_dir : variable("HOME"), *moved = variable(row->variable);

    *ret = (struct setup){ .agent = agent, .row = row };
    if (!parts_locate())
        return error_set(&ret->error, -ENOENT, "cannot tell where pegg-run is installed: /proc is not mounted");
    ret->program = parts_locate()->program;
    if (!home || home[0] != '/')
        return error_set(&ret->error, -EINVAL, "HOME must be an absolute path");
    if (moved && moved[0] != '/')
        return error_set(&ret->error, -EINVAL, "%s must be an absolute path, or %s's settings depend on the folder",
                         row->variable, agent->title);
    ret->is_moved = moved != NULL;
    ret->home = path_clean("/", home);
    ret->folder = moved ? path_clean(moved, row->below_variable) : path_clean(home, row->below_home);
    return record_load(agent->name, ret->folder, &ret->record, &ret->error);
}

int setup_read(struct setup *setup, bool will_save)
{
    for (const struct agent_file *row = setup->row->files; setup->file_count < AGENT_MAX_FILES && row->name; row++) {
        struct settings_file *file = &setup->files[setup->file_count++];
        bool is_in_home = row->is_in_home && !setup->is_moved;
        AUTO_FREE char *path = path_join(is_in_home ? setup->home : setup->folder, row->name);

        if (will_save && row->is_locked)
            setup->lock = settings_file_lock(path);
        int result = settings_file_load(file, path, setup->home, &setup->error);
        if (result < 0 || (result = edit_apply(&file->editor, &setup->error)) < 0)
            return result;
        if (file->editor.source.root && !entry_is(file->editor.source.root, ENTRY_TABLE))
            return error_set(&setup->error, -EINVAL, "%s: expected an object, such as {}", file->name);
    }
    return 0;
}

void setup_free(struct setup *setup)
{
    free(setup->home);
    free(setup->folder);
    if (setup->lock)
        rmdir(setup->lock);
    free(setup->lock);
    record_free(&setup->record);
    for (size_t i = 0; i < setup->file_count; i++)
        settings_file_free(&setup->files[i]);
    strlist_free(&setup->changes);
    strlist_free(&setup->remarks);
    strlist_free(&setup->faults);
}

bool setup_file_has(const struct setup *setup, size_t index, enum file_role role)
{
    return index < AGENT_MAX_FILES && (setup->row->files[index].roles & role);
}

struct settings_file *setup_file(struct setup *setup, enum file_role role)
{
    struct settings_file *found = NULL;

    for (size_t i = 0; i < setup->file_count; i++)
        if (setup_file_has(setup, i, role) && (!found || setup->files[i].existed))
            found = &setup->files[i];
    return found;
}

void setup_change(struct setup *setup, const struct settings_file *file, const char *format, ...)
{
    struct buf line = { 0 };
    va_list arguments;

    buf_format(&line, "%s: ", file->name);
    va_start(arguments, format);
    buf_vformat(&line, format, arguments);
    va_end(arguments);
    strlist_take(&setup->changes, buf_take(&line));
}

void setup_remark(struct setup *setup, const char *format, ...)
{
    struct buf line = { 0 };
    va_list arguments;

    va_start(arguments, format);
    buf_vformat(&line, format, arguments);
    va_end(arguments);
    strlist_take(&setup->remarks, buf_take(&line));
}

static char *subject_of(const struct settings_file *file, const struct entry *entry, const char *key)
{
    AUTO_FREE char *above =
        entry && entry->parent ? subject_of(file, entry->parent, entry->key) : xstrdup(path_base(file->path));

    return key ? xformat("%s\n%s", above, key) : xstrdup(above);
}

const char *setup_noted(const struct setup *setup, enum note note, const struct settings_file *file,
                        const struct entry *entry, const char *key)
{
    AUTO_FREE char *subject = subject_of(file, entry, key);

    return record_get(&setup->record, note, subject);
}

void setup_note(struct setup *setup, enum note note, const struct settings_file *file, const struct entry *entry,
                const char *key, const char *text)
{
    AUTO_FREE char *subject = subject_of(file, entry, key);

    record_set(&setup->record, note, subject, text);
}

/* The deepest entry that there is on the way, and how many keys lead to it. */
static struct entry *follow(const struct settings_file *file, const char *const path[], size_t depth, size_t *ret_found)
{
    struct entry *entry = file->editor.source.root;

    for (*ret_found = 0; *ret_found < depth && path[*ret_found] && entry_get(entry, path[*ret_found]); ++*ret_found)
        entry = entry_get(entry, path[*ret_found]);
    return entry;
}

struct entry *setup_reach(struct setup *setup, struct settings_file *file, const char *const path[], size_t depth,
                          enum entry_type type)
{
    struct editor *editor = &file->editor;

    for (bool is_made = false; edit_apply(editor, &setup->error) == 0; is_made = true) {
        size_t found;
        struct entry *entry = follow(file, path, depth, &found);
        enum entry_type wanted = found == depth ? type : ENTRY_TABLE;

        if (is_made)
            setup_note(setup, NOTE_MADE, file, entry, NULL, "");
        if (!entry) {
            edit_add_root(editor);
        } else if (entry->type != wanted) {
            error_set(&setup->error, -EINVAL, "%s:%zu: expected \"%s\" to be %s", file->name, entry_line(entry),
                      entry->key,
                      wanted == ENTRY_LIST                   ? "a list"
                      : editor->source.syntax == SYNTAX_JSON ? "an object"
                                                             : "a table");
            break;
        } else if (found == depth && edit_can_add(entry)) {
            return entry;
        } else if (found < depth && entry->form == FORM_VALUE) {
            edit_add(editor, entry, path[found], found + 1 == depth && type == ENTRY_LIST ? "[]" : "{}");
        } else {
            edit_add_section(editor, path, depth);
        }
    }
    return NULL;
}

/* Brackets in which the user has put a comment are theirs now. */
static bool is_empty(struct entry *entry)
{
    const char *text = entry->source->text.data;

    return !entry_first(entry) &&
           (entry->form != FORM_VALUE || entry->value + 2 + strspn(text + entry->value + 1, " \t\r\n") == entry->end);
}

int setup_prune(struct setup *setup, struct settings_file *file, const char *const path[])
{
    for (;;) {
        size_t found;
        int result = edit_apply(&file->editor, &setup->error);
        struct entry *entry = follow(file, path, SIZE_MAX, &found);

        if (result < 0 || !entry || !setup_noted(setup, NOTE_MADE, file, entry, NULL) || !is_empty(entry))
            return result;
        if (entry->parent)
            edit_remove(&file->editor, entry, 1);
        else
            edit_remove_root(&file->editor);
    }
}

int setup_put(struct setup *setup, struct settings_file *file, const char *const path[], const char *text, bool is_ours)
{
    size_t last = 0;

    while (path[last + 1])
        last++;
    struct entry *table = setup_reach(setup, file, path, last, ENTRY_TABLE), *old = entry_get(table, path[last]);
    if (!table)
        return -EINVAL;
    if (text ? entry_string_is(old, text) : entry_is_word(old, "true"))
        return 0;
    if (old && old->type != ENTRY_STRING && old->type != ENTRY_OTHER)
        return error_set(&setup->error, -EINVAL, "%s:%zu: expected \"%s\" to be a single value", file->name,
                         entry_line(old), old->key);

    AUTO_FREE char *quoted = text ? edit_quote(text) : xstrdup("true"), *was = old ? entry_written(old) : NULL;
    if (!old || !is_ours)
        setup_note(setup, NOTE_WAS, file, table, path[last], was);
    if (old)
        edit_replace(&file->editor, old, quoted);
    else
        edit_add(&file->editor, table, path[last], quoted);
    return edit_apply(&file->editor, &setup->error) < 0 ? -EINVAL : 1;
}

int setup_take_back(struct setup *setup, struct settings_file *file, const char *const path[])
{
    const struct entry *entry = entry_find(file->editor.source.root, path);
    const char *was = entry ? setup_noted(setup, NOTE_WAS, file, entry, NULL) : NULL;

    if (was)
        edit_replace(&file->editor, entry, was);
    else if (entry && entry->form == FORM_VALUE)
        edit_remove(&file->editor, entry, 1);
    return setup_prune(setup, file, path);
}
