#include "holder/join.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/file.h"
#include "holder/holder.h"
#include "holder/remains.h"
#include "holder/rights.h"
#include "places/temp.h"
#include "run/confine.h"
#include "session/contents.h"
#include "session/info.h"
#include "session/link.h"
#include "session/names.h"

enum {
    PATIENCE_MS = 30000, /* For another call that is starting the session, or for the last one to be cleared away. */
    PAUSE_US = 2000,
};

/* By way of a child that leaves at once, so that the holder is nobody's to wait for or to end. */
static int fork_holder(const struct holding *holding)
{
    pid_t child = or_errno(fork());
    int status = 0;

    if (child == 0) {
        pid_t holder = setsid() < 0 || confine_drop_capabilities() < 0 ? -1 : fork();

        if (holder == 0)
            holder_run(holding);
        _exit(holder < 0 ? errno : EXIT_SUCCESS);
    }
    if (child > 0)
        waitpid(child, &status, 0);
    return child < 0 ? child : -WEXITSTATUS(status);
}

/* `dir` is locked and empty. */
static int start_session(const struct config *config, int dir)
{
    AUTO_FREE char *temp = NULL;
    int result = session_names_start(dir);

    if (result == 0)
        result = session_contents_start(dir);
    if (result == 0)
        result = temp_make_outside(config->workspace, &temp);
    if (result < 0)
        return result;
    AUTO_CLOSE int info = session_info_write(dir, &(struct session_info){ config->workspace, temp });
    AUTO_CLOSE int listener = info < 0 ? info : session_listen(dir);

    result = listener < 0
                 ? listener
                 : fork_holder(&(struct holding){ config->pegg_home, config->session, temp, dir, info, listener });
    if (result < 0)
        temp_remove(temp);
    return result;
}

/* 0 also if another call is at it: the next try shows. */
static int start_if_free(const struct config *config)
{
    AUTO_FREE char *folder = session_folder(config->pegg_home, config->session);

    remains_clear_all(config->pegg_home);
    int result = folder_make_all(folder, S_IRWXU);
    AUTO_CLOSE int dir = result < 0 ? result : session_open_folder(config->pegg_home, config->session);

    if (dir < 0)
        return dir == -ENOENT && result == 0 ? 0 : dir;
    if (!remains_lock(dir)) {
        usleep(PAUSE_US);
        return 0;
    }
    result = start_session(config, dir);
    if (result < 0)
        remains_clear(config->pegg_home, config->session, dir);
    return result == -EEXIST ? 0 : result;
}

/* -ESRCH if there is no holder, or it is ending. */
static int enter(const struct config *config, const struct buf *rights)
{
    AUTO_SESSION_INFO struct session_info info = { 0 };
    AUTO_CLOSE int dir = session_find(config->pegg_home, config->session, &info);

    if (dir < 0)
        return -ESRCH;
    if (!str_eq(info.workspace, config->workspace))
        return -ESTALE;
    AUTO_CLOSE int socket = session_connect(dir);
    struct session_message join = { SESSION_JOIN, .number = getpid() };
    int result = socket < 0 ? socket : (int)session_ask(socket, join, rights->data, rights->length, NULL);

    if (result == -ENOENT || result == -ECONNREFUSED || result == -ECONNRESET || result == -EPIPE)
        return -ESRCH;
    if (result == 0)
        link_set(fd_take(&socket));
    return result;
}

static int explain(const struct config *config, int code, struct error *error)
{
    const char *name = config->session;

    if (code == -EPERM)
        return error_set(error, code, "the session %s is another user's, or in another container", name);
    if (code == -EAGAIN || code == -ESRCH)
        return error_set(error, code, "the session %s does not answer: end its pegg-session process", name);
    return error_set(error, code, "cannot start the session %s in %s/sessions: %s", name, config->pegg_home,
                     strerror(-code));
}

static int refuse_owner(const struct config *config, int code, struct error *error)
{
    return error_set(error, code, "--session-owner %d: %s", config->session_owner,
                     code == -ESRCH ? "there is no such process" : "it is not the id of a process");
}

int holder_join(const struct config *config, struct error *error)
{
    AUTO_BUF struct buf rights = { 0 };
    int result;

    if (config->session_owner && kill(config->session_owner, 0) < 0 && errno == ESRCH)
        return refuse_owner(config, -ESRCH, error);
    rights_describe(config, &rights);
    if (rights.length > SESSION_MESSAGE_LIMIT)
        return error_set(error, -E2BIG, "a call in a session can have %d KiB of grants, hosts and network rules",
                         SESSION_MESSAGE_LIMIT / 1024);
    for (int64_t end = monotonic_ms() + PATIENCE_MS; (result = enter(config, &rights)) == -ESRCH;)
        if (monotonic_ms() >= end || (result = start_if_free(config)) < 0)
            break;
    if (result < 0)
        return explain(config, result, error);
    if (config->session_owner)
        result = session_tell_of_process(link_socket(),
                                         (struct session_message){ SESSION_OWNER, .number = config->session_owner });
    return result < 0 ? refuse_owner(config, result, error) : 0;
}
