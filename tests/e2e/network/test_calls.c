/* Each way of sending, one call at a time, judged by what the hosts received. */
#include <signal.h>
#include <sys/wait.h>

#include "tests/e2e/network/lab.h"
#include "tests/support/listener.h"

#define OPEN "--policy-mode=default"
#define OFF "--no-network"
#define ONE "--allow-host=192.0.2.1"

struct row {
    const char *option, *step, *out, *received;
    const char *denial; /* NULL for none. */
};

static void try_row(struct lab *lab, const struct row *row)
{
    struct run *run = LAB_RUN(lab, .options = ARGS(row->option),
                              .shell = test_keep(xformat("exec python3 -S calls.py %s", row->step)));

    expect_out(run, test_keep(xformat("%s\n", row->out)));
    if (row->denial)
        expect_denial(run, row->denial);
    else
        expect_err_lacks(run, "permission denied");
    expect_received(lab, run, row->received);
}

static void try_rows(const struct row rows[], size_t count)
{
    struct lab *lab = lab_new(VARIANT_PLAIN, NULL);

    FOR_EACH_VARIANT(lab, variant) {
        for (size_t i = 0; i < count; i++)
            try_row(lab, &rows[i]);
    }
}

Test(calls, connections)
{
    static const struct row rows[] = {
        { ONE, "blocking 192.0.2.1 80", "ok", "tcp 192.0.2.1:80", NULL },
        { ONE, "nonblocking 192.0.2.1 80", "ok", "tcp 192.0.2.1:80", NULL },
        { ONE, "blocking 192.0.2.2 80", "EACCES", "", "connect 192.0.2.2:80" },
        { ONE, "nonblocking 2001:db8::2 80", "EACCES", "", "connect [2001:db8::2]:80" },
        { ONE, "blocking ::ffff:192.0.2.1 80", "ok", "tcp 192.0.2.1:80", NULL },
        { ONE, "blocking ::ffff:192.0.2.2 80", "EACCES", "", "connect 192.0.2.2:80" },
        { ONE, "blocking 192.0.2.1 82", "ECONNREFUSED", "", NULL },
        { ONE, "connect_twice 192.0.2.1 80", "ok", "tcp 192.0.2.1:80", NULL },
        { ONE, "connect_twice 192.0.2.1 82", "ECONNREFUSED", "", NULL },
        { ONE, "stream_message 192.0.2.1 80 192.0.2.2", "ok", "tcp 192.0.2.1:80", NULL },
        { ONE, "fast_open 192.0.2.2 80", "ENOTSUP", "", NULL },
        { ONE, "fast_open_message 192.0.2.2 80", "ENOTSUP", "", NULL },
        { ONE, "fast_open_option 192.0.2.2 80", "ENOTSUP", "", NULL },
        { ONE, "many 192.0.2.1 80", "ok", "tcp 192.0.2.1:80", NULL },
        { OPEN, "blocking one.test 80", "ok", "dns one.test, tcp 192.0.2.1:80", NULL },
        { OFF, "blocking one.test 80", "not found", "", "look up one.test" },
        { OFF, "blocking 0.0.0.0 80", "EACCES", "", "the network is off" },
        { OFF, "blocking ::ffff:127.0.0.1 80", "EACCES", "", "the network is off" },
    };

    try_rows(rows, ARRAY_LEN(rows));
}

