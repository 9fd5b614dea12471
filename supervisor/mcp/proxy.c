/* Each direction has a thread that blocks, so a slow reader holds up only what is sent to it, and nothing queues. */
#include "mcp/proxy.h"

#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <time.h>

#include "common/file.h"
#include "common/patience.h"
#include "common/text.h"
#include "decide/denials.h"
#include "mcp/form.h"
#include "mcp/router.h"
#include "proc/thread.h"
#include "undo/journal.h"

enum {
    READ_SIZE = 64 * 1024,
    GRACE_MS = 2000,    /* For a server to end by itself. */
    SILENCE_MS = 10000, /* For a server that owes responses to a client that still reads. */
    CHECK_MS = 100,
};

struct end {
    int in, out;
    pthread_mutex_t writing;
    int closed; /* An eventfd: `in` has been read to its end. */
};

/* It lasts as long as the process, since threads that nobody joins use it. */
struct proxy {
    struct decider *decider;
    struct router router;
    struct end ends[SIDE_COUNT];
    _Atomic int64_t heard_at;
    void (*stop)(void *context);
    void *context;
    char *why_ended;
    sem_t finished;
};

/* The client chose whether its descriptors block. */
static bool may_read_again(int fd)
{
    return errno == EINTR || (errno == EAGAIN && poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1) != 0);
}

static void send_lines(void *context, enum side to, const char *text, size_t length)
{
    struct end *end = &((struct proxy *)context)->ends[to];

    pthread_mutex_lock(&end->writing);
    /* A side that has gone is noticed by watch(). */
    fd_write_waiting(end->out, text, length);
    pthread_mutex_unlock(&end->writing);
}

static char *full_name(const struct proxy *proxy, const char *name)
{
    return xformat("mcp__%s__%s", proxy->decider->config->policy.mcp_server, name);
}

static enum decision decide(void *context, const char *name, const char *arguments, enum patience patience,
                            uint64_t ticket, struct buf *denial)
{
    struct proxy *proxy = context;
    AUTO_FREE char *tool = full_name(proxy, name);
    const struct action action = { .kind = ACTION_MCP_TOOL, .tool = tool, .detail = arguments };
    AUTO_BUF struct buf line = { 0 };
    const struct asker asker = { .patience = patience, .denial = &line, .held_call = ticket };
    enum decision decision = decide_call(proxy->decider, &asker, &action).decision;

    if (decision == DECISION_ALLOW && patience != ASK_NEVER)
        journal_next_step(proxy->decider->journal, name);
    if (decision == DECISION_DENY) {
        buf_add_str(denial, "pegg-run: ");
        text_add_escaped(denial, line.data, line.length);
    }
    return decision;
}

static void note_finished(void *context, const char *name, bool failed, int64_t duration_ms)
{
    struct proxy *proxy = context;
    AUTO_FREE char *tool = full_name(proxy, name);

    journal_next_step(proxy->decider->journal, NULL);
    if (ledger_tool_finished(proxy->decider->ledger, tool, failed, duration_ms) < 0)
        eventfd_write(proxy->decider->stop_fd, 1);
}

/* As a new string, which is empty between calls. */
static char *name_open_calls(struct proxy *proxy)
{
    AUTO_STRLIST struct strlist tools = { 0 };
    AUTO_STRLIST struct strlist names = { 0 };

    router_list_calls(&proxy->router, &tools);
    for (size_t i = 0; i < tools.count; i++)
        strlist_take(&names, full_name(proxy, tools.items[i]));
    return strlist_join(&names, " or ");
}

static void note_denial(void *context, struct buf *line)
{
    struct proxy *proxy = context;
    AUTO_FREE char *calls = name_open_calls(proxy);

    if (!calls[0])
        return;
    call_denials_add(&proxy->router.denials, line->data);
    buf_format(line, " (during the call to %s)", calls);
}

static struct ruling ask_client(void *context, const struct question *question, const struct subject *subject)
{
    struct proxy *proxy = context;
    AUTO_FREE char *calls = name_open_calls(proxy);
    AUTO_BUF struct buf form = { 0 };
    struct reply reply = { .kind = REPLY_UNASKED };

    form_add(&form, proxy->decider->config, question, subject, calls);
    /* A call with no id has no ticket, and is no question of another call's. */
    if (question->held_call || question->action->kind != ACTION_MCP_TOOL)
        reply = questions_ask(&proxy->router.questions, question->held_call, form.data);
    return form_read(&reply, subject);
}

static void stop_asking(void *context)
{
    questions_close(&((struct proxy *)context)->router.questions);
}

