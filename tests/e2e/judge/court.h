/* A world whose only provider is a scripted server of its own on loopback. */
#pragma once

#include "tests/support/run.h"

#define COURT_MAX_REPLIES 32
#define KEY "plainlookingcredential"
#define DECISIONS "/api/alpha/decisions typesafe/jev-1.13\n"
#define CHAT "/v1/chat/completions small\n"

/* A provider's members, less its key and base_url. */
#define OPENROUTER "\"provider\":\"openrouter\""
#define OPENAI "\"provider\":\"openai\",\"model\":\"small\""

struct court {
    const char *provider;       /* OPENROUTER if NULL. */
    const char *base;           /* The path in its base_url; "/v1" if NULL. */
    const char *permission;     /* The members of `permission`. */
    const char *certificate;    /* With its key; makes the server HTTPS. */
    const char *const *replies; /* See server.py. */
    struct world *world;        /* Made by court_open() if NULL. */
    struct run *server;
};

void court_open(struct court *court);

/* Stops the server, and expects that these lines were all its requests. */
void court_close(struct court *court, const char *requests);

/* Runs a line that is gated, and that makes the file `ran`, with a ledger in @root@/ledger. */
#define TRY(court, ...) \
    RUN((court)->world, .options = ARGS(__VA_ARGS__ "--log-file", "@root@/ledger", "-c", "echo >ran"))

/* Expects that the line ran, or that it did not and the denial holds `denial`. */
void expect_verdict(const struct run *run, const char *denial);
