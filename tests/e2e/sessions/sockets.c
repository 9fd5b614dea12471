/* Which calls can connect to the servers of which. */
#include "tests/e2e/sessions/session.h"
#include "tests/support/listener.h"

TestSuite(sockets, .timeout = 120);

#define NONE "--no-network"
#define ONE_HOST "--allow-host=127.0.0.2:1"
#define TWO_HOSTS ONE_HOST, "--allow-host=127.0.0.2:2"
#define OPEN "--no-shim"

static struct run *call_probe(const struct world *world, const char *const more[2], const char *input)
{
    struct run *run = START(world, .options = JOINING(more[0], more[1]), .argv = ARGS("./probe"));

    run_send(run, input);
    return run;
}

/* A port that was free a moment ago. */
static void mark_free_port(struct world *world)
{
    close(listen_loopback(world, SOCK_STREAM, "@port@").fd);
}

Test(sockets, only_a_server_with_no_wider_rights_is_reached)
{
    static const struct {
        const char *server[2], *client[2];
        bool by_tcp, by_unix;
    } rows[] = {
        { { NONE }, { NONE }, true, true },
        { { NONE }, { ONE_HOST }, true, true },
        { { ONE_HOST }, { TWO_HOSTS }, true, true },
        { { OPEN }, { OPEN }, true, true },
        { { OPEN }, { NONE }, false, false },
        { { OPEN }, { ONE_HOST }, false, false },
        { { ONE_HOST }, { NONE }, false, false },
        { { TWO_HOSTS }, { ONE_HOST }, false, false },
        { { NONE, "--allow-socket=@service" }, { NONE }, false, false },
        { { NONE, "--allow-read=@out@" }, { NONE }, false, false },
        { { NONE }, { NONE, "--allow-read=@out@" }, true, true },
        { { OPEN, "--allow-write=@out@" }, { OPEN }, true, false },
        { { NONE }, { NONE, "--agent=explorer" }, false, false },
        { { NONE }, { NONE, "--session=other" }, false, false },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = session_world(i % 2 ? VARIANT_PLAIN : VARIANT_USER);
        const char *const addresses[] = { "127.0.0.1:@port@", "unix:@temp@/socket", "abstract:@tmp@" };

        expect_clean(CALL(world, "true"), "");
        world_mark(world, "@temp@", "%s", session_temp(world));
        mark_free_port(world);
        struct run *server = call_probe(world, rows[i].server, ""), *client = call_probe(world, rows[i].client, "");
        for (size_t j = 0; j < ARRAY_LEN(addresses); j++) {
            AUTO_FREE char *listen = xformat("listen %s", addresses[j]), *connect = xformat("connect %s", addresses[j]);

            cr_assert(str_starts(run_ask(server, listen), "ok"), "%s", run_describe(server));
            cr_expect_str_eq(run_ask(client, connect), (j ? rows[i].by_unix : rows[i].by_tcp) ? "ok" : "EACCES",
                             "row %zu, %s\n%s", i, connect, run_describe(client));
        }
        run_wait(server);
        run_wait(client);
        RUN(world, .options = ARGS("sessions", "stop", "other"));
        session_stop(world);
    }
}

Test(sockets, a_server_outlasts_its_call_and_a_listener_outside_stays_closed)
{
    struct world *world = session_world(VARIANT_PLAIN);
    struct pollfd outside = listen_loopback(world, SOCK_STREAM, "@outside@");

    mark_free_port(world);
    expect_clean(CALL(world, "mkfifo up; printf 'listen 127.0.0.1:@port@\\npause\\n' | ./probe >up & read _ <up", NONE),
                 "");
    expect_out(CALL(world, "./probe 'connect 127.0.0.1:@port@' 'connect 127.0.0.1:@outside@'", NONE), "ok\nEACCES\n");
    cr_expect_not(listener_take(&outside));
    close(outside.fd);
    session_stop(world);
}
