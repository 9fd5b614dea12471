/* Secrets' names that real projects need: Rails' master key, and variables that only sound like credentials. */
#include "tests/support/run.h"

Test(secrets, a_grant_that_names_it_opens_a_key_of_one_word_and_no_other)
{
    static const char *const private_keys[] = { "pem.key", "binary.key", "id_rsa", ".ssh/word.key" };
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "config/master.key", "0123456789abcdef0123456789abcdef\r\n");
    world_write(world, "pem.key", "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n");
    world_write(world, "binary.key", "0.\x02\x01");
    world_write(world, "id_rsa", "word");
    world_write(world, ".ssh/word.key", "word");
    expect_denial(RUN(world, .options = ARGS("--allow-read", "config"), .shell = "cat config/master.key"),
                  "(allow with --allow-read config/master.key)");
    expect_clean(RUN(world, .options = ARGS("--allow-read", "config/master.key"), .shell = "wc -c <config/master.key"),
                 "34\n");
    for (size_t i = 0; i < ARRAY_LEN(private_keys); i++)
        expect_err_has(
            RUN(world, .options = ARGS("--allow-read", private_keys[i]), .argv = ARGS("cat", private_keys[i])),
            "it is a private key\n");
}

Test(secrets, removed_variables_are_named_without_their_values)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const struct run *run =
        RUN(world, .options = ARGS("--log-file", "@out@/log", "--show-refused", "--env", "PASSED_TOKEN"),
            .env = ARGS("AUTH_URL=url", "NPM_TOKEN=canary", "PASSED_TOKEN=a", "DISPLAY=canary"),
            .shell = "echo $AUTH_URL $NPM_TOKEN");
    const char *log = world_read(world, "@out@/log");

    expect_out(run, "url\n");
    expect_err_has(run, "removed from the environment: NPM_TOKEN, DISPLAY (pass one with --env NAME)");
    cr_expect(strstr(log, "\"variables_removed\",\"payload\":{\"names\":[\"NPM_TOKEN\",\"DISPLAY\"]}"), "%s", log);
    cr_expect_null(strstr(log, "canary"));
    expect_status(RUN(world, .options = ARGS("trace", "@out@/log")), 0);
}
