#include "ops/address.h"

#include <arpa/inet.h>

#include "common/util.h"

struct in6_addr ip_from_v4(const void *four_bytes)
{
    struct in6_addr ip = { .s6_addr = { [10] = 0xff, [11] = 0xff } };

    memcpy(&ip.s6_addr[12], four_bytes, 4);
    return ip;
}

bool ip_parse(const char *text, struct in6_addr *ret)
{
    struct in_addr v4;

    if (inet_pton(AF_INET, text, &v4) != 1)
        return inet_pton(AF_INET6, text, ret) == 1;
    *ret = ip_from_v4(&v4);
    return true;
}

bool ip_is_loopback(const struct in6_addr *ip)
{
    return IN6_IS_ADDR_V4MAPPED(ip) ? ip->s6_addr[12] == IN_LOOPBACKNET : IN6_IS_ADDR_LOOPBACK(ip);
}

bool ip_is_unspecified(const struct in6_addr *ip)
{
    return IN6_IS_ADDR_V4MAPPED(ip) ? ip->s6_addr32[3] == 0 : IN6_IS_ADDR_UNSPECIFIED(ip);
}

bool address_endpoint(const struct address *address, struct endpoint *ret)
{
    if (address->any.sa_family == AF_INET && address->length >= sizeof(address->v4))
        *ret = (struct endpoint){ ip_from_v4(&address->v4.sin_addr), ntohs(address->v4.sin_port) };
    else if (address->any.sa_family == AF_INET6 && address->length >= offsetof(struct sockaddr_in6, sin6_scope_id))
        *ret = (struct endpoint){ address->v6.sin6_addr, ntohs(address->v6.sin6_port) };
    else
        return false;
    return true;
}

struct address address_from(const struct endpoint *endpoint)
{
    in_port_t port = htons(endpoint->port);
    struct sockaddr_in v4 = { .sin_family = AF_INET, .sin_port = port, .sin_addr.s_addr = endpoint->ip.s6_addr32[3] };
    struct sockaddr_in6 v6 = { .sin6_family = AF_INET6, .sin6_port = port, .sin6_addr = endpoint->ip };

    if (IN6_IS_ADDR_V4MAPPED(&endpoint->ip))
        return (struct address){ .v4 = v4, .length = sizeof(v4) };
    return (struct address){ .v6 = v6, .length = sizeof(v6) };
}

int address_of_socket(int fd, struct address *ret)
{
    *ret = (struct address){ .length = sizeof(ret->storage) };
    return or_errno(getsockname(fd, &ret->any, &ret->length));
}

bool endpoint_of_socket(int fd, struct endpoint *ret)
{
    struct address address;

    return address_of_socket(fd, &address) == 0 && address_endpoint(&address, ret);
}

int socket_option(int fd, int name)
{
    int value = 0;

    return getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){ sizeof(value) }) < 0 ? -errno : value;
}