static void pump(struct proxy *proxy, enum side from, void (*deliver)(void *context, const struct frame *frame))
{
    struct framer framer = { .limit = MCP_MESSAGE_LIMIT, .deliver = deliver, .context = &proxy->router };
    struct end *end = &proxy->ends[from];
    char bytes[READ_SIZE];

    for (ssize_t got; (got = read(end->in, bytes, sizeof(bytes))) > 0 || (got < 0 && may_read_again(end->in));) {
        framer_feed(&framer, bytes, got > 0 ? (size_t)got : 0);
        proxy->heard_at = monotonic_ms();
    }
    framer_finish(&framer);
    eventfd_write(end->closed, 1);
}

static void *pump_client(void *context)
{
    struct proxy *proxy = context;
    struct end *server = &proxy->ends[SIDE_SERVER];

    pump(proxy, SIDE_CLIENT, router_from_client);
    stop_asking(proxy);
    router_settle(&proxy->router);
    pthread_mutex_lock(&server->writing);
    fd_close(&server->out);
    pthread_mutex_unlock(&server->writing);
    return NULL;
}

static void *pump_server(void *context)
{
    pump(context, SIDE_SERVER, router_from_server);
    return NULL;
}

/* A pump that is stuck in a write would never see that its side has closed, so a third thread watches. */
static void *watch(void *context)
{
    struct proxy *proxy = context;
    struct pollfd signs[] = {
        /* After either of the first two, no response can reach the client. */
        { .fd = proxy->ends[SIDE_CLIENT].out },
        { .fd = proxy->ends[SIDE_SERVER].closed, .events = POLLIN },
        { .fd = proxy->ends[SIDE_CLIENT].in, .events = POLLRDHUP },
        { .fd = proxy->ends[SIDE_CLIENT].closed, .events = POLLIN },
    };

    TEMP_FAILURE_RETRY(poll(signs, ARRAY_LEN(signs), -1));
    int64_t began = monotonic_ms();
    for (;;) {
        poll(NULL, 0, CHECK_MS);
        bool broken = poll(signs, 2, 0) > 0;
        int64_t heard = proxy->heard_at;
        bool owing = !broken && pending_count(&proxy->router.pending);

        if (monotonic_ms() - (!broken && heard > began ? heard : began) >= (owing ? SILENCE_MS : GRACE_MS))
            break;
    }
    proxy->stop(proxy->context);
    return NULL;
}

int proxy_start(struct decider *decider, int to_server, int from_server, void (*stop)(void *context), void *context,
                struct proxy **ret)
{
    void *(*const bodies[])(void *context) = { pump_server, pump_client, watch };
    struct proxy *proxy = xcalloc(1, sizeof(*proxy));

    *proxy = (struct proxy){ .decider = decider, .stop = stop, .context = context };
    proxy->ends[SIDE_CLIENT] = (struct end){ .in = STDIN_FILENO, .out = STDOUT_FILENO };
    proxy->ends[SIDE_SERVER] = (struct end){ .in = from_server, .out = to_server };
    router_init(&proxy->router, (struct router_ports){ send_lines, decide, note_finished, proxy });
    gate_set_client(decider->gate, (struct gate_client){ ask_client, stop_asking, proxy });
    denials_listen(decider->denials, note_denial, proxy);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        pthread_mutex_init(&proxy->ends[side].writing, NULL);
        proxy->ends[side].closed = eventfd(0, EFD_CLOEXEC);
        if (proxy->ends[side].closed < 0)
            return -errno;
    }
    for (size_t i = 0; i < ARRAY_LEN(bodies); i++) {
        int result = thread_start(bodies[i], proxy);

        if (result < 0)
            return result;
    }
    *ret = proxy;
    return 0;
}

static void *send_last_replies(void *context)
{
    struct proxy *proxy = context;

    TEMP_FAILURE_RETRY(poll(&(struct pollfd){ .fd = proxy->ends[SIDE_SERVER].closed, .events = POLLIN }, 1, -1));
    router_fail_pending(&proxy->router, proxy->why_ended);
    sem_post(&proxy->finished);
    return NULL;
}

/* A client that reads nothing more must not keep us here, so another thread writes to it. */
void proxy_finish(struct proxy *proxy, const char *why)
{
    int64_t began = monotonic_ms();

    proxy->why_ended = xstrdup(why);
    sem_init(&proxy->finished, 0, 0);
    if (thread_start(send_last_replies, proxy) < 0)
        return;
    for (int64_t now = began; now - began < SILENCE_MS && !patience_is_over(began); now = monotonic_ms()) {
        int64_t end = now + PATIENCE_CHECK_MS;

        if (sem_clockwait(&proxy->finished, CLOCK_MONOTONIC, &(struct timespec){ end / 1000, end % 1000 * 1000000 }) ==
            0)
            return;
    }
}
