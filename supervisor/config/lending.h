/* --credential and sandbox.credentials: which secrets are lent, and to which hosts. secrets/lent.h has the values. */
#pragma once

#include "policy/host_pattern.h"

struct loader;
struct given;

enum {
    CREDENTIAL_LIMIT = 64,
    CREDENTIAL_DEFAULT_PORT = 443,
};

struct credential {
    char *name;                 /* Of a variable. No two credentials have the same. */
    struct host_pattern *hosts; /* A name, *.domain or one address. Each has a port. */
    size_t host_count;
};

struct credential_list {
    struct credential *items;
    size_t count;
};

/* Reads NAME@HOST[:PORT][,HOST...]. A name that is lent already gains the hosts. */
int loader_lend_credential(struct loader *loader, const struct given *given);

void credential_list_free(struct credential_list *list);