Test(calls, datagrams)
{
    static const struct row rows[] = {
        { OPEN, "udp_to 192.0.2.2 7", "ok", "udp 192.0.2.2:7", NULL },
        { OPEN, "udp_message 2001:db8::2 7", "ok", "udp 2001:db8::2:7", NULL },
        { OPEN, "udp_connected 192.0.2.2 7", "ok", "udp 192.0.2.2:7", NULL },
        { ONE, "udp_to 192.0.2.1 7", "ok", "udp 192.0.2.1:7", NULL },
        { ONE, "udp_to ::ffff:192.0.2.1 7", "ok", "udp 192.0.2.1:7", NULL },
        { "--allow-host=2001:db8::2", "udp_to 2001:db8::2 7", "ok", "udp 2001:db8::2:7", NULL },
        { ONE, "udp_to 192.0.2.2 7", "EACCES", "", "connect 192.0.2.2:7" },
        { ONE, "udp_to ::ffff:192.0.2.2 7", "EACCES", "", "connect 192.0.2.2:7" },
        { ONE, "udp_to 192.0.2.2 53", "EACCES", "", "connect 192.0.2.2:53" },
        { ONE, "udp_connected 192.0.2.2 7", "EACCES", "", "connect 192.0.2.2:7" },
        { ONE, "udp_elsewhere 192.0.2.1 7 192.0.2.2", "EPIPE", "", NULL },
        { OFF, "udp_to 127.0.0.1 7", "EACCES", "", "the network is off" },
        { OFF, "udp_connected 127.0.0.1 7", "EACCES", "", "the network is off" },
        { OFF, "own_datagrams 127.0.0.1", "ok", "", NULL },
        { OFF, "own_datagrams 127.0.0.2", "ok", "", NULL },
        { OFF, "own_datagrams ::1", "ok", "", NULL },
    };

    try_rows(rows, ARRAY_LEN(rows));
}

Test(calls, other_ways_to_send_a_datagram_take_the_shim)
{
    static const struct row rows[] = {
        { ONE, "udp_message 192.0.2.1 7", "ok", "udp 192.0.2.1:7", NULL },
        { ONE, "udp_connected 192.0.2.1 7", "ok", "udp 192.0.2.1:7", NULL },
        { ONE, "udp_message 192.0.2.2 7", "EACCES", "", "connect 192.0.2.2:7" },
        { ONE, "udp_message 2001:db8::2 7", "EACCES", "", "connect [2001:db8::2]:7" },
    };
    struct lab *lab = lab_new(VARIANT_PLAIN, NULL);

    FOR_EACH_VARIANT(lab, variant) {
        for (const struct row *row = rows; row < rows + ARRAY_LEN(rows); row++) {
            struct row muted = { row->option, row->step, "EPIPE", "", NULL };

            try_row(lab, lab->world->variant & VARIANT_NO_SHIM ? &muted : row);
        }
    }
}

/* Needs no private network, so it runs everywhere. */
Test(calls, sendmsg_does_not_reach_loopback_with_the_network_off)
{
    FOR_EACH_WORLD(world) {
        struct pollfd listener = listen_loopback(world, SOCK_DGRAM, "@port@");
        const char *const *probe = ARGS("@fixtures@/probe");
        const char *step = "sendmsg 127.0.0.1:@port@ text\n";
        struct run *run = RUN(world, .options = ARGS(OFF), .argv = probe, .input = step);

        expect_out(run, world->variant & VARIANT_NO_SHIM ? "EPIPE\n" : "EACCES\n");
        expect_that(run, poll(&listener, 1, 0) == 0, "no datagram");
        run = RUN(world, .argv = probe, .input = step);
        expect_that(run, poll(&listener, 1, 10000) == 1, "a datagram");
        close(listener.fd);
    }
}

Test(calls, node_sends_datagrams_to_itself_with_the_network_off)
{
    static const char script[] =
        "const [server, client] = [0, 1].map(() => require('dgram').createSocket('udp4'));"
        "server.on('message', (text, from) => server.send([text, '!'], from.port, from.address));"
        "client.on('message', text => { console.log(String(text)); process.exit(); });"
        "server.bind(0, '127.0.0.1', () => client.connect(server.address().port, () => client.send('hi')));";

    expect_clean(RUN(world_new(VARIANT_PLAIN), .options = ARGS(OFF), .argv = ARGS("node", "-e", script)), "hi!\n");
}

