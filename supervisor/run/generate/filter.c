/*
 * Compiles the call table to BPF at build time, and prints it as C for run/filter.h.
 *
 * The kernel takes about a microsecond a step to compile a filter, at each start, so this aims at few steps: it tests
 * ranges of numbers, and equal steps are shared. libseccomp's filter for the same table is several times as long.
 */
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>

#include "broker/calls.h"
#include "common/util.h"

#if defined(__x86_64__)
#define OWN_ARCH AUDIT_ARCH_X86_64
#elif defined(__AARCH64EL__)
#define OWN_ARCH AUDIT_ARCH_AARCH64
#endif

#define UNREVIEWED (SECCOMP_RET_ERRNO | ENOSYS)

enum {
    NUMBER_LIMIT = 1024,
    LOAD = BPF_LD | BPF_W | BPF_ABS,
    CHAIN_LIMIT = 16, /* So few ranges are tested in turn: a jump that can go on with the next step is half as long. */
    SHARED_WITHIN = 240, /* A step that is further away is repeated, since a jump reaches over 255. */
};

/* A step, with those that follow it. A return has neither, and only a jump has a `no`. */
struct node {
    uint16_t code;
    uint32_t k;
    struct node *yes, *no;
    size_t place; /* Counted from the program's end, and from 1. */
};

/* A run of numbers that are treated alike. The last has no end. */
struct range {
    uint32_t start;
    struct node *node;
};

static struct node nodes[BPF_MAXINSNS];
static struct sock_filter backwards[BPF_MAXINSNS];
static size_t node_count, step_count;

static void check(bool holds, const char *fault)
{
    if (holds)
        return;
    fprintf(stderr, "cannot compile the call table: %s\n", fault);
    exit(EXIT_FAILURE);
}

static struct node *node_of(uint16_t code, uint32_t k, struct node *yes, struct node *no)
{
    for (struct node *node = nodes; node < nodes + node_count; node++)
        if (node->code == code && node->k == k && node->yes == yes && node->no == no)
            return node;
    check(node_count < ARRAY_LEN(nodes), "it has too many tests");
    nodes[node_count] = (struct node){ code, k, yes, no, 0 };
    return &nodes[node_count++];
}

static struct node *ending(uint32_t action)
{
    return node_of(BPF_RET | BPF_K, action, NULL, NULL);
}

static struct node *test_word(uint32_t offset, uint32_t mask, uint32_t value, struct node *yes, struct node *no)
{
    struct node *still_loaded = no->code == LOAD && no->k == offset ? no->yes : no, *test;

    if (!mask)
        return yes;
    if (mask == UINT32_MAX)
        test = node_of(BPF_JMP | BPF_JEQ, value, yes, still_loaded);
    else if (!value)
        test = node_of(BPF_JMP | BPF_JSET, mask, still_loaded, yes);
    else
        test = node_of(BPF_ALU | BPF_AND, mask, node_of(BPF_JMP | BPF_JEQ, value, yes, no), NULL);
    return node_of(LOAD, offset, test, NULL);
}

/* Both architectures have an argument's low half first. */
static struct node *test_condition(const struct condition *when, struct node *yes, struct node *no)
{
    if (when->comparison == NOT_EQUAL)
        return test_condition(&(struct condition){ when->arg, MASKED_EQUAL, UINT64_MAX, when->value }, no, yes);
    uint32_t low = (uint32_t)(offsetof(struct seccomp_data, args) + (when->arg - 1U) * sizeof(uint64_t));

    yes = test_word(low + 4, (uint32_t)(when->mask >> 32), (uint32_t)(when->value >> 32), yes, no);
    return test_word(low, (uint32_t)when->mask, (uint32_t)when->value, yes, no);
}

static uint32_t action_of(const struct call *call)
{
    if (call->handling == CALL_REFUSED)
        return SECCOMP_RET_ERRNO | (uint32_t)call->error;
    return call->handling == CALL_ALLOWED ? SECCOMP_RET_ALLOW : SECCOMP_RET_USER_NOTIF;
}

/* The first row that fits decides. */
static struct node *test_rows(unsigned variant, int number)
{
    struct node *rest = ending(UNREVIEWED);

    for (size_t row = call_count; row-- > 0;) {
        const struct call *call = &call_table[row];

        check(call->number < NUMBER_LIMIT - 1, "a number is too high");
        if (call->number != number || (call->variant & ~variant))
            continue;
        struct node *node = ending(action_of(call));
        for (size_t i = ARRAY_LEN(call->when); i-- > 0;)
            if (call->when[i].arg)
                node = test_condition(&call->when[i], node, rest);
        rest = node;
    }
    return rest;
}

static struct node *search(const struct range *ranges, size_t count)
{
    size_t below = count > CHAIN_LIMIT ? count / 2 : 1;

    if (count == 1)
        return ranges->node;
    /* One number amid others that are alike. */
    if (below == 1 && count > 2 && ranges[0].node == ranges[2].node && ranges[2].start == ranges[1].start + 1)
        return node_of(BPF_JMP | BPF_JEQ, ranges[1].start, ranges[1].node, search(ranges + 2, count - 2));
    return node_of(BPF_JMP | BPF_JGE, ranges[below].start, search(ranges + below, count - below),
                   search(ranges, below));
}

static struct node *test_number(unsigned variant)
{
    struct range ranges[NUMBER_LIMIT];
    size_t count = 0;

    for (int number = 0; number < NUMBER_LIMIT; number++) {
        struct node *node = test_rows(variant, number);

        if (count == 0 || ranges[count - 1].node != node)
            ranges[count++] = (struct range){ (uint32_t)number, node };
    }
    return node_of(LOAD, offsetof(struct seccomp_data, nr), search(ranges, count), NULL);
}

/* Sees to it that `node` begins at most `reach` steps after the program's first so far. */
static void place(struct node *node, size_t reach)
{
    struct sock_filter step = { .code = node->code, .k = node->k };

    if (node->place && step_count - node->place <= reach)
        return;
    if (node->no) {
        place(node->yes, SHARED_WITHIN);
        place(node->no, SHARED_WITHIN);
        place(node->yes, UINT8_MAX);
        check(step_count - node->no->place <= UINT8_MAX, "a jump is too long");
        step.jt = (uint8_t)(step_count - node->yes->place);
        step.jf = (uint8_t)(step_count - node->no->place);
    } else if (node->yes) {
        place(node->yes, 0);
    }
    check(step_count < ARRAY_LEN(backwards), "it takes too many steps");
    backwards[step_count++] = step;
    node->place = step_count;
}

static void print_variant(unsigned variant)
{
    node_count = step_count = 0;
    place(
        test_word(offsetof(struct seccomp_data, arch), UINT32_MAX, OWN_ARCH, test_number(variant), ending(UNREVIEWED)),
        0);
    printf("static const struct sock_filter variant_%u[] = {\n", variant);
    for (size_t i = step_count; i-- > 0;)
        printf("    { %#x, %u, %u, %#x },\n", backwards[i].code, backwards[i].jt, backwards[i].jf, backwards[i].k);
    printf("};\n");
}

int main(void)
{
    printf("#include \"run/filter.h\"\n");
    for (unsigned variant = 0; variant < FILTER_VARIANTS; variant++)
        print_variant(variant);
    printf("const struct filter filters[FILTER_VARIANTS] = {\n");
    for (unsigned variant = 0; variant < FILTER_VARIANTS; variant++)
        printf("    { variant_%u, sizeof(variant_%u) / sizeof(struct sock_filter) },\n", variant, variant);
    printf("};\n");
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
