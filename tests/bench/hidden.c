/* Prints the time that the facts about a file at depth 4 take, under three ignore files, and that of recording a file.
 */
#include <fcntl.h>
#include <stdio.h>

#include "changes/record.h"
#include "common/file.h"
#include "common/path.h"
#include "facts/workspace.h"
#include "places/places.h"
#include "places/temp.h"
#include "state/store.h"

#define FOLDER "src/app/core/io"

static const struct caller nobody;

static void require(bool ok, const char *what)
{
    if (!ok) {
        fprintf(stderr, "bench-hidden: cannot %s\n", what);
        exit(1);
    }
}

static void write_ignore_file(const char *path, int groups)
{
    AUTO_BUF struct buf text = { 0 };

    for (int i = 0; i < groups; i++)
        buf_format(&text, "*.ext%d\nfolder%c/\n/top%d/*.log\ncache-%d*\n", i, 'a' + i, i, i);
    require(file_replace_at(AT_FDCWD, path, 0644, text.data, text.length, false) == 0, "write an ignore file");
}

static void report(const char *name, int64_t start, int count)
{
    printf("%-34s %6.2f us\n", name, (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start) / 1000 / count);
}

static void time_facts(struct workspace *workspace, const struct target *target, const char *name, int count)
{
    int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct path_facts facts;

    for (int i = 0; i < count; i++)
        require(workspace_facts(workspace, &(struct file_call){ &nobody, FILE_READ, .target = target }, &facts) == 0,
                "get the facts");
    report(name, start, count);
}

/* With no workspace, only the file is made. */
static void time_creation(struct workspace *workspace, const char *root, const char *name, int count)
{
    AUTO_CLOSE int folder = open(FOLDER, O_PATH | O_CLOEXEC);
    struct target target = { .fd = -1, .parent = folder, .st.st_mode = S_IFREG };
    int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct path_facts facts;
    struct change change = { FILE_CREATE, &target, .facts = &facts };

    for (int i = 0; i < count; i++) {
        snprintf(target.path, sizeof(target.path), "%s/" FOLDER "/%c%d.c", root, workspace ? 'a' : 'b', i);
        if (workspace)
            require(workspace_facts(workspace, &(struct file_call){ &nobody, FILE_CREATE, .target = &target },
                                    &facts) == 0 &&
                        workspace_will_change(workspace, &change) == 0,
                    "prepare a change");
        require(mknodat(folder, path_base(target.path), S_IFREG | 0644, 0) == 0, "create a file");
        if (workspace)
            workspace_did_change(workspace, &nobody, &change);
    }
    report(name, start, count);
}

int main(void)
{
    char home[] = "/tmp/pegg-bench-XXXXXX";
    struct config config = { .home = mkdtemp(home) };
    struct target target = { .parent = -1 };
    struct workspace *workspace = NULL;
    struct places *places = NULL;
    struct error error;

    require(config.home, "make a temp folder");
    config.pegg_home = path_join(home, ".pegg");
    config.cwd = config.workspace = path_join(home, "project");
    require(mkdir(config.workspace, 0755) == 0 && chdir(config.workspace) == 0 && folder_make_all(FOLDER, 0755) == 0,
            "make the workspace");
    write_ignore_file(".gitignore", 10);
    write_ignore_file("src/.gitignore", 2);
    write_ignore_file("src/app/core/.gitignore", 2);
    snprintf(target.path, sizeof(target.path), "%s/" FOLDER "/reader.c", config.workspace);
    target.fd = open(target.path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    require(fstat(target.fd, &target.st) == 0 && places_open(&config, false, &places, &error) == 0,
            "open the workspace");
    workspace = workspace_open(&config, places);
    /* An ignore file this new is read again at each access. */
    usleep(100 * 1000);

    time_facts(workspace, &target, "first read", 1);
    time_facts(workspace, &target, "read, in a short run", 400);
    time_facts(workspace, &target, "read, in a long run", 200000);
    time_creation(NULL, config.workspace, "create, natively", 10000);
    time_creation(workspace, config.workspace, "create, with facts and a record", 10000);
    temp_remove(home);
    return 0;
}
