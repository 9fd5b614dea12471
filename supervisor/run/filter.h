/* The seccomp filters, compiled from the call table at build time by run/generate/filter.c. */
#pragma once

#include <linux/filter.h>

#include "broker/calls.h"

struct filter {
    const struct sock_filter *steps;
    unsigned short count;
};

/* Indexed by a set of enum filter_variant. */
extern const struct filter filters[FILTER_VARIANTS];
