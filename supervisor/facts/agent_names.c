#include "facts/agent_names.h"

#include "agents/agents.h"
#include "common/path.h"
#include "resolve/name_match.h"

/* Whether `name` is the folder that `pattern` starts with, which has to be listed. */
static bool leads_to(const char *name, const char *pattern)
{
    AUTO_FREE char *folder = path_parent(pattern);

    return strchr(pattern, '/') && name_is(name, folder);
}

static bool is_named(const struct config *config, const struct target *target, const struct ignore_status *status,
                     const char *const patterns[])
{
    for (const char *name = path_below(target->path, config->workspace); name; name = path_next_name(name)) {
        if (status && status->git.root <= (size_t)(name - target->path))
            return false;
        for (const char *const *pattern = patterns; *pattern; pattern++)
            if (name_match(name, *pattern) || (S_ISDIR(target->st.st_mode) && leads_to(name, *pattern)))
                return true;
    }
    return false;
}

bool agent_names_instructions(const struct config *config, const struct target *target,
                              const struct ignore_status *status)
{
    return config->is_whole_agent &&
           is_named(config, target, status, config->coding_agent->profile->project_instructions);
}

bool agent_names_settings(const struct config *config, const struct target *target, const struct ignore_status *status)
{
    return config->is_whole_agent && S_ISREG(target->st.st_mode) &&
           is_named(config, target, status, config->coding_agent->profile->project_settings);
}

bool agent_names_probe(const struct config *config, enum file_op op, const char *path)
{
    if (!config->is_whole_agent)
        return false;
    for (const char *const *end = config->coding_agent->profile->probes; *end; end++)
        if (str_ends(path, *end))
            return true;
    /* Bun opens every folder above a file that it loads from the state folder. */
    return op == FILE_LIST && path_within(config->data_folder, path);
}
