/* No system call gets through unreviewed: the table is whole, the filters say what it says, and the kernel agrees. */
#include <fnmatch.h>
#include <linux/audit.h>

#include "broker/calls.h"
#include "common/kernel.h"
#include "run/filter.h"
#include "tests/support/canaries.h"
#include "tests/support/scratch.h"

#ifdef __x86_64__
#define OWN_ARCH AUDIT_ARCH_X86_64
#define OTHER_ARCH AUDIT_ARCH_I386
#define IS_UNASSIGNED(number) ((number) > SYS_uprobe && (number) < SYS_pidfd_send_signal)
/* The kernel lets these two past every filter, and they do nothing for a caller that is not its own trampoline. */
#define SKIPS_FILTERS(number) ((number) == SYS_uretprobe || (number) == SYS_uprobe)
#else
#define OWN_ARCH AUDIT_ARCH_AARCH64
#define OTHER_ARCH AUDIT_ARCH_ARM
#define IS_UNASSIGNED(number) (((number) > 243 && (number) < 260) || ((number) > 294 && (number) < 424))
#define SKIPS_FILTERS(number) false
#endif

enum {
    NUMBER_LIMIT = 1024,
    X32_BIT = 0x40000000,
    TRIALS = 10,
    UNREVIEWED = SECCOMP_RET_ERRNO | ENOSYS,
};

static bool is_in_table(int number)
{
    for (size_t i = 0; i < call_count; i++)
        if (call_table[i].number == number)
            return true;
    return false;
}

static bool holds(const struct condition *when, const struct seccomp_data *data)
{
    uint64_t value = when->arg ? data->args[when->arg - 1] : 0;

    return when->comparison == NOT_EQUAL ? value != when->value : (value & when->mask) == when->value;
}

/* The first row that fits. */
static uint32_t table_says(unsigned variant, const struct seccomp_data *data)
{
    for (const struct call *call = call_table; data->arch == OWN_ARCH && call < call_table + call_count; call++) {
        if (call->number != data->nr || (call->variant & ~variant) || !holds(&call->when[0], data) ||
            !holds(&call->when[1], data))
            continue;
        if (call->handling == CALL_REFUSED)
            return SECCOMP_RET_ERRNO | (uint32_t)call->error;
        return call->handling == CALL_ALLOWED ? SECCOMP_RET_ALLOW : SECCOMP_RET_USER_NOTIF;
    }
    return UNREVIEWED;
}

static bool jumps(const struct sock_filter *step, uint32_t value)
{
    switch (BPF_OP(step->code)) {
    case BPF_JEQ:
        return value == step->k;
    case BPF_JGT:
        return value > step->k;
    case BPF_JGE:
        return value >= step->k;
    default:
        cr_assert_fail("an unknown instruction, %#x", step->code);
        return false;
    }
}

static uint32_t filter_says(unsigned variant, const struct seccomp_data *data)
{
    uint32_t value = 0;

    for (const struct sock_filter *step = filters[variant].steps;; step++) {
        if (step->code == (BPF_RET | BPF_K))
            return step->k;
        if (step->code == (BPF_LD | BPF_W | BPF_ABS))
            memcpy(&value, (const char *)data + step->k, sizeof(value));
        else if (step->code == (BPF_ALU | BPF_AND | BPF_K))
            value &= step->k;
        else if (step->code == (BPF_JMP | BPF_JA))
            step += step->k;
        else
            step += jumps(step, value) ? step->jt : step->jf;
    }
}

static void expect_agreement(const struct seccomp_data *data)
{
    for (unsigned variant = 0; variant < FILTER_VARIANTS; variant++)
        if (filter_says(variant, data) != table_says(variant, data))
            cr_assert_fail("variant %u gives %#x, not %#x, for call %d (%#llx, %#llx, %#llx, %#llx, %#llx, %#llx)",
                           variant, filter_says(variant, data), table_says(variant, data), data->nr, data->args[0],
                           data->args[1], data->args[2], data->args[3], data->args[4], data->args[5]);
}

/* Arguments that meet the row's conditions, and then each bit of each flipped in turn. */
static void try_around(const struct call *call, uint64_t *seed)
{
    struct seccomp_data data = { .nr = call->number, .arch = OWN_ARCH };

    for (size_t i = 0; i < ARRAY_LEN(data.args); i++)
        data.args[i] = random_below(seed, 2) ? 0 : (uint64_t)random_below(seed, 4) << 32 | random_below(seed, ~0U);
    for (const struct condition *when = call->when; when < call->when + ARRAY_LEN(call->when) && when->arg; when++)
        data.args[when->arg - 1] = (data.args[when->arg - 1] & ~when->mask) | when->value;
    expect_agreement(&data);
    for (size_t bit = 0; call->when[0].arg && bit < 64 * ARRAY_LEN(data.args); bit++) {
        struct seccomp_data near = data;

        near.args[bit / 64] ^= 1ULL << bit % 64;
        expect_agreement(&near);
    }
}

