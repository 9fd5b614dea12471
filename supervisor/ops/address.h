/* Socket addresses. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/un.h>

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
        struct sockaddr_storage storage;
    };
    socklen_t length;
};

/* An IP address, IPv4 in its mapped form, and a port. */
struct endpoint {
    struct in6_addr ip;
    uint16_t port;
};

struct in6_addr ip_from_v4(const void *four_bytes);
bool ip_parse(const char *text, struct in6_addr *ret);
bool ip_is_loopback(const struct in6_addr *ip);
bool ip_is_unspecified(const struct in6_addr *ip);

/* False unless `address` is a whole IPv4 or IPv6 one. */
bool address_endpoint(const struct address *address, struct endpoint *ret);

/* The other way round; a mapped address comes out as IPv4. */
struct address address_from(const struct endpoint *endpoint);

/* The address that a socket is bound to. */
int address_of_socket(int fd, struct address *ret);
bool endpoint_of_socket(int fd, struct endpoint *ret);

/* A socket-level option that is an int, such as SO_TYPE, or a negative errno. */
int socket_option(int fd, int name);
