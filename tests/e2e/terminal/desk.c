#include "tests/e2e/terminal/desk.h"

#include <fcntl.h>
#include <pty.h>
#include <sys/stat.h>

struct world *desk_world(void)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/a", "alpha-text\n");
    world_write(world, "@out@/b", "beta-text\n");
    world_folder(world, "@ws@/.pegg");
    world_symlink(world, "@root@/bin/pegg-run", world->pegg_run);
    cr_assert_eq(mkfifo(world_path(world, "go"), 0666), 0);
    return world;
}

static void sit_down(void *context)
{
    const struct desk *desk = context;

    if (ioctl(desk->slave, TIOCSCTTY, 0) < 0)
        abort();
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        dup2(desk->slave, fd);
}

struct desk *desk_open(void)
{
    struct desk *desk = (struct desk *)test_keep(xcalloc(1, sizeof(*desk)));

    desk->world = desk_world();
    cr_assert_eq(openpty(&desk->master, &desk->slave, NULL, NULL, &(struct winsize){ .ws_row = 24, .ws_col = 80 }), 0);
    cr_assert_eq(tcgetattr(desk->slave, &desk->found), 0);
    desk->shell =
        START(desk->world, .native = true, .argv = ARGS("dash", "-i"), .prepare = sit_down, .context = desk,
              .env = ARGS("PS1=<$?>" DESK_READY, "TERM=xterm", "PATH=@root@/bin:/usr/local/bin:/usr/bin:/bin"));
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++)
        cr_assert_geq(dup3(desk->master, desk->shell->streams[fd].fd, O_CLOEXEC), 0);
    cr_assert_eq(fcntl(desk->master, F_SETFL, O_NONBLOCK), 0);
    desk_finish(desk, 0);
    return desk;
}

void desk_type(struct desk *desk, const char *keys)
{
    run_send(desk->shell, keys);
}

const char *desk_await(struct desk *desk, const char *text)
{
    return run_await(desk->shell, text);
}

void desk_enter(struct desk *desk, const char *line)
{
    desk_type(desk, line);
    desk_type(desk, "\r");
    desk_await(desk, test_keep(xformat("%s\r\n", line)));
}

bool desk_is_as_found(const struct desk *desk)
{
    struct termios now;

    cr_assert_eq(tcgetattr(desk->slave, &now), 0);
    return now.c_iflag == desk->found.c_iflag && now.c_oflag == desk->found.c_oflag &&
           now.c_lflag == desk->found.c_lflag && memcmp(now.c_cc, desk->found.c_cc, VEOL2 + 1) == 0;
}

const char *desk_finish(struct desk *desk, int status)
{
    const char *text = desk_await(desk, DESK_READY);
    AUTO_FREE char *prompt = xformat("<%d>" DESK_READY, status);

    cr_expect(str_ends(text, prompt), "expected status %d:\n%s", status, desk->shell->out);
    cr_expect(desk_is_as_found(desk), "the terminal's settings were left changed:\n%s", desk->shell->out);
    return text;
}

const char *desk_answer(struct desk *desk, const char *keys)
{
    const char *text = desk_await(desk, DESK_CHOICES);

    desk_await(desk, "Esc: dismiss");
    desk_type(desk, keys);
    return text;
}

void desk_release(struct desk *desk)
{
    run_setup(desk->world, "echo >go");
}
