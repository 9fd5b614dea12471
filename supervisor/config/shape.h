/* The keys and types that a config file may have. docs/pegg.schema.json says the same for editors. */
#pragma once

#include "config/document.h"

struct shape;

extern const struct shape shape_settings;    /* A whole file. */
extern const struct shape shape_enclosing;   /* A file of which only the policy is read. */
extern const struct shape shape_server_file; /* .mcp.json */
extern const struct shape shape_providers;
extern const struct shape shape_profile;
extern const struct shape shape_words;
extern const struct shape shape_server;

/* Checks `node`, unless it is NULL. What passes can be read without further checks of type. */
int shape_check(const struct document *document, const cJSON *node, const struct shape *shape, struct error *error);

/* The place of `word` among `names`, or -EINVAL with an error that lists them. */
int shape_choose(const char *word, const char *const names[], size_t count, struct error *error);

extern const char *const build_outputs_names[3];
extern const char *const hide_names[2];

/* Whether `name` is a kind of action that only tsforge's own tools have. */
bool shape_is_foreign_kind(const char *name);
