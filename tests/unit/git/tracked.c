/* Tracked files, against indexes that the real git wrote and against damaged ones. */
#include <fcntl.h>

#include "common/file.h"
#include "git/index.h"
#include "tests/support/scratch.h"
#include "tests/unit/git/fixture.h"

/* The sizes lie on each side of where SHA-1's padding takes another block. */
#define FILES                                                                                               \
    "mkdir -p a/b a.d far; for n in 0 47 48 55 56 57 100000; do head -c $n /dev/urandom > a/b/$n; done; "   \
    "for f in a.d/x far/y changed dropped replaced; do echo $f > $f; done; ln -s nowhere link; git add .; " \
    "git commit -qm one; "
#define EDITS                                                                                       \
    "; git rm -q --cached dropped; echo new > replaced; echo new > added; git add replaced added; " \
    "echo more >> changed; : > announced; git add -N announced; echo u > untracked"

static bool has_content(const struct fixture *fixture, const char *name)
{
    AUTO_TARGET struct target target = fixture_target(fixture, name, S_IFREG);

    return git_repo_has_content(fixture->repo, &target);
}

Test(git_tracked, each_index_format)
{
    static const char *const setups[] = {
        "git init -q; " FILES "true" EDITS,
        "git init -q --object-format=sha256; " FILES "true" EDITS,
        "git init -q; " FILES "git update-index --index-version 4" EDITS,
        "git init -q; " FILES "git config splitIndex.maxPercentChange 100; git update-index --split-index" EDITS,
        "git init -q; " FILES "git sparse-checkout set --cone --sparse-index a a.d" EDITS,
    };
    static const struct {
        const char *name;
        bool tracked, has_content, folder;
    } rows[] = {
        { "a/b/0", true, true, false },      { "a/b/47", true, true, false },      { "a/b/48", true, true, false },
        { "a/b/55", true, true, false },     { "a/b/56", true, true, false },      { "a/b/57", true, true, false },
        { "a/b/100000", true, true, false }, { "a.d/x", true, true, false },       { "link", true, true, false },
        { "replaced", true, true, false },   { "added", true, true, false },       { "changed", true, false, false },
        { "dropped", false, false, false },  { "announced", false, false, false }, { "untracked", false, false, false },
        { "a", false, false, true },         { "a/b", false, false, true },        { "a.d", false, false, true },
        { "far", false, false, true },       { "a/c", false, false, false },
    };

    for (size_t s = 0; s < ARRAY_LEN(setups); s++) {
        AUTO_FIXTURE struct fixture fixture;

        fixture_open(&fixture, git_world(setups[s]), ".", NULL);
        for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
            const char *name = rows[i].name, *path = world_path(fixture.world, name);

            cr_expect_eq(git_repo_tracks(fixture.repo, path), rows[i].tracked, "setup %zu: %s", s, name);
            cr_expect_eq(has_content(&fixture, name), rows[i].has_content, "setup %zu: %s", s, name);
            cr_expect_eq(git_repo_tracks_below(fixture.repo, path), rows[i].folder, "setup %zu: %s", s, name);
        }
    }
}

Test(git_tracked, nested_repositories_and_later_changes)
{
    struct world *world = git_world("git init -q; git commit -q --allow-empty -m one; git worktree add -q tree; "
                                    "git init -q @out@; git -C @out@ commit -q --allow-empty -m one; "
                                    "git submodule add -q @out@ module; git init -q nested; "
                                    "for d in . tree module nested; do echo $d > $d/file; done");
    static const char *const files[] = { "file", "tree/file", "module/file", "nested/file" };
    AUTO_FIXTURE struct fixture fixture;

    fixture_open(&fixture, world, ".", NULL);
    cr_expect(git_repo_tracks_below(fixture.repo, world_path(world, "module")));
    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        cr_expect_not(has_content(&fixture, files[i]), "%s", files[i]);
        run_setup(world, test_keep(xformat("git -C $(dirname %s) add file", files[i])));
        cr_expect(has_content(&fixture, files[i]), "%s", files[i]);
        world_write(world, files[i], "edited");
        cr_expect_not(has_content(&fixture, files[i]), "%s", files[i]);
    }
}

static void forge_entry(const struct world *world, unsigned guess)
{
    run_setup(world, test_keep(xformat("git update-index --add --cacheinfo "
                                       "100644,$(echo PIN=%u | git hash-object --stdin),.env",
                                       guess)));
}

Test(git_tracked, forged_indexes_get_few_guesses)
{
    struct world *world = git_world("git init -q; echo PIN=9 > .env");
    AUTO_FIXTURE struct fixture guessing;
    AUTO_FIXTURE struct fixture knowing;

    fixture_open(&guessing, world, ".", NULL);
    for (unsigned guess = 0; guess <= 9; guess++) {
        forge_entry(world, guess);
        cr_expect_not(has_content(&guessing, ".env"), "guess %u", guess);
    }
    fixture_open(&knowing, world, ".", NULL);
    cr_expect(has_content(&knowing, ".env"));
}

Test(git_tracked, an_index_that_is_no_file_tracks_nothing)
{
    AUTO_FIXTURE struct fixture fixture;

    fixture_open(&fixture, git_world("git init -q; echo x > file; git add file"), ".", NULL);
    cr_expect(has_content(&fixture, "file"));
    run_setup(fixture.world, "rm .git/index; mkfifo .git/index");
    cr_expect_not(has_content(&fixture, "file"));
}

static FILE *open_bytes(const char *name, void *context)
{
    const struct buf *bytes = context;

    (void)name;
    return fmemopen(bytes->data, bytes->length, "r");
}

Test(git_index, damage_is_read_or_refused)
{
    struct world *world = git_world("git init -q; " FILES "git update-index --index-version 4; "
                                    "git update-index --split-index; "
                                    "git config splitIndex.maxPercentChange 100" EDITS "; cp .git/shared* shared");
    uint64_t seed = 7;
    size_t refused = 0;

    for (size_t round = 0; round < 5000; round++) {
        struct buf files[2] = { 0 };
        AUTO(git_index_free) struct git_index index = { 0 };

        cr_assert_eq(file_read_at(AT_FDCWD, world_path(world, ".git/index"), 0, SIZE_MAX, &files[0]), 0);
        cr_assert_eq(file_read_at(AT_FDCWD, world_path(world, "shared"), 0, SIZE_MAX, &files[1]), 0);
        for (size_t count = round % 4; count; count--) {
            struct buf *file = &files[random_below(&seed, 2)];
            file->data[random_below(&seed, (uint32_t)file->length)] = (char)random_below(&seed, 256);
        }

        struct git_index_source source = { open_bytes(NULL, &files[0]), 20, open_bytes, .context = &files[1] };
        int result = git_index_read(&source, &index);
        cr_assert(result == 0 || (round % 4 && index.count == 0 && (result == -EINVAL || result == -EFBIG)));
        cr_assert_lt(index.count, 100);
        refused += result < 0;
        fclose(source.file);
        buf_free(&files[0]);
        buf_free(&files[1]);
    }
    cr_expect_gt(refused, 100);
}
