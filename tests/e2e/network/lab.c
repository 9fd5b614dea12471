#include "tests/e2e/network/lab.h"

#include "tests/support/namespace.h"

static const char set_up[] =
    "for address in 192.0.2.1 192.0.2.2 192.0.2.200 2001:db8::1 2001:db8::2; do ip address add $address dev lo; done\n"
    "exec python3 -u hosts.py";

static const unsigned variants[LAB_VARIANTS] = {
    VARIANT_PLAIN,
    VARIANT_NO_SHIM,
    VARIANT_NO_SHIM | VARIANT_ABI_2,
    VARIANT_OUTER_FILTER,
    VARIANT_OUTER_FILTER | VARIANT_NO_SHIM | VARIANT_ABI_2,
};

struct lab *lab_new(unsigned variant, const char *resolv_conf)
{
    struct lab *lab = (struct lab *)test_keep(xcalloc(1, sizeof(*lab)));

    lab->world = world_new(variant);
    run_setup(world_unconfined(lab->world), "cp " PROGRAMS "/* .");
    lab->hosts =
        namespace_start(lab->world, resolv_conf ?: "nameserver 127.0.0.53\n", "192.0.2.200 listed.test\n", set_up);
    return lab;
}

bool lab_use_variant(const struct lab *lab, size_t index)
{
    if (index == LAB_VARIANTS)
        return false;
    lab->world->variant = (lab->world->variant & VARIANT_USER) | variants[index];
    return true;
}

void lab_enter(void *context)
{
    const struct lab *lab = context;

    namespace_enter(lab->hosts);
}

void lab_set_rules(const struct lab *lab, const char *rules)
{
    world_write(lab->world, "@home@/.pegg/pegg.json", test_keep(xformat("{\"policy\": {\"rules\": {%s}}}", rules)));
}

void expect_received(const struct lab *lab, const struct run *run, const char *expected)
{
    const char *received = run_ask(lab->hosts, "report");

    expect_that(run, str_eq(received, expected), "the hosts to receive \"%s\", not \"%s\"", expected, received);
}
