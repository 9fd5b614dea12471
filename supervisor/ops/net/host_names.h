/* Names and addresses: the system's resolvers and hosts file, and what this run's look-ups gave. */
#pragma once

#include "common/strlist.h"
#include "ops/address.h"

struct host_names;

/* Reads nothing until it is first asked. */
struct host_names *host_names_new(void);

bool host_names_is_resolver(struct host_names *names, const struct endpoint *endpoint);

/* Steps `resolver` to the one that is listed after it, going round. False if there is no other. */
bool host_names_next_resolver(struct host_names *names, struct address *resolver);

/* Notes a query, and returns whether a resolver seems to have made `name` up, by adding a search domain to another. */
bool host_names_note_query(struct host_names *names, const char *name);

void host_names_learn(struct host_names *names, const struct in6_addr *ip, const char *name);

/* Adds the names that gave `ip`, the latest first. */
void host_names_of(struct host_names *names, const struct in6_addr *ip, struct strlist *ret);
