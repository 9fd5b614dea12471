#include "profile/profile.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "agents/agents.h"
#include "common/file.h"
#include "common/path.h"
#include "proc/sha.h"
#include "profile/imports.h"
#include "profile/json_path.h"
#include "profile/own_sandbox.h"
#include "profile/providers.h"
#include "profile/pruning.h"
#include "profile/sources.h"
#include "profile/state_folder.h"
#include "secrets/lent.h"
#include "secrets/placeholder.h"

enum {
    HASH_BYTES = 16,
    KEY_END_BYTES = 20,
};

/* `text` with each of `marks`, which is pairs of a mark and its value and ends in NULL, filled in. */
static char *filled(const char *text, const char *const marks[])
{
    struct buf out = { 0 };

    while (*text) {
        const char *const *mark = marks;

        while (*mark && !str_starts(text, *mark))
            mark += 2;
        buf_add(&out, *mark ? mark[1] : text, *mark ? strlen(mark[1]) : 1);
        text += *mark ? strlen(*mark) : 1;
    }
    return buf_take(&out);
}

/* The agent may be started through another program, as in `npx @openai/codex` or `nice codex`. */
void profile_command(const struct config *config, struct strlist *into)
{
    bool is_done = false;

    for (size_t i = 0; config->is_whole_agent && i < config->command.count; i++) {
        bool is_agent = !is_done && str_eq(path_base(config->command.items[i]), config->coding_agent->name);

        strlist_add(into, config->command.items[i]);
        for (size_t each = 0; is_agent && each < config->agent_arguments.count; each++)
            strlist_add(into, config->agent_arguments.items[each]);
        is_done |= is_agent;
    }
}

/* A run chooses the names of the workspaces inside its own, so the hash must be one that it cannot aim at. */
static char *state_folder_of(const struct config *config)
{
    /* What a read-only run leaves there must not come to run with an ordinary one's rights. */
    bool is_read_only = policy_is_read_only(&config->policy);
    uint8_t digest[SHA256_DIGEST_LENGTH];
    struct buf path = { 0 };
    SHA256_CTX sha;

    if (sha256_start(&sha) < 0)
        return NULL;
    sha256_add(&sha, config->workspace, strlen(config->workspace));
    sha256_finish(&sha, digest);
    buf_format(&path, "%s/agents/v1/%s-%s", config->pegg_home, config->coding_agent->name,
               is_read_only ? "read-only-" : "");
    for (size_t i = 0; i < HASH_BYTES; i++)
        buf_format(&path, "%02x", digest[i]);
    return buf_take(&path);
}

int profile_configure(struct config *config, struct error *error)
{
    if (!config->is_whole_agent)
        return 0;
    const struct agent_profile *profile = config->coding_agent->profile;

    if (own_sandbox_take_over(config, error) < 0)
        return -EINVAL;
    config->data_folder = state_folder_of(config);
    if (!config->data_folder)
        return error_set(error, -ELIBACC, "cannot load " SHA_LIBRARY ", which names the agent's state folder");
    for (const char *const *word = profile->arguments; word && *word; word++)
        strlist_add(&config->agent_arguments, *word);
    if (providers_lend(config, &config->agent_arguments, error) < 0)
        return -EINVAL;
    imports_grant(config);
    return 0;
}

static const char *placeholder_of_key(const struct agent_profile *profile, const struct lent *lent)
{
    for (const char *const *name = profile->providers[0].keys; *name; name++)
        if (lent_find(lent, *name))
            return lent_find(lent, *name)->placeholder;
    return NULL;
}

static int note_key(const struct agent_profile *profile, const struct lent *lent, int top)
{
    const struct key_notice *notice = &profile->key_notice;
    const char *key = placeholder_of_key(profile, lent);
    AUTO_BUF struct buf text = { 0 };

    if (!notice->file)
        return 0;
    state_read(top, notice->file, &text);
    if (!notice->path && text.length && !strstr(text.data, PLACEHOLDER_MARK))
        return 0;
    if (!key)
        return notice->path ? 0 : state_remove(top, notice->file);
    AUTO_FREE char *value =
        filled(notice->value, (const char *[]){ "{key}", key, "{key-end}", key + strlen(key) - KEY_END_BYTES, NULL });

    if (notice->path) {
        json_put(&text, notice->path, NULL, (struct json){ value, strlen(value) });
    } else {
        buf_set_length(&text, 0);
        buf_add_str(&text, value);
    }
    return state_write(top, notice->file, &text);
}

static int write_own_files(const struct agent_profile *profile, const struct lent *lent, int top)
{
    int result = note_key(profile, lent, top);

    for (const struct own_file *file = profile->own_files; result == 0 && file && file->path; file++) {
        AUTO_BUF struct buf text = { 0 };

        buf_add_str(&text, file->text);
        result = state_write(top, file->path, &text);
    }
    return result;
}

int profile_prepare(const struct config *config, const struct lent *lent, struct error *error)
{
    if (!config->is_whole_agent)
        return 0;
    const struct coding_agent *agent = config->coding_agent;
    int result = folder_make_all(config->data_folder, S_IRWXU);
    AUTO_CLOSE int top =
        result < 0 ? result : or_errno(open(config->data_folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    AUTO_CLOSE int folder = top < 0 ? top : state_open_folder(top, agent->profile->folder);

    pruning_note_use(config);
    if (folder >= 0 && imports_refresh(config, top, error) < 0)
        return -EINVAL;
    result = folder < 0 ? folder : write_own_files(agent->profile, lent, top);
    return result < 0 ? error_set(error, result, "cannot set up %s's state folder, %s: %s", agent->title,
                                  config->data_folder, strerror(-result))
                      : 0;
}

void profile_variables(const struct config *config, const char *temp, struct strlist *into)
{
    if (!config->is_whole_agent)
        return;
    AUTO_FREE char *user = source_path(config, ".");
    const char *const marks[] = { "{state}", config->data_folder, "{temp}", temp, "{user}", user, NULL };

    for (const char *const *variable = config->coding_agent->profile->variables; *variable; variable++)
        strlist_take(into, filled(*variable, marks));
}
