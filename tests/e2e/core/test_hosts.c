/* Hosts that lack or refuse something: a run works there, or it and `doctor` name the cause and the cure. */
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "tests/support/canaries.h"
#include "tests/support/outer.h"
#include "tests/support/scratch.h"

static struct refusal {
    long call;
    int error;
    const char *name;
} refusals[] = {
    { SYS_openat2, ENOSYS, "(openat2)" },
    { SYS_openat2, EPERM, "(openat2)" },
    { SYS_faccessat2, EPERM, "(faccessat2)" },
    { SYS_process_vm_readv, EPERM, "(process_vm_readv)" },
    { SYS_process_vm_readv, ENOSYS, "(process_vm_readv)" },
    { SYS_close_range, EPERM, "(close_range)" },
    { SYS_landlock_add_rule, EPERM, "(landlock_add_rule)" },
    { SYS_signalfd4, EPERM, "(signalfd4)" },
};

static void refuse(void *context)
{
    const struct refusal *refusal = context;

    if (outer_refuse(refusal->call, refusal->error) < 0)
        abort();
}

static void expect_both_to_say(const struct world *world, void (*prepare)(void *), void *context, const char *cause,
                               const char *cure)
{
    struct run *run = RUN(world, .argv = ARGS("echo", "ran"), .prepare = prepare, .context = context);
    struct run *doctor = RUN(world, .options = ARGS("doctor"), .prepare = prepare, .context = context);

    expect_status(run, 125);
    expect_out(run, "");
    expect_err_has(run, cause);
    expect_err_has(run, cure);
    expect_status(doctor, 125);
    expect_out_has(doctor, cause);
    expect_out_has(doctor, cure);
}

Test(hosts, a_refused_call_is_named_with_the_cure)
{
    FOR_EACH_WORLD(world)
        for (size_t i = 0; i < ARRAY_LEN(refusals); i++)
            expect_both_to_say(world, refuse, &refusals[i], refusals[i].name, "seccomp profile");
}

Test(hosts, a_call_that_only_some_runs_need_is_named_when_one_fails)
{
    static struct refusal rows[] = { { SYS_process_vm_writev, EPERM, "(process_vm_writev)" },
                                     { SYS_memfd_create, ENOSYS, "(memfd_create)" } };
    struct world *world = world_new(VARIANT_PLAIN);

    expect_err(RUN(world, .argv = ARGS("false")), "");
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct run *doctor = RUN(world, .options = ARGS("doctor"), .prepare = refuse, .context = &rows[i]);

        expect_status(doctor, 125);
        expect_out_has(doctor, rows[i].name);
        expect_err_has(RUN(world, .argv = ARGS("false"), .prepare = refuse, .context = &rows[i]), rows[i].name);
    }
}

/* The kernel counts a listener for as long as its descriptor is open. */
static void listen_first(void *unused)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);

    (void)unused;
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                            &(struct sock_fprog){ 1, &allow });
    if (listener < 0 || dup((int)listener) < 0)
        abort();
}

Test(hosts, another_seccomp_listener_is_named_with_the_cure)
{
    FOR_EACH_WORLD(world)
        expect_both_to_say(world, listen_first, NULL, "another seccomp listener", "networkingMode=nat");
}

Test(hosts, doctors_run_heeds_no_config_and_leaves_nothing)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/.pegg/pegg.json", "{\"policy\": {\"mode\": \"plan\"}}");
    const char *before = world_tree(world, "@root@", TREE_CONTENT);
    struct run *run = RUN(world, .options = ARGS("doctor"), .env = ARGS("TMPDIR=@out@"));
    expect_status(run, 0);
    expect_out_has(run, "a real run");
    expect_tree(world, "@root@", TREE_CONTENT, before);
}

Test(hosts, a_kernel_that_refuses_the_signal_scope_runs_with_signals_checked)
{
    const char *const *env = ARGS("LD_PRELOAD=@fixtures@/libno-signal-scope.so");

    if (product_is_sanitized())
        cr_skip_test("a sanitizer's library must be loaded first");
    FOR_EACH_WORLD(world) {
        struct run *outsider = START(world, .native = true, .argv = ARGS("cat"));

        cr_assert_str_eq(run_ask(outsider, "here"), "here");
        const char *line = TEXT("kill -0 $$ && echo own; kill -TERM %d 2>/dev/null || echo refused", outsider->pid);
        expect_out(RUN(world, .shell = line, .env = env), "own\nrefused\n");
        expect_status(run_wait(outsider), 0);
        expect_out_has(RUN(world, .options = ARGS("doctor"), .env = env), "the supervisor checks signals");
    }
}

static bool holds_open(pid_t pid, const char *path)
{
    const char *folder = TEXT("/proc/%d/fd", pid);
    AUTO_STRLIST struct strlist fds = scratch_names(folder);

    for (size_t i = 0; i < fds.count; i++) {
        char target[PATH_MAX] = "";

        if (readlink(TEXT("%s/%s", folder, fds.items[i]), target, sizeof(target) - 1) > 0 && str_eq(target, path))
            return true;
    }
    return false;
}

/* That is what keeps a Landlock rule alive on 9p, which this test does not mount. */
Test(hosts, the_supervisor_holds_each_place_open_and_the_command_none)
{
    static const char *const places[] = { "@ws@", "@out@/read", "@out@/write", "@out@/file" };
    struct world *world = world_new(VARIANT_PLAIN);

    world_folder(world, "@out@/read");
    world_folder(world, "@out@/write");
    world_write(world, "@out@/file", "");
    struct run *run = START(
        world, .argv = ARGS("cat"),
        .options = ARGS("--allow-read", "@out@/read", "--allow-write", "@out@/write", "--allow-read", "@out@/file"));
    cr_assert_str_eq(run_ask(run, "here"), "here");
    for (size_t i = 0; i < ARRAY_LEN(places); i++) {
        cr_expect(holds_open(run->pid, world_expand(world, places[i])), "%s", places[i]);
        cr_expect_not(holds_open(descendant_named(run->pid, "cat"), world_expand(world, places[i])), "%s", places[i]);
    }
    run_wait(run);
}

static void limit_descriptors(void *unused)
{
    (void)unused;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 128, 128 });
}

Test(hosts, there_may_be_more_grants_than_descriptors)
{
    struct world *world = world_new(VARIANT_PLAIN);
    AUTO_STRLIST struct strlist options = { 0 };

    for (int i = 0; i < 200; i++) {
        world_write(world, TEXT("@out@/%d/file", i), "text");
        strlist_add(&options, "--allow-read");
        strlist_add(&options, TEXT("@out@/%d", i));
    }
    expect_clean(RUN(world, .options = (const char *const *)options.items, .argv = ARGS("cat", "@out@/199/file"),
                     .prepare = limit_descriptors),
                 "text");
}
