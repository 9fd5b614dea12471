#include "gate/decisions.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/path.h"
#include "common/text.h"
#include "state/store.h"

#define MAX_MIB 16
#define MAX_SIZE ((size_t)MAX_MIB << 20)

const char *const decision_list_names[DECISIONS_LIST_COUNT] = {
    [DECISIONS_REJECTED] = "rejected",
    [DECISIONS_ALLOWED] = "allowed",
};

struct change {
    const char *key;                    /* Leaves both lists; NULL stands for every key. */
    const struct decision_entry *entry; /* Then comes in under that key, unless it is NULL. */
    int dropped;
};

char *decisions_path(const char *pegg_home)
{
    return path_join(pegg_home, "permissions.json");
}

static int parse(const char *path, struct decisions *decisions, struct error *error)
{
    size_t skip = text_bom_length(buf_str(&decisions->text), decisions->text.length);
    const char *text = buf_str(&decisions->text) + skip;
    size_t length = decisions->text.length - skip;
    struct json_fault fault;

    if (strspn(text, " \t\r\n") == length)
        return 0;
    if (json_validate(text, length, JSON_PLAIN, &decisions->root, &fault) < 0)
        return error_set(error, -EINVAL, "%s:%zu:%zu: %s; repair or remove the file", path, fault.line, fault.column,
                         fault.problem);
    if (json_type(decisions->root) != JSON_OBJECT)
        return error_set(error, -EINVAL, "%s: expected an object; repair or remove the file", path);

    for (size_t i = 0; i < DECISIONS_LIST_COUNT; i++) {
        decisions->lists[i] = json_member(decisions->root, decision_list_names[i]);
        enum json_type type = json_type(decisions->lists[i]);

        /* Go writes a map that was never filled as null. */
        if (type != JSON_OBJECT && type != JSON_NULL && type != JSON_MISSING)
            return error_set(error, -EINVAL, "%s: \"%s\" is not an object; repair or remove the file", path,
                             decision_list_names[i]);
    }
    return 0;
}

int decisions_load(const char *pegg_home, struct decisions *ret, struct error *error)
{
    AUTO_FREE char *path = decisions_path(pegg_home);

    *ret = (struct decisions){ 0 };
    int result = file_read_at(AT_FDCWD, path, 0, MAX_SIZE, &ret->text);
    if (result == -ENOENT || result == -ENOTDIR)
        return 0;
    if (result == -EFBIG)
        return error_set(error, result, "%s is over %d MiB", path, MAX_MIB);
    if (result < 0)
        return error_set(error, result, "cannot read %s: %s", path, strerror(-result));
    return parse(path, ret, error);
}

void decisions_free(struct decisions *decisions)
{
    buf_free(&decisions->text);
    *decisions = (struct decisions){ 0 };
}

/* Starts a member of the object that `out` ends in, `depth` levels in. */
static void start_member(struct buf *out, int depth)
{
    buf_format(out, "%s\n%*s", out->data[out->length - 1] == '{' ? "" : ",", depth * 2, "");
}

static void copy_member(struct buf *out, int depth, const struct json_cursor *member)
{
    start_member(out, depth);
    buf_add(out, member->key.text, member->key.length);
    buf_add_str(out, ": ");
    buf_add(out, member->value.text, member->value.length);
}

static void add_entry(struct buf *out, const char *key, const struct decision_entry *entry)
{
    const char *const fields[][2] = {
        { "tool_name", entry->tool },          { "args_hash", entry->hash },  { "reason", entry->reason },
        { "description", entry->description }, { "workdir", entry->workdir },
    };

    start_member(out, 2);
    text_add_json(out, key, strlen(key));
    buf_add_str(out, ": {");
    for (size_t i = 0; i < ARRAY_LEN(fields); i++) {
        if (!fields[i][1])
            continue;
        start_member(out, 3);
        buf_format(out, "\"%s\": ", fields[i][0]);
        text_add_json(out, fields[i][1], strlen(fields[i][1]));
    }
    buf_add_str(out, "\n    }");
}

