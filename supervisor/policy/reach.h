/* What a policy lets a run reach over the network, as lines that can be compared with another's. */
#pragma once

#include "policy/http_pattern.h"
#include "policy/policy.h"

struct reach {
    struct strlist hosts; /* The host list's entries. */
    struct strlist more;  /* Rules that allow, and the hosts that credentials are lent to. */
    struct strlist less;  /* A mode or a rule that denies or asks. */
};

void reach_free(struct reach *reach);

/* network.c has the whole, and rules.c the rules' part. */
void reach_describe(const struct policy *policy, struct reach *ret);
void reach_add_rules(const struct policy *policy, struct reach *into);

/* Adds the line for a host, and for the requests to it if `http` is not NULL. */
void reach_add(struct strlist *lines, const struct host_pattern *host, const struct http_pattern *http);
