/* pegg-run decisions [forget KEY | clear] */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "common/notice.h"
#include "common/text.h"
#include "config/config.h"
#include "gate/decisions.h"

#define HASH_LENGTH 64
#define SHOWN_HASH_LENGTH 12

static const char usage[] = "Usage: pegg-run decisions [forget KEY | clear]\n"
                            "\n"
                            "Lists the remembered approvals and rejections, or drops one or all of them.\n"
                            "KEY is the start of a key from the list, up to and past its colon.\n";

static void add_field(struct buf *out, const char *label, struct json value)
{
    AUTO_BUF struct buf text = { 0 };

    if (!json_string_decode(value, &text) || text.length == 0)
        return;
    buf_add_str(out, label);
    text_add_escaped(out, text.data, text.length);
}

static void add_entry(struct buf *out, enum decision_list list, const struct json_cursor *entry)
{
    AUTO_BUF struct buf key = { 0 };

    json_string_decode(entry->key, &key);
    bool hashed = key.length > HASH_LENGTH && key.data[key.length - HASH_LENGTH - 1] == ':';
    buf_format(out, "%-10s", decision_list_names[list]);
    text_add_escaped(out, key.data, hashed ? key.length - HASH_LENGTH + SHOWN_HASH_LENGTH : key.length);
    if (json_type(json_member(entry->value, "description")) != JSON_STRING)
        buf_add_str(out, "  (stored by Pegg, which keeps only the hash)");
    add_field(out, "  ", json_member(entry->value, "description"));
    add_field(out, "\n          in ", json_member(entry->value, "workdir"));
    add_field(out, "\n          ", json_member(entry->value, "reason"));
    buf_add_char(out, '\n');
}

static int list(const char *pegg_home)
{
    AUTO(decisions_free) struct decisions decisions = { 0 };
    AUTO_BUF struct buf out = { 0 };
    struct error error;

    if (decisions_load(pegg_home, &decisions, &error) < 0)
        return output_fail(&error);
    for (enum decision_list i = 0; i < DECISIONS_LIST_COUNT; i++)
        for (struct json_cursor entry = { 0 }; json_next(decisions.lists[i], &entry);)
            add_entry(&out, i, &entry);
    if (out.length == 0)
        buf_add_str(&out, "No decisions are remembered.\n");
    return output_print(&out);
}

/* Drops `key`, or everything if it is NULL. */
static int drop(const char *pegg_home, const char *key)
{
    AUTO_BUF struct buf out = { 0 };
    struct error error;
    int count = decisions_drop(pegg_home, key, &error);

    if (count < 0)
        return output_fail(&error);
    buf_format(&out, "Forgot %d decision%s.\n", count, count == 1 ? "" : "s");
    return output_print(&out);
}

static int forget(const char *pegg_home, const char *start)
{
    AUTO(decisions_free) struct decisions decisions = { 0 };
    AUTO_FREE char *found = NULL;
    bool ambiguous = false;
    struct error error;

    if (decisions_load(pegg_home, &decisions, &error) < 0)
        return output_fail(&error);
    for (size_t i = 0; i < DECISIONS_LIST_COUNT; i++) {
        for (struct json_cursor entry = { 0 }; json_next(decisions.lists[i], &entry);) {
            AUTO_FREE char *key = json_string_dup(entry.key);

            if (key && str_eq(key, start))
                return drop(pegg_home, key);
            if (!key || !strchr(start, ':') || !str_starts(key, start))
                continue;
            ambiguous = ambiguous || (found && !str_eq(found, key));
            found = found ? found : xstrdup(key);
        }
    }
    if (found && !ambiguous)
        return drop(pegg_home, found);
    notice("%s remembered decision has a key that starts with \"%s\"; `pegg-run decisions` lists them",
           ambiguous ? "more than one" : "no", start);
    return EXIT_FAILURE;
}

int command_decisions(char *const argv[])
{
    AUTO_FREE char *pegg_home = config_pegg_home();

    if (!argv[0])
        return list(pegg_home);
    if (str_eq(argv[0], "forget") && argv[1] && !argv[2])
        return forget(pegg_home, argv[1]);
    if (str_eq(argv[0], "clear") && !argv[1])
        return drop(pegg_home, NULL);
    if (str_eq(argv[0], "--help") || str_eq(argv[0], "-h"))
        return fputs(usage, stdout) < 0 ? EXIT_CANNOT_START : 0;
    notice("usage: pegg-run decisions [forget KEY | clear]");
    return EXIT_CANNOT_START;
}
