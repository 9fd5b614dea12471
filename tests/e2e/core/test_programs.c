/* Everyday programs run with no flags, no stray denial line and a small supervisor. */
#include <stdio.h>

#include "tests/support/run.h"

enum {
    RESIDENT_LIMIT_KB = 10 * 1024
};

static const struct {
    const char *line, *out;
} programs[] = {
    { "ls -A", ".git\n.gitignore\nREADME.md\nsrc\n" },
    { "ls -lR | grep -c main", "1\n" },
    { "cat README.md", "a needle\n" },
    { "rg --sort path --hidden --no-ignore -g '!.git' -l needle .", "./README.md\n./src/main.c\n" },
    { "grep -rl needle . | sort", "./README.md\n./src/main.c\n" },
    { "find . -name .git -prune -o -type f -print | sort", "./.gitignore\n./README.md\n./src/main.c\n" },
    { "python3 -c 'import json, os, tempfile; tempfile.TemporaryFile(); print(json.dumps(sorted(os.listdir())))'",
      "[\".git\", \".gitignore\", \"README.md\", \"src\"]\n" },
    { "python3 -c 'import multiprocessing as m; p = m.Pool(2); print(p.map(abs, [-1, -2])); p.close(); p.join()'",
      "[1, 2]\n" },
    { "node -p 'fs.readdirSync(\".\") + child_process.execSync(\"cat README.md\")'",
      ".git,.gitignore,README.md,srca needle\n\n" },
    { "git status --short --branch", "## main\n" },
    { "git log --format=%s", "First\n" },
    { "busybox sh -c 'ls -A; cat src/*'", ".git\n.gitignore\nREADME.md\nsrc\nneedle\n" },
    { "bash -c 'cat <(echo a) - <<<b; f=$(mktemp) && rm $f'", "a\nb\n" },
};

static void make_repository(const struct world *world)
{
    world_write(world, "@home@/.gitconfig", "[user]\nname = A\nemail = a@example.invalid\n");
    world_write(world, ".gitignore", "private/\n.env\n");
    world_write(world, ".env", "a secret needle\n");
    world_write(world, "private/notes", "a private needle\n");
    world_write(world, "README.md", "a needle\n");
    world_write(world, "src/main.c", "needle\n");
    run_setup(world, "git init -q -b main && git add . && git commit -qm First");
}

Test(programs, run_with_no_flags)
{
    FOR_EACH_WORLD(world) {
        make_repository(world);
        for (size_t i = 0; i < ARRAY_LEN(programs); i++) {
            struct run *run = RUN(world, .shell = programs[i].line);

            expect_clean(run, programs[i].out);
            expect_err(run, "");
        }
    }
}

Test(programs, leave_the_workspace_identical_as_the_explorer)
{
    const char *const *explorer = ARGS("--agent", "explorer");

    FOR_EACH_WORLD(world) {
        make_repository(world);
        /* A stale index, which git status would refresh. */
        run_setup(world, "touch -d yesterday README.md");

        const char *before = world_tree(world, ".", TREE_EXACT);
        for (size_t i = 0; i < ARRAY_LEN(programs); i++)
            expect_clean(RUN(world, .options = explorer, .shell = programs[i].line), programs[i].out);
        expect_denial(RUN(world, .options = explorer,
                          .shell = "git diff --output=x; git commit --allow-empty -m Second; sed -i s/a/b/ README.md; "
                                   "touch src; chmod 700 src; mv src lib; rm README.md"),
                      "explorer");
        expect_tree(world, ".", TREE_EXACT, before);
    }
}

static long peak_resident_kb(const struct run *run, const char *pid)
{
    const char *status = world_read(run->world, test_keep(xformat("/proc/%s/status", pid)));
    const char *peak = status ? strstr(status, "VmHWM:") : NULL;

    cr_assert_not_null(peak, "no peak for process %s\n%s", pid, run_describe(run));
    return strtol(peak + strlen("VmHWM:"), NULL, 10);
}

Test(programs, keep_the_supervisor_under_ten_megabytes)
{
    if (product_is_sanitized())
        cr_skip_test("a sanitizer's own memory is larger");
    FOR_EACH_WORLD(world) {
        AUTO_BUF struct buf line = { 0 };

        make_repository(world);
        for (size_t i = 0; i < ARRAY_LEN(programs); i++)
            buf_format(&line, "%s >/dev/null && ", programs[i].line);
        buf_add_str(&line, "echo $PPID && read x");

        /* The supervisor is either the process that was started or the command's parent. */
        struct run *run = START(world, .shell = line.data);
        const char *parent = run_await(run, "\n");
        const char *pids[] = { test_keep(xformat("%d", run->pid)), test_keep(xstrndup(parent, strlen(parent) - 1)) };
        for (size_t i = 0; i < ARRAY_LEN(pids); i++) {
            long peak = peak_resident_kb(run, pids[i]);

            expect_that(run, peak < RESIDENT_LIMIT_KB, "under %d kB, not %ld", RESIDENT_LIMIT_KB, peak);
        }
        run_wait(run);
    }
}

Test(programs, shells_are_not_interrupted_by_their_own_children)
{
    static const char *const shells[] = { "sh", "busybox sh" };

    FOR_EACH_WORLD(world) {
        world_write(world, "one.txt", "");
        world_write(world, "loop",
                    "i=$1; while [ $i -gt 0 ]; do\n"
                    "  true | true & : >out || echo redirection\n"
                    "  set -- *.txt; [ $1 = one.txt ] || echo glob\n"
                    "  i=$((i - 1))\n"
                    "done; wait\n");
        for (size_t i = 0; i < ARRAY_LEN(shells); i++)
            expect_clean(RUN(world, .shell = test_keep(xformat("%s loop %d", shells[i], test_size(300, 2000)))), "");
    }
}

Test(programs, a_program_can_run_as_soon_as_it_is_written)
{
    FOR_EACH_WORLD(world)
        expect_clean(
            RUN(world, .shell = test_keep(xformat("for i in $(seq %d); do cp /bin/true new && ./new || exit; done",
                                                  test_size(50, 200)))),
            "");
}