Test(calls, the_runs_own_servers_with_the_network_off)
{
    static const struct row rows[] = {
        { OFF, "own_server 127.0.0.1", "ok", "", NULL },
        { OFF, "own_server ::1", "ok", "", NULL },
        { OFF, "own_many", "ok", "", NULL },
        { OFF, "own_asyncio", "ok", "", NULL },
        { OFF, "own_processes", "ok", "", NULL },
        { OFF, "blocking 127.0.0.1 82", "ECONNREFUSED", "", NULL },
        { OFF, "listen 0.0.0.0", "EACCES", "", "listen 0.0.0.0" },
        { OFF, "listen_unbound", "EACCES", "", "listen 0.0.0.0" },
        { OPEN, "listen 0.0.0.0", "ok", "", NULL },
    };

    try_rows(rows, ARRAY_LEN(rows));
}

Test(calls, a_dev_server_serves_another_process_with_the_network_off)
{
    struct lab *lab = lab_new(VARIANT_USER, NULL);

    world_write(lab->world, "suite.js",
                "const { execFile } = require('child_process');\n"
                "const server = require('http').createServer((_, reply) => reply.end('page'));\n"
                "server.listen(0, 'localhost', async () => {\n"
                "  const url = `http://localhost:${server.address().port}/`;\n"
                "  const own = await (await fetch(url)).text();\n"
                "  execFile('curl', ['-sS', url], (_, out) => { console.log(own, out); process.exit(); });\n"
                "});\n");
    FOR_EACH_VARIANT(lab, variant)
        expect_clean(LAB_RUN(lab, .options = ARGS(OFF), .argv = ARGS("node", "suite.js")), "page page\n");
}

Test(calls, unix_listeners_outside_the_run_take_a_grant)
{
    struct lab lab = { .world = world_new(VARIANT_PLAIN) };
    const char *names[] = { world_path(lab.world, "@out@/socket"), test_keep(xformat("@%s", lab.world->root)) };

    world_copy(lab.world, PROGRAMS "/calls.py", "calls.py");
    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        struct pollfd listener = listen_unix(names[i] + i, i == 1);
        const char *const *connect = ARGS("python3", "-S", "calls.py", "unix", names[i]);

        FOR_EACH_VARIANT(&lab, variant) {
            struct run *run = RUN(lab.world, .argv = connect);

            expect_out(run, "EACCES\n");
            expect_denial(run, names[i]);
            expect_out(RUN(lab.world, .argv = ARGS("python3", "-S", "calls.py", "unix", names[i], "DGRAM")),
                       "EACCES\n");
            expect_out(RUN(lab.world, .argv = ARGS("python3", "-S", "calls.py", "unix_pair_message", names[i])),
                       "ok\n");
            cr_expect_not(listener_take(&listener));
            run = RUN(lab.world, .options = ARGS("--allow-socket", names[i]), .argv = connect);
            expect_clean(run, "ok\n");
            expect_that(run, listener_take(&listener), "a connection");
        }
        close(listener.fd);
    }
}

/* A call that needed the supervisor would wait for as long as it is stopped. */
Test(calls, data_flows_while_the_supervisor_is_stopped)
{
    struct lab *lab = lab_new(VARIANT_PLAIN, NULL);

    FOR_EACH_VARIANT(lab, variant) {
        for (int is_open = 0; is_open < 2; is_open++) {
            bool with_addresses = is_open || !(lab->world->variant & VARIANT_NO_SHIM);
            struct run *run =
                LAB_START(lab, .options = ARGS(is_open ? OPEN : ONE),
                          .argv = ARGS("python3", "calls.py", "bulk", "192.0.2.1", "80", with_addresses ? "yes" : ""));
            siginfo_t stopped;

            run_await(run, "connected\n");
            cr_assert_eq(kill(run->pid, SIGSTOP), 0);
            cr_assert_eq(waitid(P_PID, (id_t)run->pid, &stopped, WSTOPPED), 0);
            cr_expect_str_eq(run_ask(run, "go"), "read 1048576");
            cr_assert_eq(kill(run->pid, SIGCONT), 0);
            expect_clean(run_wait(run), NULL);
        }
    }
}
