#include "tests/unit/config/site.h"

#include <sys/mman.h>

#include "common/file.h"
#include "common/notice.h"
#include "config/trust.h"

struct world *site_new(void)
{
    struct world *world = world_new(VARIANT_PLAIN);

    cr_assert_eq(chdir(world->workspace), 0);
    setenv("HOME", world->home, 1);
    unsetenv("PEGG_HOME");
    unsetenv("PEGG_WORKSPACE");
    return world;
}

void site_write(const struct world *world, const char *name, const char *json)
{
    AUTO_FREE char *text = xstrdup(json);

    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    world_write(world, name, text);
}

void site_trust(const struct world *world, const char *name)
{
    const struct config *config = &site_load(world, CONFIG_FOR_TRUST, ARGS("--yes"))->config;
    AUTO_DOCUMENT struct document document = { 0 };
    struct error error;

    cr_assert_eq(document_load(world_path(world, name), name, &document, &error), 0, "%s", error.text);
    cr_assert_eq(trust_accept(config, &document, &error), 0, "%s", error.text);
}

const struct loaded *site_try(const struct world *world, enum config_use use, const char *const argv[])
{
    static struct loaded loaded;
    AUTO_STRLIST struct strlist words = { 0 };
    AUTO_CLOSE int notices = memfd_create("notices", MFD_CLOEXEC);
    struct buf text = { 0 };

    for (; *argv; argv++)
        strlist_add(&words, world_expand(world, *argv));
    config_free(&loaded.config);
    loaded.error.text[0] = '\0';
    notice_redirect(notices);
    loaded.result = config_load(use, words.items, &loaded.config, &loaded.error);
    notice_redirect(STDERR_FILENO);
    cr_assert(lseek(notices, 0, SEEK_SET) == 0 && fd_read_all(notices, 1 << 20, &text) == 0);
    loaded.notices = test_keep(buf_take(&text));
    return &loaded;
}

const struct loaded *site_load(const struct world *world, enum config_use use, const char *const argv[])
{
    const struct loaded *loaded = site_try(world, use, argv);

    cr_assert_eq(loaded->result, 0, "%s", loaded->error.text);
    return loaded;
}

void expect_list(const struct world *world, const struct strlist *list, const char *expected)
{
    AUTO_FREE char *joined = strlist_join(list, " ");

    cr_expect(str_eq(joined, world_expand(world, expected)), "expected \"%s\", not \"%s\"", expected, joined);
}

void expect_holds(const struct world *world, const char *text, const char *part)
{
    cr_expect(strstr(text, world_expand(world, part)), "expected \"%s\" in \"%s\"", part, text);
}

enum decision decide_file(const struct world *world, const struct config *config, enum file_op op, const char *name)
{
    struct action action = {
        .kind = ACTION_READ_FILE,
        .tool = config->tool,
        .file = { .op = op, .path = world_path(world, name), .facts.zone = ZONE_WORKSPACE },
    };

    return policy_decide(&config->policy, &action).decision;
}

enum decision decide_host(const struct config *config, const char *host)
{
    struct action action = { .kind = ACTION_NETWORK,
                             .tool = config->tool,
                             .network = { .op = NETWORK_LOOKUP, .host = host } };

    return policy_decide(&config->policy, &action).decision;
}
