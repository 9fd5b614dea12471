/* What some steps come to, path by path: each as the first of them found it, against how the last left it. */
#pragma once

#include "undo/history.h"

enum net_kind {
    NET_ADDED,
    NET_CHANGED,
    NET_REMOVED,
    NET_MOVED,
    NET_KIND_COUNT,
};

extern const char *const net_kind_names[NET_KIND_COUNT];

struct net_change {
    enum net_kind kind;
    const char *path;
    const char *from; /* For NET_MOVED. */
    enum keeping keeping;
    bool is_folder;
    bool is_not_kept;
};

/* It borrows from the steps. What is in a folder that was moved is left out. */
struct net {
    struct net_change *changes; /* By path. */
    size_t count;
    struct strlist not_kept; /* Dependency folders. */
    bool is_undo;
};

#define AUTO_NET AUTO(net_free)

/* Free `ret` whatever the result. */
int net_make(const struct steps *steps, struct net *ret, struct error *error);
void net_free(struct net *net);
