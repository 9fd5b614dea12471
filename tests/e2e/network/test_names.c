/* Look-ups: resolvers and search domains, questions about a name, and what the ledger keeps. */
#include "tests/e2e/network/lab.h"

#define CURL(url) .argv = ARGS("curl", "-sS", url)
#define APPROVER(reply) "--approver", ("cat >>@root@/questions; " reply)

static void expect_questions(const struct run *run, size_t count, const char *target)
{
    const char *questions = world_read(run->world, "@root@/questions");

    unlink(world_path(run->world, "@root@/questions"));
    expect_that(run, questions && count_occurrences(questions, "\n") == count && strstr(questions, target),
                "%zu questions, with %s, not:\n%s", count, target, questions ? questions : "");
}

Test(names, an_ask_rule_puts_one_question)
{
    static const struct {
        const char *rules, *url;
        size_t questions;
        const char *target, *received;
    } rows[] = {
        { "\"ask\": [{\"host\": \"one.test\"}]", "one.test", 1, "\"connect\",\"target\":\"one.test\"",
          "dns one.test, tcp 192.0.2.1:80" },
        { "\"ask\": [{\"kind\": \"network\"}]", "one.test:[80-81]", 1, "\"one.test\"",
          "dns one.test, tcp 192.0.2.1:80, tcp 192.0.2.1:81" },
        { "\"ask\": [{\"host\": \"one.test\", \"port\": 81}]", "one.test:[80-81]", 1, "\"one.test:81\"",
          "dns one.test, tcp 192.0.2.1:80, tcp 192.0.2.1:81" },
        { "\"ask\": [{\"host\": \"192.0.2.0/24\"}]", "one.test", 1, "\"one.test:80\"",
          "dns one.test, tcp 192.0.2.1:80" },
        /* A yes to a name is not a yes to this machine. */
        { "\"ask\": [{\"host\": \"*.wild.test\"}]", "self.wild.test", 2, "\"self.wild.test:80\"",
          "dns self.wild.test, tcp 127.0.0.1:80" },
    };
    struct lab *lab = lab_new(VARIANT_PLAIN, NULL);

    FOR_EACH_VARIANT(lab, variant) {
        for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
            lab_set_rules(lab, rows[i].rules);
            struct run *run = LAB_RUN(lab, .options = ARGS(APPROVER("echo allow")), CURL(rows[i].url));

            expect_clean(run, NULL);
            expect_questions(run, rows[i].questions, rows[i].target);
            expect_received(lab, run, rows[i].received);
        }
    }
}

Test(names, a_name_that_is_not_approved_is_not_looked_up)
{
    struct lab *lab = lab_new(VARIANT_PLAIN, NULL);

    lab_set_rules(lab, "\"ask\": [{\"host\": \"one.test\"}]");
    struct run *run = LAB_RUN(lab, CURL("one.test"));
    expect_denial(run, "connect one.test: needs approval");
    run = LAB_RUN(lab, .options = ARGS(APPROVER("echo reject")), CURL("one.test"));
    expect_denial(run, "connect one.test");
    expect_questions(run, 1, "one.test");
    expect_received(lab, run, "");
}

Test(names, a_look_up_outwaits_a_slow_answer)
{
    struct lab *lab = lab_new(VARIANT_PLAIN, "nameserver 127.0.0.53\noptions timeout:1 attempts:2\n");
    const char *const *programs[] = { ARGS("curl", "-sS", "one.test"), ARGS("./fetch", "one.test", "80") };

    lab_set_rules(lab, "\"ask\": [{\"host\": \"one.test\"}]");
    run_setup(lab->world, "musl-gcc -static -o fetch fetch.c");
    for (size_t i = 0; i < ARRAY_LEN(programs); i++) {
        struct run *run = LAB_RUN(lab, .options = ARGS(APPROVER("sleep 3; echo allow")), .argv = programs[i]);

        expect_clean(run, NULL);
        expect_received(lab, run, "dns one.test, tcp 192.0.2.1:80");
    }
}

Test(names, a_deny_rule_holds_for_an_address_whatever_else_names_it)
{
    struct lab *lab = lab_new(VARIANT_PLAIN, NULL);

    lab_set_rules(lab, "\"deny\": [{\"host\": \"one.test\", \"port\": 80}], \"ask\": [{\"host\": \"twin.test\"}]");
    struct run *run = LAB_RUN(lab, .options = ARGS(APPROVER("echo allow")), .shell = "curl one.test:81 twin.test");
    expect_denial(run, "connect one.test:80: denied by");
    expect_received(lab, run, "dns one.test, dns twin.test, tcp 192.0.2.1:81");
}

