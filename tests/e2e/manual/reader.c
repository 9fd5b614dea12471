#include "tests/e2e/manual/reader.h"

#include "tests/e2e/manual/page.h"

#define PAGE_HOME "/home/me"

struct world *reader_world(void)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world->workspace = world_path(world, "@home@/project");
    world_mark(world, "@ws@", "%s", world->workspace);
    world_mark(world, "@packages@", "%s", PEGG_SOURCE_DIR "/build/npm/node_modules");
    world_symlink(world, "@home@/bin/pegg-run", "@pegg-run@");
    world_write(world, "@home@/.gitconfig", "[user]\nname = A\nemail = a@example.org\n");
    world_write(world, "@home@/taxes.csv", "hush\n");
    world_write(world, "README.md", "A small project.\n");
    world_write(world, ".gitignore", ".env\nnode_modules/\n");
    world_write(world, ".env", "hush\n");
    run_setup(world, "git init -q -b main && git add -A && git commit -qm 'First commit'");
    return world;
}

const char *reader_text(const char *text)
{
    struct buf moved = { 0 };

    for (const char *home; (home = strstr(text, PAGE_HOME)); text = home + strlen(PAGE_HOME))
        buf_format(&moved, "%.*s@home@", (int)(home - text), text);
    buf_add_str(&moved, text);
    return test_keep(buf_take(&moved));
}

const char *reader_block(const char *page, const char *section, size_t index, const char *language)
{
    const struct page *parsed = page_read(page);
    const struct block *found = NULL;

    for (size_t i = 0, seen = 0; i < parsed->block_count; i++)
        if (str_eq(parsed->blocks[i].section, section) && seen++ == index)
            found = &parsed->blocks[i];
    cr_assert(found && str_eq(found->language, language), "%s#%s has no %s block at %zu", page, section, language,
              index);
    return reader_text(found->text);
}

struct run *reader_start(const struct world *world, const char *text, const char *variable)
{
    /* The pages name the real registry, which no test may reach. */
    const char *const *env = ARGS("PATH=@home@/bin:@packages@/.bin:/usr/local/bin:/usr/bin:/bin", "TMPDIR=@out@",
                                  "npm_config_offline=true", "npm_config_audit=false", variable);

    return START(world, .native = true, .argv = ARGS("bash", "-ec", text), .env = env, .seconds = 180);
}

void expect_blocks(const char *page, const char *blocks)
{
    const struct page *parsed = page_read(page);
    AUTO_BUF struct buf found = { 0 };

    for (size_t i = 0; i < parsed->block_count; i++)
        buf_format(&found, "%s%s:%s", i ? " " : "", parsed->blocks[i].section, parsed->blocks[i].language);
    cr_expect_str_eq(buf_str(&found), blocks, "each block of %s needs a test, and it now has: %s", page,
                     buf_str(&found));
}
