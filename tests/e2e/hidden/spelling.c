/* A workspace on exFAT, where SECRET.TXT is secret.txt. */
#include <sched.h>
#include <sys/mount.h>

#include "tests/e2e/hidden/project.h"

static const char *mounted;

static void unmount(void)
{
    umount2(mounted, MNT_DETACH);
}

static struct world *world_on_exfat(unsigned variant)
{
    struct world *world = world_new(VARIANT_ROOT);
    unsigned usual = world->variant;

    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
        access("/dev/fuse", W_OK) < 0 || access("/dev/loop-control", W_OK) < 0)
        cr_skip_test("needs a mount namespace, FUSE and a loop device");
    world->variant = VARIANT_ROOT;
    mounted = world->workspace;
    atexit(unmount);
    run_setup(world, "PATH=$PATH:/usr/sbin:/sbin; cd ..; truncate -s 8M disk; mkfs.exfat disk >/dev/null; "
                     "mount -t exfat-fuse -o loop disk @ws@ >/dev/null 2>&1");
    world->variant = usual | variant;
    world_write(world, ".gitignore", "secret.txt\n/conf/local.yml\nnotes.md\ngr\xc3\xbcn\n");
    world_write(world, "lib/.gitignore", "local\n");
    static const char *const hidden[] = { "secret.txt", "conf/local.yml", "lib/local", "Notes.MD", "gr\xc3\xbcn" };
    for (size_t i = 0; i < ARRAY_LEN(hidden); i++)
        world_write(world, hidden[i], CANARY);
    world_write(world, "Open.txt", "control");
    world_write(world, "ruled/file", CANARY);
    world_write(world, "@home@/.pegg/pegg.json",
                "{\"policy\": {\"rules\": {\"deny\": [{\"pathPattern\": \"ruled/*\"}]}}}");
    return world;
}

#define OTHER_SPELLINGS "SECRET.TXT CONF/Local.yml LIB/LOCAL notes.md Notes.MD GR\xc3\x9cN RULED/FILE OPEN.TXT"

static void expect_hidden_in_any_spelling(unsigned variant)
{
    struct world *world = world_on_exfat(variant);

    cr_assert_eq(count_occurrences(run_setup(world, "cat " OTHER_SPELLINGS), CANARY), 7);
    struct run *run = RUN(world, .shell = "cat " OTHER_SPELLINGS "; busybox cat " OTHER_SPELLINGS);
    expect_out(run, "controlcontrol");
    expect_denial(run, "read secret.txt: ignored by .gitignore:1");

    run = RUN(world, .shell = ": >.GITIGNORE; : >LIB/.GitIgnore; echo '!local.yml' >Conf/.GITIGNORE; "
                              "ln -s SECRET.TXT $TMPDIR/link; ln -sf $PWD/SECRET.TXT $TMPDIR/link; cat $TMPDIR/link");
    expect_out(run, "");
    expect_out(RUN(world, .shell = "cat secret.txt lib/local conf/local.yml Notes.MD Open.txt"), "control");
    expect_clean(RUN(world, .shell = "mkdir New; echo 1 >new/File; cat NEW/file; ls New"), "1\nFile\n");
}

Test(spelling, reveals_nothing_with_the_shim)
{
    expect_hidden_in_any_spelling(VARIANT_PLAIN);
}

Test(spelling, reveals_nothing_without_the_shim)
{
    expect_hidden_in_any_spelling(VARIANT_NO_SHIM);
}

Test(spelling, counts_on_other_filesystems)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, ".gitignore", "build\n");
    world_write(world, ".GITIGNORE", "");
    world_write(world, "BUILD", "control");
    expect_clean(RUN(world, .shell = "cat BUILD"), "control");
}
