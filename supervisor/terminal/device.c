#include "terminal/device.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "common/file.h"

enum {
    LINE_SIZE = 4096, /* The kernel's limit for a line, and for all waiting input. */
};

static int open_anew(int fd, bool controlling)
{
    const int flags = O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC;
    int opened = fd_reopen(fd, flags);

    /* After `su` the device belongs to someone else. */
    if (opened < 0 && controlling)
        opened = open("/dev/tty", flags);
    return opened >= 0 ? opened : or_errno(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

int device_open(struct device **ret)
{
    struct device device = { 0 };
    unsigned numbers[ARRAY_LEN(device.standard)] = { 0 };
    int chosen = -1;

    *ret = NULL;
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (!isatty(fd) || ioctl(fd, TIOCGDEV, &numbers[fd]) < 0 || device.controlling)
            continue;
        chosen = fd;
        device.controlling = tcgetpgrp(fd) >= 0;
    }
    if (chosen < 0)
        return 0;

    /* A second terminal, such as a serial line, is a redirection like any other and stays as it is. */
    device.number = numbers[chosen];
    for (size_t fd = 0; fd < ARRAY_LEN(numbers); fd++)
        device.standard[fd] = numbers[fd] == device.number;

    AUTO_CLOSE int fd = open_anew(chosen, device.controlling);
    if (fd < 0)
        return fd;
    struct device *shared = mmap(NULL, sizeof(device), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return -errno;
    device.fd = fd_take(&fd);
    *shared = device;
    *ret = shared;
    return 0;
}

bool device_in_foreground(const struct device *device)
{
    return !device->controlling || tcgetpgrp(device->fd) == getpgrp();
}

/* Runs that share a terminal (make -j) take turns, or one would save another's raw settings as the user's. */
static struct flock turn(const struct device *device, short type)
{
    /* /dev/tty is one file for every terminal, so each has a byte of its own. */
    return (struct flock){ .l_type = type, .l_start = device->number, .l_len = 1 };
}

bool device_usual_settings(const struct device *device, struct termios *ret)
{
    struct flock lock = turn(device, F_WRLCK);

    if (!device_in_foreground(device) || tcgetattr(device->fd, ret) < 0)
        return false;
    return fcntl(device->fd, F_OFD_GETLK, &lock) < 0 || lock.l_type == F_UNLCK;
}

/* Leaving canonical mode would turn a waiting end-of-file into a NUL. */
static void read_lines(const struct device *device, struct buf *typed)
{
    for (size_t start = typed->length; typed->length - start < LINE_SIZE && tty_has_input(device->fd);) {
        ssize_t got = read(device->fd, buf_reserve(typed, LINE_SIZE), LINE_SIZE);

        if (got < 0)
            return;
        buf_set_length(typed, typed->length + (size_t)got);
        if (got == 0 || typed->data[typed->length - 1] != '\n')
            buf_add_char(typed, (char)device->found.c_cc[VEOF]);
    }
}

int device_take(struct device *device, struct buf *typed)
{
    struct flock lock = turn(device, F_WRLCK);

    if (fcntl(device->fd, F_OFD_SETLK, &lock) < 0 && errno == EAGAIN)
        return -EBUSY;
    if (tcgetattr(device->fd, &device->found) < 0)
        return -errno;
    if (device->found.c_lflag & ICANON)
        read_lines(device, typed);

    device->ours = device->found;
    cfmakeraw(&device->ours);
    device->ours.c_oflag = device->found.c_oflag;
    device->ours.c_cflag = device->found.c_cflag;
    device->taken = true;
    return or_errno(tcsetattr(device->fd, TCSANOW, &device->ours));
}

bool device_is_ours(const struct device *device)
{
    struct termios now;

    return device->taken && tcgetattr(device->fd, &now) == 0 && now.c_lflag == device->ours.c_lflag &&
           now.c_iflag == device->ours.c_iflag;
}

void device_release(struct device *device)
{
    struct flock lock = turn(device, F_UNLCK);

    if (device_is_ours(device))
        tcsetattr(device->fd, TCSANOW, &device->found);
    device->taken = false;
    fcntl(device->fd, F_OFD_SETLK, &lock);
}

void device_process_output(struct device *device, bool on)
{
    tcflag_t flags = on ? device->found.c_oflag : device->found.c_oflag & ~(tcflag_t)OPOST;

    if (!device->taken || device->ours.c_oflag == flags)
        return;
    device->ours.c_oflag = flags;
    tcsetattr(device->fd, TCSANOW, &device->ours);
}

bool device_adds_returns(const struct device *device)
{
    struct termios now;

    return tcgetattr(device->fd, &now) == 0 && (now.c_oflag & OPOST) && (now.c_oflag & ONLCR);
}

bool tty_has_input(int fd)
{
    struct pollfd entry = { .fd = fd, .events = POLLIN };

    return poll(&entry, 1, 0) > 0 && entry.revents == POLLIN;
}

bool tty_has_reader(int nonblocking_fd)
{
    char nothing;

    /* A sleeping reader holds the line discipline's read lock, which even a read of no bytes must get. */
    return (fcntl(nonblocking_fd, F_GETFL) & O_NONBLOCK) && read(nonblocking_fd, &nothing, 0) < 0 && errno == EAGAIN;
}
