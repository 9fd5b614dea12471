/* What a grant opens besides the path that it names, and what it leaves closed. */
#include "tests/support/run.h"

static struct world *project(struct world *world)
{
    world_folder(world, ".git");
    world_write(world, ".gitignore", "db\ndata/\nnotes*\nlogs/*\n");
    return world;
}

static void use_database(struct world *world, const char *path, const char *journal_mode)
{
    world_mark(world, "@db@", "%s", path);
    world_mark(world, "@mode@", "%s", journal_mode);
    run_setup(world, "sqlite3 @db@ 'pragma journal_mode=@mode@; create table t(x); insert into t values(1)'");
    const struct run *run = RUN(world, .options = ARGS("--allow-write", "@db@"),
                                .argv = ARGS("sqlite3", "@db@", "insert into t values(2); select sum(x) from t"));

    expect_clean(run, "3\n");
    expect_file(run, "@db@-journal", NULL);
    expect_file(run, "@db@-wal", NULL);
}

Test(companions, a_grant_of_a_database_is_enough_for_sqlite)
{
    static const char *const paths[] = { "db", "data/app.sqlite3", "@out@/app.db" };

    for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
        struct world *world = project(world_new(i % 2 ? VARIANT_NO_SHIM : VARIANT_USER));

        world_folder(world, "data");
        use_database(world, world_expand(world, paths[i]), "delete");
        world = project(world_new(i % 2 ? VARIANT_USER : VARIANT_NO_SHIM));
        world_folder(world, "data");
        use_database(world, world_expand(world, paths[i]), "wal");
    }
}

Test(companions, a_journal_that_was_left_is_hidden_and_granted_with_its_database)
{
    struct world *world = project(world_new(VARIANT_PLAIN));

    run_setup(world, "sqlite3 db 'pragma journal_mode=wal' '.dbconfig no_ckpt_on_close on' "
                     "\"create table t(x); insert into t values('canary')\"; grep -q canary db-wal");
    expect_denial(RUN(world, .argv = ARGS("cat", "db-wal")), "read db-wal: ignored by .gitignore:1");
    expect_clean(RUN(world, .options = ARGS("--allow-read", "db"), .shell = "grep -c canary db-wal"), "1\n");
    const struct run *run = RUN(world, .options = ARGS("--allow-write", "db"), .shell = "sqlite3 db 'select * from t'");
    expect_clean(run, "canary\n");
    expect_file(run, "db-wal", NULL);
}

Test(companions, new_files_called_name_dot_anything_are_covered_and_existing_ones_are_not)
{
    static const char *const folders[] = { "@ws@", "@out@" };

    for (size_t i = 0; i < ARRAY_LEN(folders); i++) {
        struct world *world = project(world_new(VARIANT_PLAIN));
        const char *const *grant = ARGS("--no-undo", "--allow-write", "@notes@");

        world_mark(world, "@notes@", "%s/notes", world_expand(world, folders[i]));
        world_write(world, "@notes@", "old\n");
        world_write(world, "@notes@.other", "canary\n");
        expect_clean(RUN(world, .options = grant,
                         .shell = "echo new >@notes@.next; chmod 640 @notes@.next; cat @notes@.next; "
                                  "mv @notes@.next @notes@; cp @notes@ @notes@.copy; touch @notes@.1; rm @notes@.1"),
                     "new\n");
        const struct run *run = RUN(world, .options = grant,
                                    .shell = "exec 2>&1; cat @notes@.other; echo x >@notes@.other; "
                                             "mv @notes@.other @notes@.moved; ln @notes@.other @notes@.linked; "
                                             "cp @notes@ @notes@.new; mv @notes@.new @notes@.other; "
                                             "cat @notes@.moved @notes@.linked @notes@.other");
        expect_out_lacks(run, "canary");
        expect_file(run, "@notes@", "new\n");
        expect_file(run, "@notes@.other", "canary\n");
        expect_denial(RUN(world, .shell = "cat @notes@.copy"), "notes.copy");
    }
}

Test(companions, they_are_files_beside_a_file_and_never_settings)
{
    struct world *world = project(world_new(VARIANT_PLAIN));

    world_folder(world, "@out@/folder");
    world_write(world, "@out@/file-journal/day", "canary");
    world_write(world, "@home@/.kube/config", "old");
    const struct run *run = RUN(
        world,
        .options = ARGS("--allow-write", "@out@/folder", "--allow-write", "@out@/file", "--allow-write", "~/.tmux",
                        "--allow-write", "tsforge", "--allow-write", "~/.kube/config"),
        .shell =
            "touch @out@/folder.x @out@/folder-wal @out@/filed ~/.tmux.conf tsforge.config.json ~/.kube/config.lock; "
            "mkdir @out@/file.d; ln -s / @out@/file.link; cat @out@/file-journal/day");
    static const char *const refused[] = { "@out@/folder.x",  "@out@/folder-wal",  "@out@/filed",        "@out@/file.d",
                                           "@out@/file.link", "@home@/.tmux.conf", "tsforge.config.json" };

    for (size_t i = 0; i < ARRAY_LEN(refused); i++)
        expect_that(run, !world_exists(world, refused[i]), "no %s", refused[i]);
    expect_file(run, "@home@/.kube/config.lock", "");
    expect_out(run, "");
}

Test(companions, allow_delete_removes_the_hidden_path_that_it_names_and_shows_no_content)
{
    struct world *world = project(world_new(VARIANT_PLAIN));
    const char *const *grants = ARGS("--allow-delete", "db", "--allow-delete", "data", "--allow-delete", "logs");

    run_setup(world, "mkdir -p data/old logs; echo canary | tee db data/old/.env data/x logs/a notes");
    const struct run *run = RUN(world, .options = ARGS("--allow-delete", "."), .shell = "rm -r db data logs/a");
    expect_file(run, "db", "canary\n");
    expect_file(run, "data/x", "canary\n");
    expect_file(run, "logs/a", "canary\n");
    run = RUN(world, .options = grants, .shell = "cat db data/x; mv db moved; mv data folder; cat moved folder/x");
    expect_out(run, "");
    run = RUN(world, .options = grants, .shell = "rm -r db data logs && ls");
    expect_status(run, 0);
    expect_out(run, "");
    expect_status(RUN(world, .options = ARGS("undo")), 0);
    expect_file(run, "data/old/.env", "canary\n");
}

Test(companions, a_star_that_names_nothing_is_an_error)
{
    static const char *const options[] = { "--allow-read", "--allow-write", "--allow-delete", "--allow-socket" };
    struct world *world = project(world_new(VARIANT_PLAIN));

    world_write(world, "@out@/a*b/file", "text");
    for (size_t i = 0; i < ARRAY_LEN(options); i++) {
        const struct run *run = RUN(world, .options = ARGS(options[i], "@out@/*.csv"), .shell = "echo ran");

        expect_status(run, 125);
        expect_err_has(run, "@out@/*.csv names nothing: a grant is a path, not a pattern");
    }
    expect_clean(RUN(world, .options = ARGS("--allow-write", "@out@/a*b/new"), .shell = "touch @out@/a*b/../'a*b/new'"),
                 "");
}
