/*
 * Writes a ledger with the real writer, for timing `pegg-run trace`, and prints what a line cost.
 *
 *     bench-ledger_gen FILE [EVENTS [DISTINCT_TARGETS]]
 */
#include <stdio.h>
#include <sys/resource.h>

#include "ledger/ledger.h"

/* Roughly a build: mostly reads, some writes and commands, and a denial now and then. */
static const struct {
    unsigned share;
    enum decision decision;
    enum action_kind kind;
    const char *verb, *before, *after, *rule, *reason;
} mix[] = {
    { 12, DECISION_ALLOW, ACTION_READ_FILE, "read", "src/module/file", ".c", "mode:default",
      "read_file is allowed in default mode" },
    { 4, DECISION_ALLOW, ACTION_WRITE_FILE, "write", "build/module/file", ".o", "mode:default",
      "write_file is allowed in default mode" },
    { 2, DECISION_ALLOW, ACTION_SHELL, "run", "cc -O2 -c file", ".c", "mode:default",
      "shell is allowed in default mode" },
    { 1, DECISION_ALLOW, ACTION_NETWORK, "connect", "host", ".example.com:443", "mode:default",
      "network is allowed in default mode" },
    { 1, DECISION_DENY, ACTION_READ_FILE, "read", "/srv/data/part", ".csv", "sandbox:out-of-bounds", "out of bounds" },
};

static int write_decision(struct ledger *ledger, size_t row, const char *number, struct explanation *explanation)
{
    struct verdict verdict = { .decision = mix[row].decision, .kind = mix[row].kind };
    struct buf *texts[] = { &explanation->rule, &explanation->reason, &explanation->target };

    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        buf_set_length(texts[i], 0);
    explanation->verb = mix[row].verb;
    fix_free(&explanation->fix);
    buf_add_str(&explanation->rule, mix[row].rule);
    buf_add_str(&explanation->reason, mix[row].reason);
    buf_add_str(&explanation->target, mix[row].before);
    buf_add_str(&explanation->target, number);
    buf_add_str(&explanation->target, mix[row].after);
    if (verdict.decision == DECISION_DENY)
        fix_add(&explanation->fix, REMEDY_ALLOW_READ, verdict.kind, explanation->target.data);
    return ledger_decision(ledger, &(struct ledger_decision){ "run", 4242, "/usr/bin/cc", "pipe", &verdict, explanation,
                                                              false, NULL, NULL });
}

static int write_events(struct ledger *ledger, unsigned long events, unsigned long distinct)
{
    AUTO(explanation_free) struct explanation explanation = { 0 };
    char number[24];

    for (unsigned long done = 0, row = 0; done < events; row = (row + 1) % ARRAY_LEN(mix))
        for (unsigned i = 0; i < mix[row].share && done < events; i++, done++) {
            snprintf(number, sizeof(number), "%lu", done % distinct);

            int result = write_decision(ledger, row, number, &explanation);
            if (result < 0)
                return result;
        }
    return ledger_finish(ledger, 0, 0);
}

static double microseconds(struct timeval time)
{
    return (double)time.tv_sec * 1e6 + (double)time.tv_usec;
}

int main(int argc, char *argv[])
{
    unsigned long events = argc > 2 ? strtoul(argv[2], NULL, 10) : 1000000;
    unsigned long distinct = argc > 3 ? strtoul(argv[3], NULL, 10) : events;
    char tool[] = "run", line[] = "make -j2", workspace[] = "/srv/project";
    struct config config = { .log_file = argv[1], .tool = tool, .line = line, .workspace = workspace };
    struct ledger *ledger;
    struct error error;
    struct rusage usage;

    if (argc < 2 || !events || !distinct) {
        fputs("usage: bench-ledger_gen FILE [EVENTS [DISTINCT_TARGETS]]\n", stderr);
        return 2;
    }
    if (ledger_open(&config, &ledger, &error) < 0) {
        fprintf(stderr, "bench-ledger_gen: %s\n", error.text);
        return 1;
    }
    int result = write_events(ledger, events, distinct);
    ledger_free(ledger);
    if (result < 0) {
        fprintf(stderr, "bench-ledger_gen: %s\n", strerror(-result));
        return 1;
    }
    getrusage(RUSAGE_SELF, &usage);
    printf("%lu decisions: %.2f us of user time and %.2f us of system time each\n", events,
           microseconds(usage.ru_utime) / (double)events, microseconds(usage.ru_stime) / (double)events);
    return 0;
}
