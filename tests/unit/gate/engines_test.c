/* Only the choice is made here; nothing is contacted. */
#include <criterion/criterion.h>

#include "common/buf.h"
#include "gate/engines.h"

#define OPENROUTER                           \
    {                                        \
        .name = "openrouter", .api_key = "k" \
    }
#define OPENAI                                           \
    {                                                    \
        .name = "openai", .api_key = "k", .model = "gpt" \
    }
#define JEV "decision typesafe/jev-1.13 https://openrouter.ai/api/alpha/decisions;"
#define GPT "openai gpt https://api.openai.com/v1/chat/completions;"
#define LOCAL(kind, url)                                                   \
    {                                                                      \
        .name = "local", .driver = (kind), .base_url = (url), .model = "m" \
    }

static struct row {
    struct provider providers[2];
    char *judge_provider, *judge_model, *agent_model;
    const char *chosen, *problem;
} rows[] = {
    { .chosen = "" },
    { { OPENROUTER }, .chosen = JEV },
    { { OPENAI }, .chosen = GPT },
    { { OPENAI, OPENROUTER }, .chosen = JEV GPT },
    { { OPENAI, { .name = "openrouter" } }, .chosen = GPT },
    { { { .name = "opencode-zen" }, OPENAI }, .chosen = GPT },
    { { { .name = "groq", .api_key = "k" }, OPENAI }, .chosen = GPT },
    { { { .name = "openai" }, OPENAI }, "openai", .chosen = GPT },
    { { { .name = "opencode-zen" }, OPENAI }, .agent_model = "opencode-zen/m", .chosen = GPT },
    { { { .name = "opencode-zen" }, { .name = "groq", .api_key = "k" } }, .chosen = "", .problem = "no model" },
    { { OPENAI, OPENROUTER }, "openai", .chosen = GPT },
    { { OPENAI }, "openai", "mini", .chosen = "openai mini https://api.openai.com/v1/chat/completions;" },
    { { OPENAI }, "openai", NULL, "openai/big", .chosen = "openai big https://api.openai.com/v1/chat/completions;" },
    { { OPENAI, OPENROUTER },
      "openrouter",
      "x",
      .chosen = "decision x https://openrouter.ai/api/alpha/decisions;" GPT },
    { { OPENROUTER },
      .agent_model = "openrouter/a/b",
      .chosen = JEV "openai a/b https://openrouter.ai/api/v1/chat/completions;" },
    { { { .name = "openrouter", .api_key = "k", .base_url = "http://localhost:9/some/v1" } },
      .chosen = "decision typesafe/jev-1.13 http://localhost:9/api/alpha/decisions;" },
    { { { .name = "anthropic", .api_key = "k", .model = "m" } },
      .chosen = "claude m https://api.anthropic.com/v1/messages;" },
    { { { .name = "google", .api_key = "k", .model = "m" } },
      .chosen = "openai m https://generativelanguage.googleapis.com/v1beta/openai/chat/completions;" },
    { { LOCAL("gemini", "http://h/v1beta/openai/") }, .chosen = "openai m http://h/v1beta/openai/chat/completions;" },
    { { LOCAL("gemini", "http://h/v1beta") }, .chosen = "openai m http://h/v1beta/openai/chat/completions;" },
    { { LOCAL("claude", "http://h/v1/") }, .chosen = "claude m http://h/v1/messages;" },
    { { LOCAL("openai", "http://h/v1/") }, .chosen = "openai m http://h/v1/chat/completions;" },
    { { LOCAL("other", "http://h") }, .chosen = "", .problem = "openai, claude or gemini" },
    { { LOCAL(NULL, "http://h") }, .chosen = "", .problem = "needs a driver and a base_url" },
    { { OPENAI }, "groq", "m", .chosen = "", .problem = "\"groq\" is not among the providers" },
    { { OPENAI }, "openrouter", .chosen = "", .problem = "is not among the providers" },
    { { OPENAI }, .agent_model = "xai/grok", .chosen = "", .problem = "names no configured provider" },
    { { { .name = "openai", .model = "m" } }, .chosen = "", .problem = "has no api_key" },
    { { { .name = "openai", .api_key = "k" } }, .chosen = "", .problem = "no model" },
};

Test(engines, order_of_choice)
{
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct row *row = &rows[i];
        struct config config = {
            .judge = { .provider = row->judge_provider, .model = row->judge_model, .providers = row->providers },
            .model = row->agent_model,
        };
        AUTO(engines_free) struct engines engines;
        AUTO_BUF struct buf chosen = { 0 };

        config.judge.provider_count = (row->providers[0].name != NULL) + (row->providers[1].name != NULL);
        engines_choose(&config, &engines);
        for (const struct engine *engine = engines.items; engine < engines.items + engines.count; engine++)
            buf_format(&chosen, "%s %s %s;", judge_protocol_names[engine->protocol], engine->model, engine->url);
        cr_expect(str_eq(buf_str(&chosen), row->chosen), "row %zu: %s", i, buf_str(&chosen));
        cr_expect(!row->problem || strstr(engines.problem.text, row->problem), "row %zu: %s", i, engines.problem.text);
    }
}
