/* Real programs, each with its own way of finding and reaching a host, against the host list. */
#include <criterion/parameterized.h>

#include "tests/e2e/network/lab.h"

/* Each line gets the host as $0, the port as $1 and a URL as $2. */
static const struct client {
    const char *line;
    const char *build;
    bool lacks_dns_over_tcp;
} clients[] = {
    { .line = "exec curl -gsS $2" },
    { .line = "exec node -e 'fetch(process.argv[1]).then(r => r.text()).then(console.log)' $2" },
    { .line = "exec python3 -c 'import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read())' $2" },
    { .line = "exec git ls-remote $2" },
    { .line = "exec ./fetch $0 $1", .build = "CGO_ENABLED=0 go build -o fetch fetch.go" },
    { .line = "exec ./fetch $0 $1", .build = "musl-gcc -static -o fetch fetch.c", .lacks_dns_over_tcp = true },
};

static const struct row {
    const char *entry, *host, *port;
    const char *received;
    const char *denial; /* NULL if the page arrives. */
} rows[] = {
    { "one.test", "one.test", "80", "dns one.test, tcp 192.0.2.1:80", NULL },
    { "one.test", "two.test", "80", "", "look up two.test: not in the host list (allow with --allow-host two.test)" },
    { "one.test", "192.0.2.2", "80", "", "connect 192.0.2.2:80" },
    /* The rest run in one variant each. */
    { "one.test", "192.0.2.1", "80", "", "connect 192.0.2.1:80" },
    { "one.test", "localhost", "80", "", "connect localhost:80" },
    { "one.test:81", "one.test", "81", "dns one.test, tcp 192.0.2.1:81", NULL },
    { "one.test:81", "one.test", "80", "dns one.test", "connect one.test:80" },
    { "six.test", "six.test", "80", "dns six.test, tcp 2001:db8::1:80", NULL },
    { "both.test", "both.test", "80", "dns both.test, tcp 192.0.2.1:80", NULL },
    { "listed.test", "listed.test", "80", "tcp 192.0.2.200:80", NULL },
    { "one.test", "listed.test", "80", "", "connect listed.test:80" },
    { "*.wild.test", "a.wild.test", "80", "dns a.wild.test, tcp 192.0.2.1:80", NULL },
    { "*.wild.test", "wild.test", "80", "", "look up wild.test" },
    { "*.wild.test", "self.wild.test", "80", "dns self.wild.test", "connect self.wild.test:80" },
    { "192.0.2.1", "192.0.2.1", "80", "tcp 192.0.2.1:80", NULL },
    { "192.0.2.0/25", "192.0.2.2", "80", "tcp 192.0.2.2:80", NULL },
    { "192.0.2.0/25", "192.0.2.200", "80", "", "connect listed.test:80" },
    { "[2001:db8::1]:80", "2001:db8::1", "80", "tcp 2001:db8::1:80", NULL },
    { "2001:db8::/127", "2001:db8::2", "80", "", "connect [2001:db8::2]:80" },
};

static const struct row long_answer = { "long.test", "long.test", "80", "dns long.test, tcp 192.0.2.1:80", NULL };

enum {
    ROWS_IN_EVERY_VARIANT = 3,
};

static void try_row(struct lab *lab, const struct client *client, const struct row *row)
{
    const char *url =
        test_keep(xformat(strchr(row->host, ':') ? "http://[%s]:%s/" : "http://%s:%s/", row->host, row->port));
    struct run *run = LAB_RUN(lab, .options = ARGS("--allow-host", row->entry),
                              .argv = ARGS("sh", "-c", client->line, row->host, row->port, url));

    if (row->denial) {
        expect_denial(run, row->denial);
        expect_out_lacks(run, "refs/heads/main");
    } else {
        expect_clean(run, NULL);
        expect_out_has(run, "refs/heads/main");
    }
    expect_received(lab, run, row->received);
}

ParameterizedTestParameters(clients, reach_the_allowed_host_and_no_other)
{
    static size_t indexes[ARRAY_LEN(clients)];

    for (size_t i = 0; i < ARRAY_LEN(indexes); i++)
        indexes[i] = i;
    return cr_make_param_array(size_t, indexes, ARRAY_LEN(indexes));
}

ParameterizedTest(const size_t *index, clients, reach_the_allowed_host_and_no_other)
{
    const struct client *client = &clients[*index];
    struct lab *lab = lab_new(VARIANT_USER, NULL);

    if (client->build)
        expect_status(RUN(lab->world, .native = true, .shell = client->build, .seconds = 600), 0);
    FOR_EACH_VARIANT(lab, variant) {
        for (size_t i = 0; i < ARRAY_LEN(rows); i++)
            if (i < ROWS_IN_EVERY_VARIANT || (i + *index) % LAB_VARIANTS == variant)
                try_row(lab, client, &rows[i]);
        if (!client->lacks_dns_over_tcp)
            try_row(lab, client, &long_answer);
    }
}
