/* Prints the time of one decision, with no rules and with 1,000 of mixed kinds, none of which settles the action. */
#include <stdio.h>
#include <time.h>

#include "policy/policy.h"

enum {
    RULE_COUNT = 1000,
    BATCHES = 15,
    BATCH_SIZE = 500
};

#define WORKSPACE "/home/ann/src/app"

/* Each text is `before`, the rule's number and `after`. */
static const struct {
    size_t field;
    const char *before, *after;
} shapes[] = {
    { offsetof(struct rule_text, path_pattern), "src/module", "/**" },
    { offsetof(struct rule_text, path_pattern), "**/generated", "/*.{c,h}" },
    { offsetof(struct rule_text, path_pattern), "/srv/data", "/**" },
    { offsetof(struct rule_text, command_prefix), "git push origin", "" },
    { offsetof(struct rule_text, command_prefix), "tool", " --run" },
    { offsetof(struct rule_text, command_pattern), "^deploy\\s+--stage=", "\\b" },
    { offsetof(struct rule_text, host), "*.service", ".example.com" },
    { offsetof(struct rule_text, host), "2001:db8:", "::/48" },
    { offsetof(struct rule_text, tool_name), "mcp__files__tool", "" },
};

static const char *const push[] = { "git", "push", "origin", "main", "--force-with-lease", NULL };

static const struct {
    const char *name;
    struct action action;
} cases[] = {
    { "read",
      { ACTION_READ_FILE, "run",
        .file = { .op = FILE_READ,
                  .path = WORKSPACE "/src/module_io/generated/table.c",
                  .facts.zone = ZONE_WORKSPACE } } },
    { "baseline",
      { ACTION_READ_FILE, "run",
        .file = { .op = FILE_READ, .path = "/usr/lib/x86_64-linux-gnu/libc.so.6", .facts.zone = ZONE_BASELINE } } },
    { "exec",
      { ACTION_SHELL, "run",
        .shell = { .argv = push, .called = "git", .program = "/usr/bin/git", .cwd = WORKSPACE } } },
    { "connect",
      { ACTION_NETWORK, "run",
        .network = { .has_address = true,
                     .address.s6_addr = { 0x20, 0x01, 0x0d, 0xb8, 0xff },
                     .port = 443,
                     .host = "api.example.com" } } },
    { "mcp", { .kind = ACTION_MCP_TOOL, .tool = "mcp__files__read_text" } },
};

static struct policy policy_without_rules(void)
{
    struct policy policy = { .workspace = WORKSPACE, .home = "/home/ann", .tool = "run" };

    strlist_add(&policy.registered_servers, "files");
    return policy;
}

static int add_rules(struct policy *policy, struct error *error)
{
    for (unsigned i = 0; i < RULE_COUNT; i++) {
        size_t shape = i % ARRAY_LEN(shapes);
        AUTO_FREE char *value = xformat("%s%u%s", shapes[shape].before, i, shapes[shape].after);
        struct rule_text text = { 0 };
        const char *field;

        memcpy((char *)&text + shapes[shape].field, &value, sizeof(value));
        if (policy_add_rule(policy, (enum decision)(i / ARRAY_LEN(shapes) % 3), &text, &field, error) < 0)
            return -EINVAL;
    }
    return 0;
}

/* The worst case: no index can spare a command any of these. */
static int add_unindexed_rules(struct policy *policy, struct error *error)
{
    for (unsigned i = 0; i < RULE_COUNT; i++) {
        AUTO_FREE char *pattern = xformat("(?i)deploy%u|release%u", i, i);
        const char *field;

        if (policy_add_rule(policy, DECISION_DENY, &(struct rule_text){ .command_pattern = pattern }, &field, error) <
            0)
            return -EINVAL;
    }
    return 0;
}

static double now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median over the batches, in microseconds. */
static double time_decision(const struct policy *policy, const struct action *action)
{
    double times[BATCHES];

    for (size_t batch = 0; batch < BATCHES; batch++) {
        double start = now_us();

        for (size_t i = 0; i < BATCH_SIZE; i++)
            if (policy_decide(policy, action).decision != DECISION_ALLOW)
                abort();
        times[batch] = (now_us() - start) / BATCH_SIZE;
    }
    qsort(times, BATCHES, sizeof(times[0]), compare_times);
    return times[BATCHES / 2];
}

int main(void)
{
    AUTO(policy_free) struct policy bare = policy_without_rules();
    AUTO(policy_free) struct policy ruled = policy_without_rules();
    AUTO(policy_free) struct policy unindexed = policy_without_rules();
    struct error error;
    int result = add_unindexed_rules(&unindexed, &error);
    double start = now_us();

    if (result < 0 || add_rules(&ruled, &error) < 0) {
        fprintf(stderr, "bench-policy: %s\n", error.text);
        return EXIT_FAILURE;
    }
    printf("compiling %d rules: %.0f us\n", RULE_COUNT, now_us() - start);
    printf("%-10s %10s %12s %14s\n", "us each", "no rules", "1,000 rules", "1,000 regexes");
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        printf("%-10s %10.3f %12.3f %14.3f\n", cases[i].name, time_decision(&bare, &cases[i].action),
               time_decision(&ruled, &cases[i].action), time_decision(&unindexed, &cases[i].action));
    return EXIT_SUCCESS;
}
