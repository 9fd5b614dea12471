/* System V IPC: a run reaches only the objects that it made. */
#include <pthread.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include "common/map.h"
#include "ops/operations.h"

enum {
    IPC_VERSION_BIT = 0x100,
};

struct object {
    enum form form;
    int id;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map made;

static int get(const struct request *request, int flags)
{
    key_t key = (key_t)request->data[0];

    if (request->form == FORM_SHARED_MEMORY)
        return or_errno(shmget(key, request->data[1], flags));
    return or_errno(request->form == FORM_SEMAPHORES ? semget(key, (int)request->data[1], flags) : msgget(key, flags));
}

static bool is_ours(enum form form, int id)
{
    struct object object = { form, id };

    return map_get(&made, &object, sizeof(object)) != NULL;
}

int op_ipc_get(struct request *request)
{
    LOCK_SCOPE(&lock);
    bool may_create = (key_t)request->data[0] == IPC_PRIVATE || (request->flags & IPC_CREAT);
    int id = may_create ? get(request, request->flags | IPC_EXCL) : -EEXIST;

    if (id >= 0)
        map_put(&made, &(struct object){ request->form, id }, sizeof(struct object), 0);
    if (id != -EEXIST || (may_create && (request->flags & IPC_EXCL)))
        return id;
    id = get(request, request->flags & ~IPC_CREAT);
    return id < 0 || is_ours(request->form, id) ? id : -EACCES;
}

/* These take a place in the kernel's table, not an id. */
static bool is_by_index(enum form form, int command)
{
    if (form == FORM_SHARED_MEMORY)
        return command == SHM_STAT || command == SHM_STAT_ANY;
    if (form == FORM_SEMAPHORES)
        return command == SEM_STAT || command == SEM_STAT_ANY;
    return command == MSG_STAT || command == MSG_STAT_ANY;
}

int op_ipc_use(struct request *request)
{
    struct object object = { request->form, (int)request->data[0] };
    int command = request->flags & ~IPC_VERSION_BIT;

    pthread_mutex_lock(&lock);
    bool allowed = is_ours(object.form, object.id);
    /* Ids come round again, and the next object to have this one may be anybody's. */
    if (request->op == OP_IPC_CONTROL && command == IPC_RMID)
        map_remove(&made, &object, sizeof(object));
    pthread_mutex_unlock(&lock);
    return allowed && !is_by_index(request->form, command) ? OUTCOME_PROCEED : -EINVAL;
}
