/* Which judge engines are asked, in what order and where. No I/O. */
#pragma once

#include "config/config.h"
#include "judge/wire.h"

struct engine {
    enum protocol protocol;
    const struct provider *provider;
    const char *model;
    char *url;
};

struct engines {
    struct engine items[JUDGE_MAX_ENGINES];
    size_t count;
    struct error problem; /* Why an engine that the config calls for is missing; else empty. */
};

void engines_choose(const struct config *config, struct engines *ret);
void engines_free(struct engines *engines);
