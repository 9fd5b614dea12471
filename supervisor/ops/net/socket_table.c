#include "ops/net/network.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>

#include "common/util.h"

static struct listed_socket listed_from(const struct inet_diag_msg *entry)
{
    const struct inet_diag_sockid *id = &entry->id;
    struct listed_socket listed = {
        .bound = { ip_from_v4(id->idiag_src), ntohs(id->idiag_sport) },
        .cookie = (uint64_t)id->idiag_cookie[1] << 32 | id->idiag_cookie[0],
        .inode = entry->idiag_inode,
        .state = entry->idiag_state,
    };

    if (entry->idiag_family == AF_INET6)
        memcpy(&listed.bound.ip, id->idiag_src, sizeof(listed.bound.ip));
    return listed;
}

int socket_table_walk(uint8_t family, uint8_t protocol, uint32_t states, uint16_t port,
                      void (*visit)(const struct listed_socket *socket, void *context), void *context)
{
    AUTO_CLOSE int diag = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } query = {
        { .nlmsg_len = sizeof(query), .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
        { .sdiag_family = family, .sdiag_protocol = protocol, .idiag_states = states, .id.idiag_sport = htons(port) },
    };
    _Alignas(struct nlmsghdr) char reply[16384];

    if (diag < 0 || send(diag, &query, sizeof(query), 0) < 0)
        return -errno;
    for (ssize_t length; (length = recv(diag, reply, sizeof(reply), 0)) > 0;)
        for (const struct nlmsghdr *part = (void *)reply; NLMSG_OK(part, length); part = NLMSG_NEXT(part, length)) {
            if (part->nlmsg_type == NLMSG_DONE)
                return *(const int *)NLMSG_DATA(part);
            if (part->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return -EIO;
            struct listed_socket listed = listed_from(NLMSG_DATA(part));
            visit(&listed, context);
        }
    return -EIO;
}
