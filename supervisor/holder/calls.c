#include "holder/calls.h"

#include <poll.h>

#include "holder/rights.h"
#include "places/sweeper.h"
#include "proc/descriptors.h"
#include "proc/tree.h"

void clients_add(struct clients *clients, int socket)
{
    clients->items = xresize(clients->items, clients->count + 1, sizeof(struct client));
    clients->items[clients->count++] = (struct client){ .socket = socket, .keeper_pidfd = -1 };
}

/* In a child if there can be one, since a large tree would hold up the other calls. */
static void sweep(struct map *temp_files)
{
    pid_t child = temp_files->count ? fork() : -1;

    if (child == 0) {
        descriptors_close_all_but(NULL, 0);
        sweeper_remove_all(temp_files);
        _exit(EXIT_SUCCESS);
    }
    if (child < 0)
        sweeper_remove_all(temp_files);
    map_free(temp_files);
}

void clients_drop(struct clients *clients, struct client *client)
{
    sweep(&client->temp_files);
    fd_close(&client->socket);
    fd_close(&client->keeper_pidfd);
    buf_free(&client->rights);
    map_free(&client->sockets);
    *client = clients->items[--clients->count];
}

unsigned clients_count(const struct clients *clients, enum client_state state)
{
    unsigned count = 0;

    for (size_t i = 0; i < clients->count; i++)
        count += clients->items[i].state == state;
    return count;
}

struct search {
    const struct clients *clients;
    const struct client *found;
};

static bool is_keepers_child(const struct process *process, void *context)
{
    struct search *search = context;

    for (size_t i = 0; i < search->clients->count; i++)
        if (search->clients->items[i].keeper && search->clients->items[i].keeper == process->parent)
            search->found = &search->clients->items[i];
    return search->found;
}

enum peer_access calls_access_to(const struct clients *clients, const struct client *asker, pid_t pid)
{
    struct search search = { clients, NULL };

    /* A keeper that is alive afterwards has had its id all along. */
    if (clients->count < 2 || !tree_any_ancestor(pid, is_keepers_child, &search) || search.found == asker ||
        poll(&(struct pollfd){ search.found->keeper_pidfd, POLLIN, 0 }, 1, 0) != 0)
        return PEER_NOT;
    if (rights_are_read_only(&asker->rights))
        return PEER_LIST;
    return rights_cover(&asker->rights, &search.found->rights) ? PEER_SIGNAL : PEER_END;
}

uint64_t calls_find_socket(const struct clients *clients, const struct client *asker, const struct buf *key)
{
    for (const struct client *other = clients->items; other < clients->items + clients->count; other++) {
        const uint64_t *value = other == asker ? NULL : map_get(&other->sockets, key->data, key->length);

        if (value && !rights_are_read_only(&asker->rights) && !rights_are_read_only(&other->rights) &&
            rights_cover(&asker->rights, &other->rights))
            return *value;
    }
    return 0;
}