Test(names, only_names_that_the_user_meant_get_a_line)
{
    static const struct {
        const char *options, *entry, *host, *received;
        const char *denial; /* The only one; NULL for none. */
    } rows[] = {
        { "", "db.corp.test", "db", "dns db.corp.test, tcp 192.0.2.1:80", NULL },
        { "", "one.test", "two.test", "", "look up two.test:" },
        { "", "one.test", "db.corp.test", "", "look up db.corp.test:" },
        { "", "one.test", "db.eu.corp.test", "", "look up db.eu.corp.test:" },
        { "ndots:5", "one.test", "one.test", "dns one.test, tcp 192.0.2.1:80", NULL },
        { "ndots:5", "one.test", "two.test", "", "look up two.test:" },
        { "use-vc", "one.test", "one.test", "dns one.test, tcp 192.0.2.1:80", NULL },
        { "use-vc", "one.test", "two.test", "", "look up two.test:" },
    };
    struct lab *lab = lab_new(VARIANT_PLAIN, NULL);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        world_write(lab->world, "@root@/etc/resolv.conf",
                    test_keep(xformat("nameserver 127.0.0.53\nsearch corp.test\noptions %s\n", rows[i].options)));
        struct run *run = LAB_RUN(lab, .options = ARGS("--allow-host", rows[i].entry), CURL(rows[i].host));

        expect_that(run, count_occurrences(run->err, "pegg-run: ") == (rows[i].denial != NULL), "no other line");
        if (rows[i].denial)
            expect_denial(run, rows[i].denial);
        expect_received(lab, run, rows[i].received);
    }
}

/* getent asks for an IPv6 address first, and goes to DNS if /etc/hosts has none. */
Test(names, localhost_gets_no_line_with_the_network_off)
{
    struct lab *lab = lab_new(VARIANT_PLAIN, NULL);

    world_write(lab->world, "@root@/etc/hosts", "127.0.0.1 localhost\n");
    struct run *run = LAB_RUN(lab, .options = ARGS("--no-network"), .argv = ARGS("getent", "hosts", "localhost"));
    expect_clean(run, NULL);
    expect_out_has(run, "127.0.0.1");
    expect_received(lab, run, "");
}

Test(names, any_listed_resolver_answers_and_the_list_may_change)
{
    static const char *const lists[] = {
        "nameserver 192.0.2.2\n", "nameserver 2001:db8::2\n",
        "nameserver 192.0.2.200\nnameserver 127.0.0.53\n", /* Nothing listens at the first. */
    };
    struct lab *lab = lab_new(VARIANT_PLAIN, NULL);

    run_setup(lab->world, "musl-gcc -static -o fetch fetch.c");
    struct run *run = LAB_START(lab, .options = ARGS("--allow-host=one.test"), .argv = ARGS("sh"));
    for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
        world_write(lab->world, "@root@/etc/resolv.conf", lists[i]);
        cr_expect_str_eq(run_ask(run, "curl -so /dev/null one.test; echo $?"), "0", "glibc, list %zu", i);
        cr_expect_str_eq(run_ask(run, "./fetch one.test 80 >/dev/null; echo $?"), "0", "musl, list %zu", i);
        cr_expect_str_eq(run_ask(run, "node -e 'dns.resolve4(\"one.test\", (e, a) => console.log(e?.code ?? a[0]))'"),
                         "192.0.2.1");
    }
    expect_clean(run_wait(run), NULL);
}

Test(names, the_trace_tells_of_hosts_by_name)
{
    struct lab *lab = lab_new(VARIANT_PLAIN, NULL);

    FOR_EACH_VARIANT(lab, variant) {
        LAB_RUN(lab, .options = ARGS("--log-file=@root@/ledger", "--allow-host=both.test"),
                .shell = "curl both.test two.test");
        struct run *trace = RUN(lab->world, .options = ARGS("trace", "@root@/ledger"));

        expect_out_has(trace, "connect   both.test:80");
        expect_out_has(trace, "look up   two.test");
        expect_out_lacks(trace, "127.0.0.53");
        expect_out_has(RUN(lab->world, .options = ARGS("trace", "--suggest", "@root@/ledger")), "\"two.test\"");
        unlink(world_path(lab->world, "@root@/ledger"));
    }
}
