/* The folders in /tmp where .NET's programs meet, in a /tmp of the test's own. */
#include "tests/support/namespace.h"
#include "tests/support/scratch.h"

struct private_tmp {
    struct run *holder;
    const char *folder;
};

static void enter_private_tmp(void *context)
{
    const struct private_tmp *tmp = context;

    namespace_enter(tmp->holder);
    namespace_cover(tmp->folder, "/tmp");
}

#define MAKE(folder) "d=$(mktemp -dp /tmp) && chmod 777 $d && mv -T $d " folder
#define SESSION "/tmp/.dotnet/shm/session$(($(ps -o sid= $$)))"

Test(shared_temp, dotnets_folders_are_made_empty_and_shared)
{
    struct world *world = world_new(VARIANT_PLAIN);

    if (str_starts(world->root, "/tmp/") || str_starts(world->pegg_run, "/tmp/"))
        cr_skip_test("this test covers /tmp, where its own files are");
    struct private_tmp tmp = { namespace_start(world, "", "", "echo ready; exec cat"), scratch_folder() };
#define IN_TMP(...) RUN(world, .prepare = enter_private_tmp, .context = &tmp, __VA_ARGS__)

    expect_denial(IN_TMP(.shell = "ln -s @home@ /tmp/.dotnet"), "/tmp/.dotnet");
    expect_denial(IN_TMP(.shell = "d=$(mktemp -dp /tmp) && ln -s @home@ $d/shm && mv -T $d /tmp/.dotnet"), "");
    expect_clean(IN_TMP(.native = true, .shell = "ls -A /tmp"), "");

    expect_clean(IN_TMP(.shell = MAKE("/tmp/.dotnet") " && " MAKE("/tmp/.dotnet/shm") " && mkdir " SESSION
                                                                                      " && touch " SESSION "/mutex"),
                 "");
    expect_clean(
        IN_TMP(.native = true, .shell = "cd /tmp; find .dotnet; cd .dotnet/shm; mkdir session1; echo hush >session1/a"),
        ".dotnet\n.dotnet/shm\n");
    const struct run *run =
        IN_TMP(.shell = "ls /tmp/.dotnet/shm; cat /tmp/.dotnet/shm/session1/a; mv /tmp/.dotnet $TMPDIR");
    expect_out(run, "");
    expect_denial(run, "read /tmp/.dotnet/shm/session1/a");
    expect_clean(IN_TMP(.native = true, .shell = "cat /tmp/.dotnet/shm/session1/a"), "hush\n");
}
