#include "broker/host_names.h"

#include <arpa/nameser.h>
#include <ctype.h>
#include <fcntl.h>
#include <pthread.h>

#include "common/file.h"
#include "common/map.h"

#define BLANKS " \t\r"

enum {
    FILE_LIMIT = 16 * 1024 * 1024,
    ADDRESS_LIMIT = 65536,
    NAMES_PER_ADDRESS = 64,
};

struct host_names {
    pthread_mutex_t lock;
    bool has_resolvers;
    bool has_hosts;
    struct map resolvers;
    struct strlist searched; /* Each with a leading dot. */
    struct map listed;       /* From an address to a struct strlist; so is the next. */
    struct map learned;
};

struct host_names *host_names_new(void)
{
    struct host_names *names = xcalloc(1, sizeof(*names));

    pthread_mutex_init(&names->lock, NULL);
    return names;
}

/* Calls `visit` with each line's first word and each of its other words in turn, all in lower case. */
static void read_words(struct host_names *names, const char *path,
                       void (*visit)(struct host_names *names, const char *first, char *word))
{
    AUTO_BUF struct buf text = { 0 };
    char *lines = NULL, *words = NULL;

    if (file_read_at(AT_FDCWD, path, 0, FILE_LIMIT, &text) < 0)
        return;
    for (size_t i = 0; i < text.length; i++)
        text.data[i] = (char)tolower((unsigned char)text.data[i]);
    for (char *line = strtok_r(text.data, "\n", &lines); line; line = strtok_r(NULL, "\n", &lines)) {
        line[strcspn(line, "#;")] = '\0';
        const char *first = strtok_r(line, BLANKS, &words);

        for (char *word; first && (word = strtok_r(NULL, BLANKS, &words));) {
            if (str_ends(word, "."))
                word[strlen(word) - 1] = '\0';
            visit(names, first, word);
        }
    }
}

static void add_name(struct map *map, const struct in6_addr *ip, const char *name)
{
    struct strlist *list = map_put(map, ip, sizeof(*ip), sizeof(*list));

    if (list->count < NAMES_PER_ADDRESS && !strlist_has(list, name))
        strlist_add(list, name);
}

static void visit_resolver_word(struct host_names *names, const char *first, char *word)
{
    struct in6_addr ip;

    word[strcspn(word, "%")] = '\0';
    if (str_eq(first, "nameserver") && ip_parse(word, &ip))
        map_put(&names->resolvers, &ip, sizeof(ip), 0);
    else if (str_eq(first, "search") || str_eq(first, "domain"))
        strlist_take(&names->searched, xformat(".%s", word));
}

static void visit_host_word(struct host_names *names, const char *first, char *word)
{
    struct in6_addr ip;

    if (ip_parse(first, &ip))
        add_name(&names->listed, &ip, word);
}

static void lock_with_resolvers(struct host_names *names)
{
    pthread_mutex_lock(&names->lock);
    if (names->has_resolvers)
        return;
    names->has_resolvers = true;
    read_words(names, "/etc/resolv.conf", visit_resolver_word);
    if (names->resolvers.count == 0) {
        visit_resolver_word(names, "nameserver", (char[]){ "127.0.0.1" });
        visit_resolver_word(names, "nameserver", (char[]){ "::1" });
    }
}

bool host_names_is_resolver(struct host_names *names, const struct endpoint *endpoint)
{
    if (endpoint->port != NS_DEFAULTPORT)
        return false;
    lock_with_resolvers(names);
    bool found = map_get(&names->resolvers, &endpoint->ip, sizeof(endpoint->ip));
    pthread_mutex_unlock(&names->lock);
    return found;
}

bool host_names_is_searched(struct host_names *names, const char *name)
{
    bool found = false;

    lock_with_resolvers(names);
    for (size_t i = 0; i < names->searched.count; i++)
        found |= str_ends(name, names->searched.items[i]);
    pthread_mutex_unlock(&names->lock);
    return found;
}

void host_names_learn(struct host_names *names, const struct in6_addr *ip, const char *name)
{
    pthread_mutex_lock(&names->lock);
    if (names->learned.count >= ADDRESS_LIMIT) {
        for (struct map_cursor cursor = { 0 }; map_next(&names->learned, &cursor);)
            strlist_free(cursor.value);
        map_free(&names->learned);
    }
    struct strlist *known = map_get(&names->learned, ip, sizeof(*ip));
    if (known && known->count == NAMES_PER_ADDRESS)
        strlist_free(known);
    add_name(&names->learned, ip, name);
    pthread_mutex_unlock(&names->lock);
}

void host_names_of(struct host_names *names, const struct in6_addr *ip, struct strlist *ret)
{
    pthread_mutex_lock(&names->lock);
    if (!names->has_hosts)
        read_words(names, "/etc/hosts", visit_host_word);
    names->has_hosts = true;
    const struct strlist *learned = map_get(&names->learned, ip, sizeof(*ip));
    const struct strlist *listed = map_get(&names->listed, ip, sizeof(*ip));

    for (size_t i = learned ? learned->count : 0; i > 0; i--)
        strlist_add(ret, learned->items[i - 1]);
    for (size_t i = 0; listed && i < listed->count; i++)
        strlist_add(ret, listed->items[i]);
    pthread_mutex_unlock(&names->lock);
}
