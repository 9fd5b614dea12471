/* Copies of hidden files that editors and builds leave, and the names of secrets. */
#include "tests/e2e/hidden/project.h"

static const char *const editors_copies[] = {
    ".env~",
    "#.env#",
    ".env.swp",
    ".npmrc.swo",
    ".netrc.bak",
    "debug.log~",
    "#debug.log#",
    ".debug.log.swp",
    ".debug.log.un~",
    "debug.log.bak~",
    "debug.log.~2~",
    "debug.log.save.1",
    "debug.log___jb_tmp___",
    "conf/local.yml.orig",
    "conf/.local.yml.swp",
    "lib/local~",
    "src/deep/debug.log~",
    "docs/.salaries.swp",
    "docs/salaries.old",
    "keys/server.key~",
    "keys/.id_rsa.swp",
    ".history/conf/local_20270101.yml",
    "prod.env",
    ".env-old",
    ".env_backup",
    ".env2",
};

static const char *const plain_files[] = {
    "README~", ".README.swp", "conf/shared.yml.bak", "example.env", ".env-sample", ".env_example", "vite.env.d.ts",
};

Test(copies, of_hidden_files_are_hidden)
{
    FOR_EACH_WORLD(world) {
        AUTO_BUF struct buf names = { 0 };

        project_furnish(world);
        for (size_t i = 0; i < ARRAY_LEN(editors_copies); i++) {
            world_write(world, editors_copies[i], CANARY);
            buf_format(&names, "%s\n", editors_copies[i]);
        }
        for (size_t i = 0; i < ARRAY_LEN(plain_files); i++)
            world_write(world, plain_files[i], "control\n");
        struct run *search = RUN(world, .shell = "grep -ra -e " CANARY " -e control .; find . -name '*~'");
        expect_out_lacks(search, CANARY);
        expect_out_lacks(search, "debug.log");
        expect_that(search, count_occurrences(search->out, ":control") == ARRAY_LEN(plain_files), "the plain files");

        struct run *by_name = RUN(world, .argv = ARGS("busybox", "xargs", "busybox", "cat"), .input = names.data);
        expect_out(by_name, "");
        expect_denial(by_name, "read conf/.local.yml.swp: ignored by .gitignore:2");
        expect_clean(RUN(world, .options = ARGS("--allow-read", "lib/local~"), .shell = "cat lib/local~"), CANARY);
    }
}

Test(copies, stay_hidden_when_their_folder_moves_and_a_line_reveals_them)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, ".gitignore", "/conf/local.yml\n*.log\n");
    world_write(world, ".peggignore", "!shown.log.bak\n");
    world_write(world, "conf/local.yml~", CANARY);
    world_write(world, "shown.log.bak", "shown\n");
    struct run *run = RUN(world, .shell = "mv conf other; cat other/local.yml~ shown.log.bak");
    expect_out(run, "shown\n");
    expect_clean(RUN(world, .shell = "echo a >own.log; sed -i.bak s/a/b/ own.log; cat own.log.bak; rm own.log*"),
                 "a\n");
}

static void furnish_maven(const struct world *world)
{
    world_write(world, ".gitignore",
                "target/\nnode_modules/\napplication-local.properties\n/src/keys.json\nconfig.js\nMakefile\n*.txt\n");
    world_write(world, "target/classes/application-local.properties", CANARY);
    world_write(world, "target/classes/application-local.properties~", CANARY);
    world_write(world, "target/classes/keys.json", CANARY);
    world_write(world, "target/Makefile", "control\n");
    world_write(world, "target/report.txt", "control\n");
    world_write(world, "node_modules/pad/config.js", "control\n");
    world_write(world, "node_modules/pad/.env", CANARY);
    world_write(world, "node_modules/pad/test/server.key", CANARY);
}

Test(copies, in_an_output_are_hidden_by_a_pattern_with_no_wildcard)
{
    FOR_EACH_WORLD(world) {
        furnish_maven(world);
        struct run *run = RUN(world, .shell = "cd target; ln classes/keys.json a; mv classes/keys.json b; cd ..; "
                                              "mv target/classes node_modules; busybox grep -r '' . ; grep -r . .");
        expect_out_lacks(run, CANARY);
        expect_denial(run, "read target/classes/application-local.properties: ignored by .gitignore:3");
        expect_that(run, count_occurrences(run->out, ":control") == 6, "the other outputs");
        expect_clean(RUN(world, .options = ARGS("--allow-read", "target/classes/keys.json"),
                         .shell = "cat target/classes/keys.json"),
                     CANARY);
    }
}

Test(copies, in_an_output_do_not_stop_its_removal)
{
    FOR_EACH_WORLD(world) {
        furnish_maven(world);
        expect_clean(RUN(world, .shell = "rm -r target node_modules; ls -A"), ".gitignore\n");
        cr_expect(!world_exists(world, "target") && !world_exists(world, "node_modules"));
    }
}

Test(copies, a_tracked_dotenv_file_stays_in_view_when_a_run_edits_it)
{
    FOR_EACH_WORLD(world) {
        project_furnish(world);
        run_setup(world,
                  "echo A=1 | tee .env.development >app.env; git add .env.development app.env; git commit -qm env");
        expect_clean(RUN(world, .shell = "echo B=2 >>.env.development; sed -i s/1/2/ app.env"), "");
        expect_clean(RUN(world, .shell = "cat .env.development app.env"), "A=1\nB=2\nA=2\n");
        run_setup(world, "echo " CANARY " >>app.env");
        expect_denial(RUN(world, .shell = "cat app.env"), "read app.env: ignored");
    }
}

Test(copies, a_run_may_make_a_dotenv_file_with_one_name)
{
    FOR_EACH_WORLD(world) {
        world_write(world, ".env.example", "A=1\n");
        expect_clean(RUN(world, .shell = "cp .env.example .env; echo B=2 >build.env; sed -i s/1/3/ .env"), "");
        expect_clean(RUN(world, .shell = "cat .env build.env"), "A=3\nB=2\n");

        struct run *run = RUN(world, .shell = "ln .env a; touch b; ln b b.env; ln b c; mv c c.env; ln -s b d.env; "
                                              "echo x >.npmrc");
        static const char *const refused[] = { "a", "b.env", "c.env", "d.env", ".npmrc" };
        for (size_t i = 0; i < ARRAY_LEN(refused); i++)
            expect_that(run, !world_exists(world, refused[i]), "no %s", refused[i]);
        run_setup(world, "echo " CANARY " >saved; mv saved .env");
        expect_denial(RUN(world, .shell = "cat .env"), "read .env: ignored");
    }
}
