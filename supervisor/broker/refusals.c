#include "broker/refusals.h"

#include <linux/audit.h>

#include "broker/calls.h"
#include "common/map.h"
#include "common/notice.h"
#include "common/path.h"

#ifdef __x86_64__
#define OWN_ARCH AUDIT_ARCH_X86_64
#else
#define OWN_ARCH AUDIT_ARCH_AARCH64
#endif

enum {
    LINE_LIMIT = 500,
};

/* What the operations answer when they will not do a thing. The kernel's own such answers look the same. */
static const int refusing_errors[] = { EACCES, ENOSYS, EOPNOTSUPP, EPERM, EPROTONOSUPPORT, ESOCKTNOSUPPORT };

static bool holds(const struct condition *when, const struct seccomp_data *data)
{
    uint64_t value = when->arg ? data->args[when->arg - 1] : 0;

    return when->comparison == NOT_EQUAL ? value != when->value : (value & when->mask) == when->value;
}

/* No row of a variant overlaps a refusal that other variants have, so it need not be known which filter sent this. */
static const struct call *row_of(const struct seccomp_data *data)
{
    for (const struct call *call = call_table; data->arch == OWN_ARCH && call < call_table + call_count; call++)
        if (call->number == data->nr && holds(&call->when[0], data) && holds(&call->when[1], data))
            return call;
    return NULL;
}

int refusal_of(const struct seccomp_data *data)
{
    const struct call *call = row_of(data);

    if (call && call->handling == CALL_BROKERED)
        return 0;
    return call && call->error ? -call->error : -ENOSYS;
}

/* As bits, the arguments that the call's fate hangs on: an ioctl's command, a socket's family and type. */
static unsigned telling_arguments(const struct call *row)
{
    unsigned bits = row->op == OP_SOCKET || row->op == OP_SOCKETPAIR ? 1 << ARG(0) | 1 << ARG(1) | 1 << ARG(2) : 0;

    for (const struct call *call = call_table; !row->op && call < call_table + call_count; call++)
        for (size_t i = 0; call->number == row->number && i < ARRAY_LEN(call->when); i++)
            bits |= call->when[i].mask <= UINT32_MAX ? 1U << call->when[i].arg : 0;
    return bits;
}

static void describe_call(const struct request *request, const struct seccomp_data *data, struct buf *out)
{
    const struct call *row = row_of(data);

    if (!row) {
        buf_format(out, "%ssystem call %d", data->arch == OWN_ARCH ? "" : "32-bit ", data->nr);
        return;
    }
    unsigned bits = telling_arguments(row);

    buf_format(out, "%s(%.512s", row->title, request->path ?: "");
    for (unsigned i = 0; bits >> ARG(i); i++) {
        buf_add_str(out, i ? ", " : "");
        if (bits & 1U << ARG(i))
            buf_format(out, "%#x", (uint32_t)data->args[i]);
        else
            buf_add_char(out, '_');
    }
    buf_add_char(out, ')');
}

static void show_once(const char *line)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct map shown;

    LOCK_SCOPE(&lock);
    if (shown.count > LINE_LIMIT || map_get(&shown, line, strlen(line)))
        return;
    map_put(&shown, line, strlen(line), 1);
    notice("%s", shown.count > LINE_LIMIT ? "further refused calls are not shown" : line);
}

void refusal_show(const struct request *request, const struct seccomp_data *data, int result)
{
    bool is_refusal = refusal_of(data) < 0;
    AUTO_BUF struct buf line = { 0 };
    char program[PATH_MAX];

    for (size_t i = 0; i < ARRAY_LEN(refusing_errors); i++)
        is_refusal |= result == -refusing_errors[i];
    if (!is_refusal || request->denial.length)
        return;
    buf_add_str(&line, "refused ");
    describe_call(request, data, &line);
    buf_format(&line, " in %s: %s", caller_program(&request->caller, program) == 0 ? path_base(program) : "a process",
               strerrorname_np(-result));
    show_once(line.data);
}
