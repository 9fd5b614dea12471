#include "tests/e2e/network/lab.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>

/* With the name service's sockets out of sight too, no look-up can reach the machine's own resolver. */
static const char set_up[] =
    "set -e; PATH=$PATH:/usr/sbin:/sbin; ip link set lo up\n"
    "for address in 192.0.2.1 192.0.2.2 192.0.2.200 2001:db8::1 2001:db8::2; do ip address add $address dev lo; done\n"
    "for name in resolv.conf hosts nsswitch.conf; do mount --bind @root@/etc/$name /etc/$name; done\n"
    "if test -d /run/nscd; then mount -t tmpfs none /run/nscd; fi\n"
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
    struct world *builder = (struct world *)test_keep(xcalloc(1, sizeof(*builder)));
    const char *flags = geteuid() == 0 ? "-nm" : "-rnm";

    lab->world = world_new(variant);
    *builder = *lab->world;
    builder->variant = VARIANT_PLAIN;
    builder->uid = geteuid();
    if (RUN(builder, .native = true, .argv = ARGS("unshare", flags, "true"))->status != 0)
        cr_skip_test("needs network and mount namespaces, which the kernel refuses");
    run_setup(builder, "cp " PROGRAMS "/* .");
    world_write(builder, "@root@/etc/resolv.conf", resolv_conf ? resolv_conf : "nameserver 127.0.0.53\n");
    world_write(builder, "@root@/etc/hosts", "127.0.0.1 localhost\n::1 localhost\n192.0.2.200 listed.test\n");
    world_write(builder, "@root@/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
    lab->hosts = START(builder, .native = true, .argv = ARGS("unshare", flags, "sh", "-c", set_up), .seconds = 900);
    run_await(lab->hosts, "ready\n");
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
    int kinds = CLONE_NEWNET | CLONE_NEWNS | (geteuid() == 0 ? 0 : CLONE_NEWUSER);

    if (setns(lab->hosts->pidfd, kinds) < 0 || chdir(lab->world->workspace) < 0) {
        perror("cannot enter the private network");
        _exit(EXIT_FAILURE);
    }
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
