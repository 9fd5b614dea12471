/* Which project files the user has accepted. The content itself is kept, so checking it needs no hash library. */
#pragma once

#include "config/config.h"
#include "config/document.h"

enum trust {
    TRUST_NONE,
    TRUST_CHANGED, /* Other content was accepted. */
    TRUST_ACCEPTED,
};

enum trust trust_check(const struct config *config, const struct document *document);
int trust_accept(const struct config *config, const struct document *document, struct error *error);

/* 1 if the file at `path` had been accepted, 0 if not, or a negative errno. */
int trust_revoke(const struct config *config, const char *path, struct error *error);
