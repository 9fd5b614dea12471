/*
 * Fills the current folder with source-like files, the same ones each time. Sizes are log-normal; folders are of uneven
 * size and depth, and some have an ignore file with a file that it matches.
 *
 *     bench-tree FILES MEDIAN-BYTES
 */
#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>

#include "common/file.h"

enum {
    MEAN_FILES_PER_FOLDER = 11,
    FOLDERS_PER_IGNORE_FILE = 25,
    LINES_PER_NOTE = 2000,
    MAX_DEPTH = 8,
    MAX_SIZE = 1 << 20,
};

static const char *const words[] = {
    "account", "buffer", "client", "config", "context", "decode",  "device", "driver",  "engine", "entry",
    "event",   "filter", "format", "frame",  "handler", "header",  "index",  "layout",  "loader", "message",
    "model",   "option", "packet", "parser", "queue",   "request", "router", "session", "socket", "storage",
    "stream",  "table",  "thread", "timer",  "token",   "update",  "value",  "view",    "widget", "worker",
};
static const char *const tops[] = { "src", "lib", "packages", "services", "tests", "tools" };
static const char *const suffixes[] = { "c", "c", "c", "h", "h", "ts", "ts", "js", "py", "py", "go", "md", "json" };
static const char *const ignore_files[] = {
    "*.log\n/generated/\n*.tmp\n",
    "# Local output\n/out\ncoverage/\n*.log\n!keep.log\n",
    "*.log\n*.pb.go\n*_generated.*\n**/fixtures/*.bin\n.cache/\n",
};

static unsigned short seed[3] = { 1, 2, 3 };

static size_t below(size_t limit)
{
    return (size_t)nrand48(seed) % limit;
}

#define PICK(table) (table)[below(ARRAY_LEN(table))]

static size_t log_normal(double median)
{
    double radius = sqrt(-2 * log(1 - erand48(seed)));

    return (size_t)fmin(median * exp(radius * cos(2 * M_PI * erand48(seed))), MAX_SIZE);
}

static void add_line(struct buf *text)
{
    const char *a = PICK(words), *b = PICK(words), *c = PICK(words);

    if (below(LINES_PER_NOTE) == 0)
        buf_format(text, "    // FIXME: check the %s before the %s\n", a, b);
    else if (below(8) == 0)
        buf_format(text, "}\n\nstatic int %s_%s(struct %s *self)\n{\n", a, b, c);
    else if (below(3) == 0)
        buf_format(text, "    if (!%s->%s)\n        return %s_error(self);\n", a, b, c);
    else
        buf_format(text, "    %s = %s_get(self->%s, %zu);\n", a, b, c, below(100));
}

static void write_file(const char *folder, const char *name, const char *text)
{
    AUTO_FREE char *path = xformat("%s/%s", folder, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    if (fd < 0 || fd_write_all(fd, text, strlen(text)) < 0)
        err(1, "%s", path);
}

static void write_source(const char *folder, size_t number, double median)
{
    const char *word = PICK(words);
    AUTO_FREE char *name = xformat("%s_%zu.%s", word, number, PICK(suffixes));
    AUTO_BUF struct buf text = { 0 };

    for (size_t size = log_normal(median); text.length < size;)
        add_line(&text);
    write_file(folder, name, buf_str(&text));
}

struct folder {
    char *path;
    int depth;
};

/* The first folders are the top ones; each later one goes in any before it that is not too deep. */
static struct folder next_folder(const struct folder *folders, size_t count)
{
    if (count < ARRAY_LEN(tops))
        return (struct folder){ xstrdup(tops[count]), 1 };

    const struct folder *parent;
    do
        parent = &folders[below(count)];
    while (parent->depth == MAX_DEPTH);
    return (struct folder){ xformat("%s/%s%zu", parent->path, PICK(words), count), parent->depth + 1 };
}

int main(int argc, char *argv[])
{
    size_t total = argc == 3 ? strtoul(argv[1], NULL, 10) : 0, count = 0;

    if (!total)
        errx(2, "usage: bench-tree FILES MEDIAN-BYTES");
    double median = strtod(argv[2], NULL);
    AUTO_FREE struct folder *folders = xcalloc(total, sizeof(*folders));

    for (size_t made = 0; made < total; count++) {
        folders[count] = next_folder(folders, count);

        const char *path = folders[count].path;
        if (mkdir(path, 0755) < 0)
            err(1, "%s", path);
        if (count % FOLDERS_PER_IGNORE_FILE == 0) {
            write_file(path, ".gitignore", PICK(ignore_files));
            write_file(path, "debug.log", "started\n");
        }
        for (size_t left = 1 + (size_t)(-log(1 - erand48(seed)) * MEAN_FILES_PER_FOLDER); left && made < total; left--)
            write_source(path, made++, median);
    }
    while (count)
        free(folders[--count].path);
    return 0;
}
