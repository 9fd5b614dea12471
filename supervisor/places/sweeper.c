#include "places/sweeper.h"

#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/fdpass.h"
#include "common/util.h"
#include "places/temp.h"
#include "session/link.h"

enum {
    MAKING_MS = 2000, /* After this, a name that was expected and has not come is someone else's. */
};

struct note {
    enum note_kind {
        NOTE_COMING,
        NOTE_MADE,
        NOTE_FORGET,
        NOTE_LEAVE,
    } kind;
    dev_t device;
    ino_t inode;
    int64_t sent_ms;
};

/* As it is sent, with the path cut off at its end. */
struct letter {
    struct note note;
    char path[PATH_MAX];
};

static int notes = -1;
static pid_t sweeper;

static bool is_the_runs(const struct note *note, const struct stat *st, int64_t orphaned_ms)
{
    if (st->st_dev == note->device && st->st_ino == note->inode)
        return true;
    return note->kind == NOTE_COMING && st->st_uid == geteuid() && orphaned_ms - note->sent_ms < MAKING_MS;
}

bool sweeper_take_note(struct map *paths, const char *bytes, size_t length)
{
    struct note note = { .kind = NOTE_LEAVE };

    if (length >= sizeof(note))
        memcpy(&note, bytes, sizeof(note));
    if (note.kind == NOTE_LEAVE) {
        map_free(paths);
        return false;
    }
    const char *path = bytes + sizeof(note);

    length -= sizeof(note);
    if (note.kind == NOTE_FORGET) {
        map_remove(paths, path, length);
        return true;
    }
    struct note *known = map_put(paths, path, length, sizeof(note));
    /* If what is coming fails to replace a file of the run's, that file must still go. */
    if (note.kind == NOTE_COMING) {
        note.device = known->device;
        note.inode = known->inode;
    }
    *known = note;
    return true;
}

void sweeper_remove_all(struct map *paths)
{
    int64_t orphaned_ms = monotonic_ms();
    struct stat st;

    for (struct map_cursor cursor = { 0 }; map_next(paths, &cursor);)
        if (lstat(cursor.key, &st) == 0 && is_the_runs(cursor.value, &st, orphaned_ms))
            temp_remove(cursor.key);
    map_free(paths);
}

/* Once the supervisor has gone no name can be made, so there is no need to wait for the command's end. */
static _Noreturn void sweep_when_orphaned(int socket)
{
    struct map paths = { 0 };
    struct letter letter;
    struct parcel parcel = { .parts = { { &letter, sizeof(letter) } } };
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    prctl(PR_SET_NAME, "pegg-sweeper");
    dup2(socket, STDIN_FILENO);
    close(STDOUT_FILENO);
    /* Whoever reads stderr to its end finds the files gone. */
    closefrom(STDERR_FILENO + 1);
    for (int got; (got = fdpass_receive_parcel(STDIN_FILENO, &parcel)) != 0;)
        if (got < 0 || !sweeper_take_note(&paths, (const char *)&letter, (size_t)got))
            _exit(EXIT_SUCCESS);
    sweeper_remove_all(&paths);
    _exit(EXIT_SUCCESS);
}

int sweeper_start(void)
{
    int ends[2];

    if (link_socket() >= 0)
        return 0;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;
    AUTO_CLOSE int ours = ends[0], theirs = ends[1];
    pid_t pid = or_errno(fork());
    if (pid == 0)
        sweep_when_orphaned(theirs);
    if (pid < 0)
        return pid;
    /* A kill of pegg-run's whole job is to miss it. */
    setpgid(pid, pid);
    sweeper = pid;
    notes = fd_take(&ours);
    return 0;
}

static void tell(enum note_kind kind, const char *path, const struct stat *st)
{
    struct letter letter;
    size_t length = strnlen(path, sizeof(letter.path));

    memset(&letter.note, 0, sizeof(letter.note));
    letter.note.kind = kind;
    letter.note.sent_ms = monotonic_ms();
    letter.note.device = st ? st->st_dev : 0;
    letter.note.inode = st ? st->st_ino : 0;
    memcpy(letter.path, path, length);
    if (notes >= 0)
        (void)fdpass_send(notes, &letter, sizeof(letter.note) + length, -1, 0);
    else
        link_tell_sweeper(&letter, sizeof(letter.note) + length);
}

void sweeper_expect(const char *path)
{
    tell(NOTE_COMING, path, NULL);
}

void sweeper_add(const char *path, const struct stat *st)
{
    tell(NOTE_MADE, path, st);
}

void sweeper_forget(const char *path)
{
    tell(NOTE_FORGET, path, NULL);
}

void sweeper_dismiss(void)
{
    tell(NOTE_LEAVE, "", NULL);
}

void sweeper_wait(void)
{
    if (sweeper)
        waitpid(sweeper, NULL, 0);
}
