/* Extended attributes and ACLs, and journals from before they were kept. */
#include <fcntl.h>

#include "common/file.h"
#include "tests/e2e/undo/project.h"
#include "tests/support/canaries.h"
#include "undo/format.h"

#define PYTHON(code) "python3 -c 'import os, struct\n" code "'"
/* The owner and user 1234 may read and write, and the group may not, though the mode says so. */
#define ACL "struct.pack(\"<I\" + 5 * \"HHi\", 2, 1, 6, -1, 2, 6, 1234, 4, 0, -1, 16, 6, -1, 32, 0, -1)"
#define SET_ALL                                                 \
    PYTHON("for name in \"notes.md\", \"b\", \"src\":\n"        \
           "  os.setxattr(name, \"user.tag\", name.encode())\n" \
           "  os.setxattr(name, \"user.empty\", b\"\")\n"       \
           "os.setxattr(\"notes.md\", \"system.posix_acl_access\", " ACL ")\nos.chmod(\"b\", 0o444)")
#define SHOW_ALL                                                \
    PYTHON("for name in \"notes.md\", \"a\", \"b\", \"src\":\n" \
           "  print(name, oct(os.stat(name).st_mode), sorted((k, os.getxattr(name, k)) for k in os.listxattr(name)))")

TestSuite(attributes, .timeout = 120);

static void expect_taken_back(const char *line)
{
    struct world *world = project_new(VARIANT_PLAIN);

    run_setup(world, SET_ALL);
    const char *before = run_setup(world, SHOW_ALL);
    cr_assert(strstr(before, "posix_acl_access"));
    expect_status(RUN(world, .options = ARGS("--allow-delete", "."), .shell = line), 0);
    const char *after = RUN(world, .native = true, .shell = SHOW_ALL)->out;
    cr_assert_str_neq(after, before);

    expect_out_has(CHANGES(world, project_newest(world)), "notes.md");
    expect_status(UNDO(world), 0);
    cr_expect_str_eq(run_setup(world, SHOW_ALL), before);
    expect_status(UNDO(world, project_newest(world)), 0);
    cr_expect_str_eq(RUN(world, .native = true, .shell = SHOW_ALL)->out, after);
}

Test(attributes, they_come_back_with_a_removed_file_or_folder)
{
    expect_taken_back("rm -rf notes.md b src");
}

Test(attributes, they_come_back_with_a_file_that_nobody_may_read)
{
    const unsigned variants[] = { VARIANT_USER, VARIANT_USER | VARIANT_NO_SHIM };

    for (size_t i = 0; i < ARRAY_LEN(variants); i++) {
        struct world *world = project_new(variants[i]);

        run_setup(world, SET_ALL);
        const char *before = run_setup(world, SHOW_ALL);
        run_setup(world, "chmod 0 b");
        expect_file(RUN(world, .options = ARGS("--allow-delete", "b"), .shell = "busybox rm -f b"), "b", NULL);
        expect_status(RUN(world, .options = ARGS("undo")), 0);
        cr_expect_str_eq(run_setup(world, "stat -c %a b; chmod 444 b"), "0\n");
        cr_expect_str_eq(run_setup(world, SHOW_ALL), before);
    }
}

Test(attributes, they_come_back_with_a_replaced_file)
{
    expect_taken_back("echo x >new; mv new notes.md");
}

Test(attributes, a_change_to_them_alone_is_taken_back)
{
    expect_taken_back(PYTHON("os.removexattr(\"notes.md\", \"user.tag\")\nos.setxattr(\"a\", \"user.new\", b\"1\")\n"
                             "os.setxattr(\"src\", \"user.tag\", b\"other\")"));
}

/* With no attribute among its records, a step differs from one of format 1 only in its head. */
Test(attributes, a_journal_of_format_1_is_undone_and_leaves_them_alone)
{
    struct world *world = project_new(VARIANT_PLAIN);
    AUTO_BUF struct buf step = { 0 };
    struct step_head head;

    expect_status(RUN(world, .shell = "echo lost >a; chmod 700 src"), 0);
    const char *path = world_path(world, TEXT("@home@/.pegg/undo/v1/%s.1", project_newest(world)));
    cr_assert_eq(file_read_at(AT_FDCWD, path, 0, 1 << 20, &step), 0);
    memcpy(&head, step.data, sizeof(head));
    memcpy(head.magic, "pegg-run undo 1\n", sizeof(head.magic));
    head.checksum = step_head_checksum(&head, step.data + sizeof(head));
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    cr_assert_eq(fd_write_all(fd, &head, sizeof(head)), 0);
    run_setup(world, PYTHON("os.setxattr(\"src\", \"user.tag\", b\"mine\")"));

    struct run *run = UNDO(world);
    expect_file(run, "a", "a\nedit\n");
    expect_out_has(RUN(world, .native = true, .shell = SHOW_ALL), "src 0o40755 [('user.tag', b'mine')]");
}
