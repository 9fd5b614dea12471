#include "tests/e2e/judge/court.h"

void court_open(struct court *court)
{
    const char *argv[5 + COURT_MAX_REPLIES + 1] = { "python3", "@root@/server.py", KEY, "@root@",
                                                    court->certificate ? court->certificate : "-" };

    court->world = court->world ? court->world : world_new(VARIANT_PLAIN);
    world_copy(court->world, PEGG_SOURCE_DIR "/tests/e2e/judge/server.py", "@root@/server.py");
    for (size_t i = 0; court->replies[i]; i++)
        argv[5 + i] = court->replies[i];
    court->server = START(court->world, .native = true, .argv = argv);

    long port = strtol(run_await(court->server, "\n"), NULL, 10);
    AUTO_FREE char *config = xformat(
        "{\"permission\":{%s},\"providers\":[{%s,\"api_key\":\"" KEY "\",\"base_url\":\"http%s://127.0.0.1:%ld%s\"}]}",
        court->permission ? court->permission : "", court->provider ? court->provider : OPENROUTER,
        court->certificate ? "s" : "", port, court->base ? court->base : "/v1");
    world_write(court->world, "@home@/.pegg/pegg.json", config);
}

void court_close(struct court *court, const char *requests)
{
    const struct run *server = run_wait(court->server);
    AUTO_BUF struct buf seen = { 0 };

    /* When the server notices that a client has left is its own affair. */
    for (const char *line = strchr(server->out, '\n') + 1, *end; (end = strchr(line, '\n')); line = end + 1)
        if (!str_starts(line, "abandoned"))
            buf_add(&seen, line, (size_t)(end + 1 - line));
    expect_that(server, str_eq(buf_str(&seen), requests), "the requests:\n%s", requests);
}

void expect_verdict(const struct run *run, const char *denial)
{
    if (denial) {
        expect_status(run, 126);
        expect_denial(run, denial);
    } else {
        expect_clean(run, "");
    }
    expect_file(run, "ran", denial ? NULL : "\n");
    unlink(world_path(run->world, "ran"));
}
