#include "ops/net/host_names.h"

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
    RESOLVER_LIMIT = 16,
};

struct host_names {
    pthread_mutex_t lock;
    bool has_hosts;
    struct in6_addr resolvers[RESOLVER_LIMIT];
    size_t resolver_count;
    struct strlist searched; /* Each with a leading dot. */
    long dots_to_go_first;   /* A name with fewer is tried with the search domains before it is tried as it is. */
    struct map asked;
    struct map listed; /* From an address to a struct strlist; so is the next. */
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
    if (str_eq(first, "nameserver") && ip_parse(word, &ip) && names->resolver_count < RESOLVER_LIMIT)
        names->resolvers[names->resolver_count++] = ip;
    else if (str_eq(first, "search") || str_eq(first, "domain"))
        strlist_take(&names->searched, xformat(".%s", word));
    else if (str_eq(first, "options") && str_starts(word, "ndots:"))
        names->dots_to_go_first = strtol(word + strlen("ndots:"), NULL, 10);
}

static void visit_host_word(struct host_names *names, const char *first, char *word)
{
    struct in6_addr ip;

    if (ip_parse(first, &ip))
        add_name(&names->listed, &ip, word);
}

/* Read for each look-up, as resolvers do: a long run outlives a change of network. */
static void read_resolvers(struct host_names *names)
{
    names->resolver_count = 0;
    strlist_free(&names->searched);
    names->dots_to_go_first = 1;
    read_words(names, "/etc/resolv.conf", visit_resolver_word);
    if (names->resolver_count == 0) {
        visit_resolver_word(names, "nameserver", (char[]){ "127.0.0.1" });
        visit_resolver_word(names, "nameserver", (char[]){ "::1" });
    }
}

/* The count if it is not listed. */
static size_t place_of(const struct host_names *names, const struct in6_addr *ip)
{
    size_t place = 0;

    while (place < names->resolver_count && !IN6_ARE_ADDR_EQUAL(&names->resolvers[place], ip))
        place++;
    return place;
}

bool host_names_is_resolver(struct host_names *names, const struct endpoint *endpoint)
{
    if (endpoint->port != NS_DEFAULTPORT)
        return false;
    LOCK_SCOPE(&names->lock);
    read_resolvers(names);
    return place_of(names, &endpoint->ip) < names->resolver_count;
}

bool host_names_next_resolver(struct host_names *names, struct address *resolver)
{
    struct endpoint endpoint;

    LOCK_SCOPE(&names->lock);
    bool has_other = names->resolver_count > 1 && address_endpoint(resolver, &endpoint);
    if (has_other) {
        endpoint.ip = names->resolvers[(place_of(names, &endpoint.ip) + 1) % names->resolver_count];
        *resolver = address_from(&endpoint);
    }
    return has_other;
}

/* A single label is what search domains are for, so the name that it gives is one that the user meant. */
static bool is_made_up(const struct host_names *names, const char *name, const char *domain)
{
    if (!str_ends(name, domain))
        return false;
    size_t stem = strlen(name) - strlen(domain);
    long dots = 0;

    for (size_t i = 0; i < stem; i++)
        dots += name[i] == '.';
    return dots && (dots < names->dots_to_go_first || map_get(&names->asked, name, stem));
}

bool host_names_note_query(struct host_names *names, const char *name)
{
    bool found = false;

    LOCK_SCOPE(&names->lock);
    for (size_t i = 0; i < names->searched.count; i++)
        found |= is_made_up(names, name, names->searched.items[i]);
    if (names->asked.count >= ADDRESS_LIMIT)
        map_free(&names->asked);
    map_put(&names->asked, name, strlen(name), 0);
    return found;
}

void host_names_learn(struct host_names *names, const struct in6_addr *ip, const char *name)
{
    LOCK_SCOPE(&names->lock);
    if (names->learned.count >= ADDRESS_LIMIT) {
        for (struct map_cursor cursor = { 0 }; map_next(&names->learned, &cursor);)
            strlist_free(cursor.value);
        map_free(&names->learned);
    }
    struct strlist *known = map_get(&names->learned, ip, sizeof(*ip));
    if (known && known->count == NAMES_PER_ADDRESS)
        strlist_free(known);
    add_name(&names->learned, ip, name);
}

void host_names_of(struct host_names *names, const struct in6_addr *ip, struct strlist *ret)
{
    LOCK_SCOPE(&names->lock);
    if (!names->has_hosts)
        read_words(names, "/etc/hosts", visit_host_word);
    names->has_hosts = true;
    const struct strlist *learned = map_get(&names->learned, ip, sizeof(*ip));
    const struct strlist *listed = map_get(&names->listed, ip, sizeof(*ip));

    for (size_t i = learned ? learned->count : 0; i > 0; i--)
        strlist_add(ret, learned->items[i - 1]);
    for (size_t i = 0; listed && i < listed->count; i++)
        strlist_add(ret, listed->items[i]);
}
