/*
 * Compiles the call table to BPF at build time, and prints it as C for run/filter.h.
 *
 * In libseccomp a rule with no condition swallows the same call's other rules, so each filter is two programs, one
 * after the other: the rows with conditions, and then, for whatever those did not settle, the rows without.
 */
#include <linux/filter.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/mman.h>

#include "broker/calls.h"
#include "common/file.h"

#define UNSETTLED SCMP_ACT_TRACE(1)
#define UNREVIEWED SCMP_ACT_ERRNO(ENOSYS)

static void check(int result, const char *what, int number)
{
    if (result >= 0)
        return;
    fprintf(stderr, "cannot %s (%d): %s\n", what, number, strerror(-result));
    exit(EXIT_FAILURE);
}

static uint32_t action_of(const struct call *call)
{
    if (call->handling == CALL_REFUSED)
        return SCMP_ACT_ERRNO((uint32_t)call->error);
    return call->handling == CALL_ALLOWED ? SCMP_ACT_ALLOW : SCMP_ACT_NOTIFY;
}

static void add_row(scmp_filter_ctx context, const struct call *call)
{
    struct scmp_arg_cmp comparisons[ARRAY_LEN(call->when)];
    unsigned count = 0;

    for (; count < ARRAY_LEN(call->when) && call->when[count].arg; count++) {
        const struct condition *when = &call->when[count];

        comparisons[count] = when->comparison == NOT_EQUAL
                                 ? SCMP_CMP(when->arg - 1U, SCMP_CMP_NE, when->value, 0)
                                 : SCMP_CMP(when->arg - 1U, SCMP_CMP_MASKED_EQ, when->mask, when->value);
    }
    check(seccomp_rule_add_array(context, action_of(call), call->number, count, comparisons), "add a call",
          call->number);
}

static void add_stage(unsigned variant, bool with_conditions, struct buf *program)
{
    uint32_t fallback = with_conditions ? UNSETTLED : UNREVIEWED;
    scmp_filter_ctx context = seccomp_init(fallback);
    AUTO_CLOSE int output = memfd_create("filter", 0);
    int settled = -1;

    check(context && output >= 0 ? 0 : -ENOMEM, "start", 0);
    check(seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, UNREVIEWED), "refuse other ABIs", 0);
    check(seccomp_attr_set(context, SCMP_FLTATR_CTL_OPTIMIZE, 2), "ask for a binary tree", 0);
    for (const struct call *call = call_table; call < call_table + call_count; call++) {
        if ((call->when[0].arg != 0) != with_conditions || (call->variant & ~variant) || call->number == settled)
            continue;
        if (!with_conditions)
            settled = call->number;
        if (action_of(call) != fallback)
            add_row(context, call);
    }
    check(seccomp_export_bpf(context, output), "compile", 0);
    check(or_errno(lseek(output, 0, SEEK_SET)), "rewind", 0);
    check(fd_read_all(output, BPF_MAXINSNS * sizeof(struct sock_filter), program), "read back", 0);
    seccomp_release(context);
}

static void print_variant(unsigned variant)
{
    AUTO_BUF struct buf program = { 0 };

    add_stage(variant, true, &program);
    size_t second_stage = program.length / sizeof(struct sock_filter);
    add_stage(variant, false, &program);

    printf("static const struct sock_filter variant_%u[] = {\n", variant);
    for (size_t i = 0; i < program.length / sizeof(struct sock_filter); i++) {
        struct sock_filter step;

        memcpy(&step, program.data + i * sizeof(step), sizeof(step));
        if (step.code == (BPF_RET | BPF_K) && step.k == UNSETTLED)
            step = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JA, (uint32_t)(second_stage - i - 1), 0, 0);
        printf("    { %#x, %u, %u, %#x },\n", step.code, step.jt, step.jf, step.k);
    }
    printf("};\n");
}

int main(void)
{
    /* The machine that builds need not have the features of the one that runs. */
    check(seccomp_api_set(6), "set the API level", 0);
    printf("#include \"run/filter.h\"\n");
    for (unsigned variant = 0; variant < FILTER_VARIANTS; variant++)
        print_variant(variant);
    printf("const struct filter filters[FILTER_VARIANTS] = {\n");
    for (unsigned variant = 0; variant < FILTER_VARIANTS; variant++)
        printf("    { variant_%u, sizeof(variant_%u) / sizeof(struct sock_filter) },\n", variant, variant);
    printf("};\n");
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
