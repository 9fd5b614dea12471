#include "profile/own_sandbox.h"

#include "agents/agents.h"
#include "common/notice.h"
#include "common/path.h"
#include "profile/sources.h"

/* What the user typed after the agent's name. */
struct typed {
    bool has_mode, is_read_only, is_off;
    const char *profile;
};

/* Where the value starts, if the word at `*index` is one of `options`. `*index` moves to the word that has it. */
static char *value_of(const struct strlist *command, size_t *index, const char *const *options)
{
    char *word = command->items[*index];

    for (; *options; options++) {
        size_t length = strlen(*options);

        if (str_eq(word, *options) && command->items[*index + 1])
            return command->items[++*index];
        if (str_starts(word, *options) && word[length] && (word[length] == '=' || length == strlen("-s")))
            return word + length + (word[length] == '=');
    }
    return NULL;
}

static void take_mode(const struct own_sandbox *sandbox, char **word, const char *mode, struct typed *typed)
{
    char *off = xformat("%.*s%s", (int)(mode - *word), *word, sandbox->off);

    typed->has_mode = true;
    typed->is_read_only = strstr(mode, sandbox->read_only);
    free(*word);
    *word = off;
}

static struct typed read_command(struct config *config, const struct own_sandbox *sandbox)
{
    struct strlist *command = &config->command;
    AUTO_FREE char *assignment = xformat("%s=", sandbox->setting);
    struct typed typed = { 0 };
    size_t i = 0;

    while (i < command->count && !str_eq(path_base(command->items[i]), config->coding_agent->name))
        i++;
    while (++i < command->count && !str_eq(command->items[i], "--")) {
        const char *value;

        for (const char *const *flag = sandbox->off_flags; *flag; flag++)
            typed.is_off |= str_eq(command->items[i], *flag);
        if ((value = value_of(command, &i, sandbox->mode_options)))
            take_mode(sandbox, &command->items[i], value, &typed);
        else if ((value = value_of(command, &i, sandbox->profile_options)))
            typed.profile = value;
        else if ((value = value_of(command, &i, sandbox->setting_options)) && str_starts(value, assignment))
            take_mode(sandbox, &command->items[i], value + strlen(assignment), &typed);
    }
    return typed;
}

static bool says_read_only(const struct own_sandbox *sandbox, const struct source *source, const char *typed_profile)
{
    AUTO_FREE char *profile = source_string(source, sandbox->profile_setting, NULL);

    for (const char *const *path = sandbox->paths; *path; path++) {
        AUTO_FREE char *mode = source_string(source, *path, typed_profile ?: profile ?: "");

        if (mode)
            return str_ends(mode, sandbox->read_only);
    }
    return false;
}

int own_sandbox_take_over(struct config *config, struct error *error)
{
    const struct agent_profile *profile = config->coding_agent->profile;
    const struct own_sandbox *sandbox = profile->own_sandbox;

    if (!sandbox)
        return 0;
    struct typed typed = read_command(config, sandbox);
    AUTO_FREE char *project = path_join(config->workspace, profile->project_settings[0]);
    /* A project may ask for less, but never for more. */
    const char *const files[] = { profile->settings[0], project };
    bool is_read_only = typed.is_read_only;

    for (size_t i = 0; !typed.has_mode && !typed.is_off && !is_read_only && i < ARRAY_LEN(files); i++) {
        AUTO_SOURCE struct source source;

        if (source_read(config, files[i], &source, error) < 0 && files[i] != project)
            return -EINVAL;
        is_read_only = says_read_only(sandbox, &source, typed.profile);
        if (is_read_only && !policy_is_read_only(&config->policy) && !config->quiet)
            notice("%s can only read, as %s says (give it `%s %s` to let it write)", config->coding_agent->title,
                   source.shown, sandbox->mode_options[0], sandbox->writable);
    }
    if (is_read_only)
        config->policy.agent = AGENT_EXPLORER;
    return 0;
}
