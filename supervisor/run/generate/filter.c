/*
 * Compiles the call table to BPF at build time, and prints it as C for run/filter.h.
 *
 * Each filter has two stages. libseccomp compiles the first, which checks the ABI and the rows with conditions. What
 * that leaves unsettled goes to a search over ranges of numbers for the rows without: in libseccomp such a row would
 * swallow the same call's others, and its one test a number would triple what the kernel compiles at each start.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/mman.h>

#include "broker/calls.h"
#include "common/util.h"

#define UNSETTLED SCMP_ACT_TRACE(1)
#define UNREVIEWED SCMP_ACT_ERRNO(ENOSYS)

enum {
    NUMBER_LIMIT = 1024,
    LOAD = BPF_LD | BPF_W | BPF_ABS,
};

struct program {
    struct sock_filter steps[BPF_MAXINSNS];
    size_t count;
};

/* Runs of numbers with one action. The last has no end. */
struct ranges {
    uint32_t starts[NUMBER_LIMIT];
    size_t endings[NUMBER_LIMIT]; /* Each an index into `actions`. */
    size_t count;
    uint32_t actions[NUMBER_LIMIT];
    size_t action_count;
};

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

static void add_conditions(unsigned variant, struct program *program)
{
    scmp_filter_ctx context = seccomp_init(UNSETTLED);
    AUTO_CLOSE int output = memfd_create("filter", 0);

    check(context && output >= 0 ? 0 : -ENOMEM, "start", 0);
    check(seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, UNREVIEWED), "refuse other ABIs", 0);
    check(seccomp_attr_set(context, SCMP_FLTATR_CTL_OPTIMIZE, 2), "ask for a binary tree", 0);
    for (const struct call *call = call_table; call < call_table + call_count; call++)
        if (call->when[0].arg && !(call->variant & ~variant))
            add_row(context, call);
    check(seccomp_export_bpf(context, output), "compile", 0);
    seccomp_release(context);

    int length = or_errno(pread(output, program->steps, sizeof(program->steps) / 2, 0));
    check(length == sizeof(program->steps) / 2 ? -E2BIG : length, "read back", 0);
    program->count = (size_t)length / sizeof(struct sock_filter);
    for (size_t i = 0; i < program->count; i++)
        if (program->steps[i].code == (BPF_RET | BPF_K) && program->steps[i].k == UNSETTLED)
            program->steps[i] =
                (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JA, (uint32_t)(program->count - i - 1), 0, 0);
}

static uint32_t plain_action(unsigned variant, int number)
{
    for (const struct call *call = call_table; call < call_table + call_count; call++)
        if (call->number == number && !call->when[0].arg && !(call->variant & ~variant))
            return action_of(call);
    return UNREVIEWED;
}

static void find_ranges(unsigned variant, struct ranges *ret)
{
    for (int number = 0; number < NUMBER_LIMIT; number++) {
        uint32_t action = plain_action(variant, number);
        size_t ending = 0;

        while (ending < ret->action_count && ret->actions[ending] != action)
            ending++;
        if (ending == ret->action_count)
            ret->actions[ret->action_count++] = action;
        if (ret->count == 0 || ret->endings[ret->count - 1] != ending) {
            ret->starts[ret->count] = (uint32_t)number;
            ret->endings[ret->count++] = ending;
        }
    }
    check(ret->actions[ret->endings[ret->count - 1]] == UNREVIEWED ? 0 : -ERANGE, "end the table", NUMBER_LIMIT);
}

static uint8_t distance(size_t from, size_t to)
{
    check(to - from - 1 <= UINT8_MAX ? 0 : -ERANGE, "jump so far", (int)(to - from));
    return (uint8_t)(to - from - 1);
}

/* Adds the tests that tell `count` ranges apart, and returns where they start; for one range, where its return is. */
static size_t add_search(struct program *program, const struct ranges *ranges, size_t first, size_t count,
                         size_t returns)
{
    if (count == 1)
        return returns + ranges->endings[first];
    size_t at = program->count++, half = count / 2;
    size_t below = add_search(program, ranges, first, half, returns);
    size_t above = add_search(program, ranges, first + half, count - half, returns);

    program->steps[at] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, ranges->starts[first + half],
                                                      distance(at, above), distance(at, below));
    return at;
}

static void add_ranges(unsigned variant, struct program *program)
{
    struct ranges ranges = { 0 };

    find_ranges(variant, &ranges);
    program->steps[program->count++] = (struct sock_filter)BPF_STMT(LOAD, offsetof(struct seccomp_data, nr));
    add_search(program, &ranges, 0, ranges.count, program->count + ranges.count - 1);
    for (size_t i = 0; i < ranges.action_count; i++)
        program->steps[program->count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, ranges.actions[i]);
}

static void print_variant(unsigned variant)
{
    struct program program;

    add_conditions(variant, &program);
    add_ranges(variant, &program);
    printf("static const struct sock_filter variant_%u[] = {\n", variant);
    for (const struct sock_filter *step = program.steps; step < program.steps + program.count; step++)
        printf("    { %#x, %u, %u, %#x },\n", step->code, step->jt, step->jf, step->k);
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