Test(calls, the_filters_agree_with_the_table)
{
    uint64_t seed = 1;

    for (int number = 0; number < NUMBER_LIMIT; number++) {
        expect_agreement(&(struct seccomp_data){ .nr = number, .arch = OWN_ARCH });
        expect_agreement(&(struct seccomp_data){ .nr = number | X32_BIT, .arch = OWN_ARCH });
        expect_agreement(&(struct seccomp_data){ .nr = number, .arch = OTHER_ARCH });
    }
    for (size_t i = 0; i < call_count; i++)
        for (int trial = 0; trial < TRIALS; trial++)
            try_around(&call_table[i], &seed);
}

Test(calls, the_table_leaves_out_no_number_below_its_last)
{
    int last = 0;

    for (size_t i = 0; i < call_count; i++)
        last = call_table[i].number > last ? call_table[i].number : last;
    for (int number = 0; number < last; number++)
        cr_expect(is_in_table(number) || IS_UNASSIGNED(number), "system call %d has no row", number);
}

static void add_case(struct strlist *argv, struct buf *expected, const char *word, uint32_t action)
{
    strlist_add(argv, word);
    buf_format(expected, "%s %s\n", word,
               action == SECCOMP_RET_ALLOW ? "passed" : strerrorname_np((int)(action & SECCOMP_RET_DATA)));
}

Test(calls, in_the_sandbox_each_number_meets_the_fate_in_its_row_or_enosys)
{
    struct world *world = world_new(VARIANT_ABI_2);
    AUTO_STRLIST struct strlist argv = { 0 };
    AUTO_BUF struct buf expected = { 0 };

    world->variant &= ~(unsigned)VARIANT_OUTER_FILTER;
    const struct run *control = RUN(world, .native = true, .argv = ARGS("@fixtures@/census-static", "1023", "i20"));
    expect_out_has(control, "1023 passed\n");
    bool has_32_bit = strstr(control->out, "i20 passed");

    strlist_add(&argv, "@fixtures@/census-static");
    for (int number = 0; number < NUMBER_LIMIT; number++) {
        uint32_t action = table_says(FILTER_NO_SIGNAL_SCOPE, &(struct seccomp_data){ .nr = number, .arch = OWN_ARCH });

        if (action != SECCOMP_RET_USER_NOTIF && !SKIPS_FILTERS(number))
            add_case(&argv, &expected, TEXT("%d", number), action);
        add_case(&argv, &expected, TEXT("%d", number | X32_BIT), UNREVIEWED);
        /* The child reports by exit_group, which its own filter must leave alone. */
        if (has_32_bit && number != SYS_exit_group)
            add_case(&argv, &expected, TEXT("i%d", number), UNREVIEWED);
    }
    const struct run *run = RUN(world, .argv = (const char *const *)argv.items, .seconds = 300);
    const char *difference = tree_difference(buf_str(&expected), run->out);
    cr_expect_null(difference, "expected %s\n%s", difference, run->err);
}

/* Entry points that serve only 32-bit programs, or whose call has another name. */
static bool is_alias(const char *name)
{
    // clang-format off
    static const char *const patterns[] = {
        "*16", "*32", "ia32_*", "old*", "new*", "*statfs64", "fadvise64_64", "sendfile64", "sync_file_range2",
        "gethostname", "ipc", "llseek", "mmap_pgoff", "ni_syscall", "nice", "recv", "send", "s[gs]etmask", "sig*",
        "socketcall", "stime", "umount", "waitpid", "arm64_personality",
    };
    // clang-format on

    for (size_t i = 0; i < ARRAY_LEN(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

/* A newer kernel's calls are refused, as the test above shows. So they are news for a maintainer, not a failure. */
Test(calls, the_table_names_every_call_of_this_kernel)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *table = world_read(world, PEGG_SOURCE_DIR "/supervisor/broker/calls.c");
    const struct run *symbols =
        RUN(world, .native = true, .argv = ARGS("sed", "-nE", "s/.* T __(x64|arm64)_sys_//p", "/proc/kallsyms"));
    AUTO_FREE char *names = xstrdup(symbols->out);
    AUTO_BUF struct buf missing = { 0 };

    if (!names[0])
        cr_skip_test("this kernel does not list its symbols");
    cr_assert(strstr(names, "openat\n") && table);
    for (char *rest = names, *name; (name = strsep(&rest, "\n")) && name[0];)
        if (!is_alias(name) && !strstr(table, TEXT("(%s,", name)) && !strstr(table, TEXT("(%s)", name)))
            buf_format(&missing, " %s", name);
    if (missing.length) {
        cr_log_warn("refused, but not yet reviewed in broker/calls.c:%s", missing.data);
        cr_skip_test("the kernel is newer than the table");
    }
}
