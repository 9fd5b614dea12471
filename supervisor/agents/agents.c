#include "agents/agents.h"

#include "common/util.h"

const struct coding_agent coding_agents[] = {
    { .name = "claude", .title = "Claude Code", .profile = &claude_profile, .hooks = &claude_hooks },
    { .name = "codex", .title = "Codex", .profile = &codex_profile, .hooks = &codex_hooks },
    { .name = "gemini", .title = "Gemini CLI", .profile = &gemini_profile, .hooks = &gemini_hooks },
    { .name = "opencode", .title = "opencode", .profile = &opencode_profile, .hooks = &opencode_hooks },
};
const size_t coding_agent_count = ARRAY_LEN(coding_agents);

const struct coding_agent *coding_agent_named(const char *name)
{
    for (size_t i = 0; i < coding_agent_count; i++)
        if (str_eq(name, coding_agents[i].name))
            return &coding_agents[i];
    return NULL;
}
