/* The shared temp folder, and the session's names in /tmp. */
#include "tests/e2e/sessions/session.h"

TestSuite(files, .timeout = 120);

Test(files, later_calls_use_what_earlier_ones_made_and_it_goes_with_the_session)
{
    static const unsigned variants[] = { VARIANT_PLAIN, VARIANT_USER | VARIANT_NO_SHIM };

    for (size_t i = 0; i < ARRAY_LEN(variants); i++) {
        struct world *world = session_world(variants[i]);

        world_write(world, "@out@/file", "the user's");
        expect_clean(CALL(world, "printf '#!/bin/sh\\necho ran' >@tmp@.sh; chmod +x @tmp@.sh; cp probe @tmp@.bin; "
                                 "mkdir @tmp@; ln -s @out@ @tmp@/link; echo a >@tmp@-a; echo kept >$TMPDIR/file"),
                     "");
        expect_clean(CALL(world, "@tmp@.sh; @tmp@.bin 'exit 0'; cat $TMPDIR/file; mv @tmp@-a @tmp@-b; rm @tmp@.bin"),
                     "ran\nkept\n");
        expect_clean(CALL(world, "sed -i s/a/b/ @tmp@-b; cp probe @tmp@/new; @tmp@/new 'exit 0'"), "");
        expect_clean(CALL(world, "ls -d @tmp@*; cat @tmp@-b"), "@tmp@\n@tmp@-b\n@tmp@.sh\nb\n");
        expect_denial(RUN(world, .shell = "cat @tmp@-b"), "out of bounds");

        const char *temp = session_temp(world);
        session_stop(world);
        cr_expect_not(world_exists(world, temp));
        expect_clean(RUN(world, .native = true, .shell = "echo @tmp@*; ls @home@/.pegg/sessions/v1; cat @out@/file"),
                     "@tmp@*\nthe user's");
    }
}

Test(files, the_end_leaves_a_name_that_holds_the_users_work)
{
    struct world *world = session_world(VARIANT_PLAIN);

    world_write(world, "notes", "moved\n");
    expect_clean(CALL(world, "mkdir -p @tmp@-used/deep @tmp@-own/deep $TMPDIR/tree; cd @tmp@-own; mkfifo fifo; "
                             "touch deep/file $TMPDIR/tree/file; mv $TMPDIR/tree .; ln deep/file second; "
                             "ln -s deep link; @ws@/probe 'listen unix:socket' >log; git init -q; chmod 500 deep"),
                 "");
    expect_clean(CALL(world, "mv notes @tmp@-moved", "--allow-delete=notes"), "");
    run_setup(world, "echo added >@tmp@-used/deep/file");
    session_stop(world);
    expect_clean(RUN(world, .native = true, .shell = "cat @tmp@-used/deep/file; rm -r @tmp@-used"), "added\n");
    cr_expect_not(world_exists(world, "@tmp@-own"));
    /* From another file system it comes as a copy, and the undo step has the original. */
    expect_clean(
        RUN(world, .native = true,
            .shell = "[ $(stat -c %d .) != $(stat -c %d /tmp) ] || grep -q moved @tmp@-moved && rm -f @tmp@-moved"),
        "");
}

Test(files, nothing_else_in_tmp_is_opened)
{
    struct world *world = session_world(VARIANT_PLAIN);

    expect_clean(CALL(world, "echo ours >@tmp@-replaced"), "");
    run_setup(world, "echo theirs >@tmp@-theirs; mv @tmp@-theirs @tmp@-replaced; echo theirs >@tmp@-theirs");
    struct run *run = CALL(world, "cat @tmp@-theirs @tmp@-replaced; ls /tmp | grep -e -name-; echo >@tmp@-theirs; "
                                  "ln -s @ws@ @tmp@-link; echo >/tmp/.@test@x; mkdir /tmp/node_modules-@test@x");
    expect_out(run, "");
    expect_denial(run, "edit @tmp@-theirs: out of bounds: the session did not make that name in /tmp");
    expect_denial(run, "write /tmp/.@test@x: out of bounds: programs outside");
    run_setup(world, "cp probe @tmp@.bin");
    expect_denial(CALL(world, "@tmp@.bin 'write ran text'; test ! -e ran"), "execute @tmp@.bin: out of bounds");
    expect_file(run, "ran", NULL);
    expect_file(run, "@tmp@-link", NULL);
    expect_file(run, "/tmp/.@test@x", NULL);
    expect_file(run, "/tmp/node_modules-@test@x", NULL);
    expect_denial(CALL(world, "ls @home@/.pegg/sessions/v1/work", "--allow-read", "@home@"), "own state");
    session_stop(world);
    expect_clean(RUN(world, .native = true, .shell = "cat @tmp@-*; rm @tmp@[-.]*"), "theirs\ntheirs\n");
}

Test(files, without_a_session_the_denial_names_the_option)
{
    struct world *world = session_world(VARIANT_PLAIN);
    struct run *run = RUN(world, .shell = "echo >@tmp@");

    expect_denial(run, "--session NAME");
    expect_file(run, "@tmp@", NULL);
    expect_status(RUN(world, .options = ARGS("check", "write_file", "@tmp@")), 2);
    expect_status(RUN(world, .options = ARGS("check", "--session", "work", "write_file", "@tmp@")), 0);
}

Test(files, a_read_only_run_and_another_session_share_none)
{
    struct world *world = session_world(VARIANT_PLAIN);

    expect_clean(CALL(world, "echo text | tee @tmp@ $TMPDIR/file"), "text\n");
    world_mark(world, "@temp@", "%s", session_temp(world));
    const char *const *const others[] = { JOINING("--agent", "explorer"), JOINING("--plan"),
                                          JOINING("--session", "other") };
    for (size_t i = 0; i < ARRAY_LEN(others); i++) {
        struct run *run = RUN(world, .options = others[i], .argv = ARGS("cat", "@tmp@", "@temp@/file"));

        expect_out(run, "");
        expect_denial(run, "read @temp@/file");
    }
    expect_clean(RUN(world, .options = ARGS("sessions", "stop", "other")), "");
    session_stop(world);
}

Test(files, each_call_has_its_own_certificates)
{
    struct world *world = session_world(VARIANT_PLAIN);
    struct run *run = RUN(world, .options = JOINING("--credential", "TOKEN@localhost"),
                          .env = ARGS("TOKEN=made-up-value"), .shell = "sleep 1000 & printf %s $SSL_CERT_FILE");

    expect_clean(run, NULL);
    world_mark(world, "@bundle@", "%s", run->out);
    const char *before = world_read(world, "@bundle@");
    cr_assert_not_null(before);
    expect_file(CALL(world, "echo planted >@bundle@; rm -f @bundle@"), "@bundle@", before);
    session_stop(world);
}
