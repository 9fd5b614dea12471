/*
 * A private network with a resolver and hosts of the test's own, all on its loopback device: nothing in it has a route
 * to anywhere else. programs/hosts.py lists the names and addresses.
 */
#pragma once

#include "tests/support/run.h"

#define PROGRAMS PEGG_SOURCE_DIR "/tests/e2e/network/programs"

struct lab {
    struct world *world; /* Its workspace holds a copy of programs/. */
    struct run *hosts;
};

/* Skips the test if the kernel gives no namespaces. `resolv_conf` may be NULL, for one resolver. */
struct lab *lab_new(unsigned variant, const char *resolv_conf);

/* Steps the lab's world through: the shim, no shim, no shim on ABI 2, and both under the outer filter. */
enum {
    LAB_VARIANTS = 5,
};
bool lab_use_variant(const struct lab *lab, size_t index);
#define FOR_EACH_VARIANT(lab, index) for (size_t index = 0; lab_use_variant(lab, index); (index)++)

void lab_enter(void *lab);
#define LAB_START(lab, ...) START((lab)->world, .prepare = lab_enter, .context = (lab), __VA_ARGS__)
#define LAB_RUN(lab, ...) run_wait(LAB_START(lab, __VA_ARGS__))

/* Makes `rules`, such as "\"ask\": [{}]", the user's policy rules. */
void lab_set_rules(const struct lab *lab, const char *rules);

/* Expects exactly this to have arrived since the last look, sorted and without repeats: "dns a.test, tcp ADDRESS:80".
 */
void expect_received(const struct lab *lab, const struct run *run, const char *expected);
