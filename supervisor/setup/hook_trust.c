#include "setup/hook_trust.h"

#include <ctype.h>

#include "common/path.h"
#include "common/text.h"
#include "proc/sha.h"

#define DEFAULT_TIMEOUT "600"

static size_t index_of(const struct entry *entry)
{
    return entry->written_before ? index_of(entry->written_before) + 1 : 0;
}

/* A hook's parents are its group's list, the group, and the event's list. PreToolUse gives pre_tool_use. */
static char *event_of(const struct entry *hook)
{
    struct buf name = { 0 };

    for (const char *at = hook->parent->parent->parent->key; *at; at++)
        buf_format(&name, "%s%c", name.length && isupper((unsigned char)*at) ? "_" : "", tolower((unsigned char)*at));
    return buf_take(&name);
}

/* Codex resolves the links in CODEX_HOME, and not those in ~/.codex. */
static char *key_for(const struct setup *setup, const struct settings_file *hooks, const struct entry *hook,
                     size_t group, size_t place)
{
    AUTO_FREE char *real = setup->is_moved ? realpath(setup->folder, NULL) : NULL, *event = event_of(hook);

    return xformat("%s/%s:%s:%zu:%zu", real ?: setup->folder, path_base(hooks->path), event, group, place);
}

static char *key_of(const struct setup *setup, const struct settings_file *hooks, const struct entry *hook)
{
    return key_for(setup, hooks, hook, index_of(hook->parent->parent), index_of(hook));
}

static void add_string(struct buf *out, struct entry *table, const char *key)
{
    AUTO_FREE char *text = entry_string(entry_get(table, key));

    text_add_json_member(out, key, text);
}

/* Of the hook as compact JSON with sorted keys, its defaults filled in. */
static int hash_of(struct entry *hook, struct buf *ret)
{
    const struct entry *timeout = entry_get(hook, "timeout");
    AUTO_FREE char *event = event_of(hook), *seconds = timeout ? entry_written(timeout) : xstrdup(DEFAULT_TIMEOUT);
    AUTO_BUF struct buf json = { 0 };
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256_CTX sha;

    buf_format(&json, "{\"event_name\":\"%s\",\"hooks\":[{\"async\":false", event);
    add_string(&json, hook, "command");
    add_string(&json, hook, "statusMessage");
    buf_format(&json, ",\"timeout\":%s,\"type\":\"command\"}]", seconds);
    add_string(&json, hook->parent->parent, "matcher");
    buf_add_char(&json, '}');
    if (sha256_start(&sha) < 0)
        return -ELIBACC;
    sha256_add(&sha, json.data, json.length);
    sha256_finish(&sha, digest);
    buf_add_str(ret, "sha256:");
    for (size_t i = 0; i < sizeof(digest); i++)
        buf_format(ret, "%02x", digest[i]);
    return 0;
}

static struct entry *state_of(const struct settings_file *file, const char *key)
{
    return entry_find(file->editor.source.root, (const char *[]){ "hooks", "state", key, NULL });
}

int hook_trust_add(struct setup *setup, const struct settings_file *hooks, struct entry *hook)
{
    struct settings_file *file = setup_file(setup, HOLDS_TRUST);
    AUTO_BUF struct buf hash = { 0 };

    if (!file)
        return 0;
    if (hash_of(hook, &hash) < 0)
        return error_set(&setup->error, -ELIBACC, "cannot load " SHA_LIBRARY ", to hash the hook for %s",
                         setup->agent->title);

    AUTO_FREE char *key = key_of(setup, hooks, hook),
                   *old = entry_string(entry_get(state_of(file, key), "trusted_hash"));
    bool is_ours = old && record_get(&setup->record, NOTE_HASH, old);
    int result =
        setup_put(setup, file, (const char *[]){ "hooks", "state", key, "trusted_hash", NULL }, hash.data, is_ours);

    record_set(&setup->record, NOTE_HASH, hash.data, "");
    if (result > 0)
        setup_change(setup, file, "trust the hook: hooks.state.\"%s\".trusted_hash = \"%s\"", key, hash.data);

    const struct entry *enabled = entry_get(state_of(file, key), "enabled");
    if (entry_is_word(enabled, "false"))
        strlist_take(&setup->faults, xformat("pegg-run's hook is disabled in %s; turn it on with /hooks in %s",
                                             file->name, setup->agent->title));
    return result;
}

static int drop_state(struct setup *setup, struct settings_file *file, const char *key)
{
    for (struct entry *state; (state = state_of(file, key));) {
        const struct entry *first = state->form == FORM_VALUE ? state : entry_first(state) ?: state;

        if (first != state && first->form != FORM_VALUE)
            return error_set(&setup->error, -EINVAL, "%s:%zu: expected only values in a hook's state", file->name,
                             entry_line(first));
        edit_remove(&file->editor, first, 1);
        if (edit_apply(&file->editor, &setup->error) < 0)
            return -EINVAL;
    }
    return 0;
}

static int move_state(struct setup *setup, struct settings_file *file, const char *from, const char *to)
{
    int result = drop_state(setup, file, to);

    /* With dotted keys the name is written on each line. */
    for (const struct entry *state; result == 0 && (state = state_of(file, from));) {
        edit_rename(&file->editor, state, to);
        result = edit_apply(&file->editor, &setup->error);
    }
    return result;
}

static int move_up(struct setup *setup, struct settings_file *file, const struct settings_file *hooks,
                   const struct entry *hook, bool by_group)
{
    AUTO_FREE char *from = key_of(setup, hooks, hook);
    AUTO_FREE char *to =
        key_for(setup, hooks, hook, index_of(hook->parent->parent) - by_group, index_of(hook) - !by_group);

    return move_state(setup, file, from, to);
}

int hook_trust_remove(struct setup *setup, const struct settings_file *hooks, struct entry *hook,
                      const struct entry *going)
{
    struct settings_file *file = setup_file(setup, HOLDS_TRUST);

    if (!file)
        return 0;
    AUTO_FREE char *key = key_of(setup, hooks, hook);
    const struct entry *state = state_of(file, key);
    bool was_there = state && !setup_noted(setup, NOTE_MADE, file, state, NULL);

    if (state)
        setup_change(setup, file, "drop the trust in the hook");
    int result = setup_take_back(setup, file, (const char *[]){ "hooks", "state", key, "trusted_hash", NULL });
    if (result == 0 && !was_there)
        result = drop_state(setup, file, key);
    for (struct entry *later = going->next; later; later = later->next) {
        if (going == hook)
            result = result ?: move_up(setup, file, hooks, later, false);
        else
            ENTRY_FOR_EACH(other, entry_get(later, "hooks"))
        result = result ?: move_up(setup, file, hooks, other, true);
    }
    return result;
}

static char *find_left_over(const struct setup *setup, const struct settings_file *file)
{
    ENTRY_FOR_EACH(state, state_of(file, NULL))
    {
        AUTO_FREE char *hash = entry_string(entry_get(state, "trusted_hash"));

        if (state->key && hash && record_get(&setup->record, NOTE_HASH, hash))
            return xstrdup(state->key);
    }
    return NULL;
}

int hook_trust_sweep(struct setup *setup)
{
    struct settings_file *file = setup_file(setup, HOLDS_TRUST);
    AUTO_FREE char *key = file ? find_left_over(setup, file) : NULL;

    if (!key)
        return 0;
    setup_change(setup, file, "drop the trust in a hook that is gone");
    return drop_state(setup, file, key) ?: hook_trust_sweep(setup);
}