static void add_list(struct buf *out, const struct decisions *old, enum decision_list list, struct change *change)
{
    start_member(out, 1);
    buf_format(out, "\"%s\": {", decision_list_names[list]);
    for (struct json_cursor member = { 0 }; json_next(old->lists[list], &member);) {
        if (!change->key || json_string_is(member.key, change->key))
            change->dropped++;
        else
            copy_member(out, 2, &member);
    }
    if (change->entry && change->entry->list == list)
        add_entry(out, change->key, change->entry);
    buf_add_str(out, "\n  }");
}

static void render(struct buf *out, const struct decisions *old, struct change *change)
{
    buf_add_char(out, '{');
    add_list(out, old, DECISIONS_ALLOWED, change);
    add_list(out, old, DECISIONS_REJECTED, change);
    for (struct json_cursor member = { 0 }; json_next(old->root, &member);)
        if (member.value.text != old->lists[DECISIONS_ALLOWED].text &&
            member.value.text != old->lists[DECISIONS_REJECTED].text)
            copy_member(out, 1, &member);
    buf_add_str(out, "\n}\n");
}

/* The lock is a file of its own, since the data file gets a new inode with each change. */
static int take_lock(const char *pegg_home)
{
    AUTO_FREE char *path = path_join(pegg_home, "permissions.lock");
    int result = folder_make_all(pegg_home, 0700);

    if (result < 0)
        return result;
    AUTO_CLOSE int fd = file_open_own(path, O_RDWR);
    result = fd < 0 ? fd : store_lock(fd);
    return result < 0 ? result : fd_take(&fd);
}

static int replace(const char *path, const struct buf *text)
{
    /* A link, as a dotfile manager makes, stays a link. */
    AUTO_FREE char *resolved = realpath(path, NULL);
    const char *file = resolved ? resolved : path;
    AUTO_FREE char *parent = path_parent(file);
    AUTO_CLOSE int folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0)
        return -errno;
    folder_clear_leftovers(folder);
    int result = file_replace_at(folder, path_base(file), 0600, text->data, text->length, true);
    return result < 0 ? result : or_errno(fsync(folder));
}

static int apply(const char *pegg_home, struct change *change, struct error *error)
{
    AUTO_FREE char *path = decisions_path(pegg_home);
    AUTO_CLOSE int lock = take_lock(pegg_home);
    AUTO(decisions_free) struct decisions old = { 0 };
    AUTO_BUF struct buf text = { 0 };

    if (lock < 0)
        return error_set(error, lock, "cannot lock %s: %s", path, strerror(-lock));
    int result = decisions_load(pegg_home, &old, error);
    if (result < 0)
        return result;

    render(&text, &old, change);
    if (!change->entry && change->dropped == 0)
        return 0;
    if (text.length > MAX_SIZE)
        return error_set(error, -EFBIG, "%s would be over %d MiB; see `pegg-run decisions`", path, MAX_MIB);
    result = replace(path, &text);
    return result < 0 ? error_set(error, result, "cannot write %s: %s", path, strerror(-result)) : 0;
}

int decisions_put(const char *pegg_home, const struct decision_entry *entry, struct error *error)
{
    AUTO_FREE char *key = xformat("%s:%s", entry->tool, entry->hash);
    AUTO_BUF struct buf quoted = { 0 };

    /* Such a key would not be found again, and writing it twice would make the file invalid. */
    text_add_json(&quoted, key, strlen(key));
    if (!json_string_is((struct json){ quoted.data, quoted.length }, key))
        return error_set(error, -EILSEQ, "the tool's name is not valid UTF-8");
    return apply(pegg_home, &(struct change){ .key = key, .entry = entry }, error);
}

int decisions_drop(const char *pegg_home, const char *key, struct error *error)
{
    struct change change = { .key = key };
    int result = apply(pegg_home, &change, error);

    return result < 0 ? result : change.dropped;
}
