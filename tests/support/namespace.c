#include "tests/support/namespace.h"

#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>

/* With the name service's sockets out of sight too, no look-up can reach the machine's own resolver. */
static const char set_up[] =
    "set -e; PATH=$PATH:/usr/sbin:/sbin; ip link set lo up\n"
    "for name in resolv.conf hosts nsswitch.conf; do mount --bind @root@/etc/$name /etc/$name; done\n"
    "if test -d /run/nscd; then mount -t tmpfs none /run/nscd; fi\n";

struct world *world_unconfined(const struct world *world)
{
    struct world *copy = (struct world *)test_keep(xcalloc(1, sizeof(*copy)));

    *copy = *world;
    copy->variant = VARIANT_PLAIN;
    copy->uid = geteuid();
    copy->marks = (struct strlist){ 0 };
    for (size_t i = 0; i < world->marks.count; i += 2)
        world_mark(copy, world->marks.items[i], "%s", world->marks.items[i + 1]);
    return copy;
}

struct run *namespace_start(const struct world *world, const char *resolv_conf, const char *hosts, const char *line)
{
    const struct world *builder = world_unconfined(world);
    const char *flags = geteuid() == 0 ? "-nm" : "-rnm", *script = test_keep(xformat("%s%s", set_up, line));

    if (RUN(builder, .native = true, .argv = ARGS("unshare", flags, "true"))->status != 0)
        cr_skip_test("needs network and mount namespaces, which the kernel refuses");
    world_write(builder, "@root@/etc/resolv.conf", resolv_conf);
    world_write(builder, "@root@/etc/hosts", test_keep(xformat("127.0.0.1 localhost\n::1 localhost\n%s", hosts)));
    world_write(builder, "@root@/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");

    struct run *holder =
        START(builder, .native = true, .argv = ARGS("unshare", flags, "sh", "-c", script), .seconds = 3600);
    run_await(holder, "ready\n");
    return holder;
}

static void require(bool ok, const char *failure)
{
    if (ok)
        return;
    perror(failure);
    _exit(EXIT_FAILURE);
}

void namespace_enter(const struct run *holder)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    int kinds = CLONE_NEWNET | CLONE_NEWNS | (geteuid() == 0 ? 0 : CLONE_NEWUSER);

    require(folder && setns(holder->pidfd, kinds) == 0 && chdir(folder) == 0, "cannot enter the private network");
}

void namespace_cover(const char *from, const char *onto)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);

    require(folder && unshare(CLONE_NEWNS) == 0 && mount(from, onto, NULL, MS_BIND, NULL) == 0 && chdir(folder) == 0,
            "cannot cover a folder");
}
