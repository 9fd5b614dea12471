/* Which paths are protected, and which moves would carry one or put one in place. */
#include "tests/unit/git/fixture.h"

#define LAYOUT                                                                                                    \
    "git init -q; git init -q nested; git init -q --bare bare; git init -q --bare @out@/granted; "                \
    "git init -q --bare .git/modules/a/b; mkdir -p src/hooks src/refs src/objects tools deep/real deep/.vscode; " \
    "git config core.hooksPath tools/git/hooks; git config include.path ../team.ini; "                            \
    "printf '[include]\\npath = more.ini' > team.ini; ln -s ../../tools/check .git/hooks/pre-push; "              \
    "ln -s deep/real .codex; mkdir .zed; ln -s ../tools/tasks .zed/tasks.json; ln -s hop .envrc; ln -s env hop; " \
    "touch nested/.git/hooks/pre-commit; chmod +x nested/.git/hooks/pre-commit; mkdir -p .git/worktrees/w; "      \
    "for d in empty configured hooked linked; do mkdir -p $d/objects $d/refs $d/hooks; done; "                    \
    "touch configured/config hooked/hooks/update empty/hooks/update.sample; ln -s /x linked/refs/x; "             \
    "mkdir pointing; touch pointing/commondir"

static struct path_facts facts_of(const struct fixture *fixture, enum file_op op, const char *name, mode_t type)
{
    AUTO_TARGET struct target target = fixture_target(fixture, name, type);
    struct path_facts facts = { 0 };

    places_describe(fixture->places, op, &target, &facts);
    protection_describe(fixture->protection, op, &target, &facts);
    return facts;
}

Test(protected, new_names)
{
    static const struct {
        const char *name;
        mode_t type;
        bool is_protected;
    } rows[] = {
        { "README.md", S_IFREG, false },
        { ".peggignore", S_IFREG, true },
        { "a/b/tsforge.config.json", S_IFREG, true },
        { "a/.MCP.json", S_IFREG, true },
        { "a/t\u017fforge.con\ufb01g.json", S_IFREG, true },
        { "a/.mcp.json.bak", S_IFREG, false },
        { "a/.claude", S_IFDIR, true },
        { "a/.claude/hooks/x", S_IFREG, true },
        { ".husky/pre-commit", S_IFREG, true },
        { ".vscode", S_IFDIR, false },
        { ".vscode", S_IFLNK, true },
        { ".vscode/tasks.json", S_IFREG, true },
        { ".vscode/extensions.json", S_IFREG, false },
        { "tasks.json", S_IFREG, false },
        { "mise.toml", S_IFREG, true },
        { "a/.Mise.ci.local.toml", S_IFREG, true },
        { ".config/mise.local.toml", S_IFREG, true },
        { ".config/mise/config.toml", S_IFREG, true },
        { ".mise/conf.d/a.toml", S_IFREG, true },
        { ".config/mise", S_IFLNK, true },
        { "mise/tasks/build", S_IFREG, false },
        { "mise.lock", S_IFREG, false },
        { "mise.a/b.toml", S_IFREG, false },
        { "mise.a.toml.md", S_IFREG, false },
        { "node_modules/resolve/.claude/settings.json", S_IFREG, false },
        { "lib/site-packages/tool/.vscode/tasks.json", S_IFREG, false },
        { "node_modules.d/.claude/settings.json", S_IFREG, true },
        { "node_modules/tool/.peggignore", S_IFREG, true },
        { "node_modules/tool/.git/hooks/pre-commit", S_IFREG, true },
        { ".claude/node_modules/tool/index.js", S_IFREG, true },

        { ".git/hooks/pre-commit", S_IFREG, true },
        { ".git/hooks/new.sample", S_IFREG, false },
        { ".git/hooks/new.sample", S_IFLNK, true },
        { "a/.GIT/Hooks/x", S_IFREG, true },
        { "a/.git/hooks", S_IFDIR, false },
        { "a/.git/hooks", S_IFLNK, true },
        { "a/.git", S_IFDIR, false },
        { "a/.git", S_IFREG, true },
        { "a/.git", S_IFLNK, true },
        { "nested/.git/hooks/x", S_IFREG, true },
        { "bare/hooks/update", S_IFREG, true },
        { "@out@/granted/hooks/update", S_IFREG, true },
        { ".git/modules/a/b/hooks/x", S_IFREG, true },
        { ".git/worktrees/w/commondir", S_IFREG, true },
        { ".git/worktrees/w/config.worktree", S_IFREG, true },
        { ".git/commondir", S_IFREG, true },
        { ".git/rebase-merge/git-rebase-todo", S_IFREG, true },
        { ".git/COMMIT_EDITMSG", S_IFREG, false },
        { ".git/COMMIT_EDITMSG", S_IFLNK, true },
        { ".git/config.lock", S_IFREG, false },
        { ".git/refs/heads/config", S_IFREG, false },
        { ".git/refs/heads/hooks/x", S_IFREG, false },
        { "src/hooks/use.js", S_IFREG, false },
        { "src/config", S_IFREG, false },
        { "@temp@/.git/hooks/x", S_IFREG, false },
        { "@temp@/.envrc", S_IFREG, false },

        /* The name that completes a git folder. */
        { "empty/HEAD", S_IFREG, false },
        { "configured/HEAD", S_IFREG, true },
        { "hooked/HEAD", S_IFREG, true },
        { "hooked/worktrees", S_IFDIR, true },
        { "hooked/other", S_IFREG, false },
        { "linked/HEAD", S_IFREG, true },
        { "pointing/HEAD", S_IFREG, true },

        /* Under another name. */
        { "tools/git/hooks/pre-commit", S_IFREG, true },
        { "tools/git", S_IFLNK, true },
        { "tools/git", S_IFDIR, false },
        { "tools/check", S_IFREG, true },
        { "tools/other", S_IFREG, false },
        { "team.ini", S_IFREG, true },
        { "more.ini", S_IFREG, true },
        { "deep/real/settings.json", S_IFREG, true },
        { "tools/tasks", S_IFREG, true },
        { "hop", S_IFLNK, true },
        { "env", S_IFREG, true },
        { "nested/.pre-commit-config.yaml", S_IFREG, true },
        { ".pre-commit-config.yaml", S_IFREG, true },
    };
    AUTO_FIXTURE struct fixture fixture;

    fixture_open(&fixture, git_world(LAYOUT), ".", "@out@");
    world_mark(fixture.world, "@temp@", "%s", places_temp(fixture.places));
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct path_facts facts = facts_of(&fixture, FILE_CREATE, rows[i].name, rows[i].type);

        cr_expect_eq(facts.is_protected, rows[i].is_protected, "%s (%o)", rows[i].name, rows[i].type);
        cr_expect_eq(facts.named, GRANT_NONE, "%s", rows[i].name);
    }
}

Test(protected, operations)
{
    static const struct {
        const char *name;
        enum file_op op;
        bool is_protected;
    } rows[] = {
        { ".envrc", FILE_READ, false },
        { ".envrc", FILE_REMOVE, true },
        { ".git", FILE_REMOVE, true },
        { "nested/.git", FILE_REMOVE, false },
        { "nested/.git/hooks/pre-commit", FILE_METADATA, true },
        { "nested/.git/config", FILE_WRITE, true },
        { "nested/.git/config", FILE_LINK_FROM, true },
        { "nested/.git/config", FILE_MOVE_AWAY, true },
        { "nested/.git/config", FILE_METADATA, false },
        { "nested/.git/config", FILE_REMOVE, false },
    };
    AUTO_FIXTURE struct fixture fixture;

    fixture_open(&fixture, git_world(LAYOUT), ".", NULL);
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        cr_expect_eq(facts_of(&fixture, rows[i].op, rows[i].name, 0).is_protected, rows[i].is_protected, "row %zu", i);
}

Test(protected, grants_that_name)
{
    static const struct {
        const char *workspace, *grant, *name;
        bool is_protected, named;
    } rows[] = {
        { ".", ".git/hooks", ".git/hooks/x", true, true },
        { ".", ".git", ".git/hooks/x", true, false },
        { ".", ".claude/skills", ".claude/skills/a/b", true, true },
        { ".", ".claude/skills", ".claude/settings.json", true, false },
        { ".", ".vscode", ".vscode/tasks.json", true, false },
        { ".claude/worktrees/w", NULL, ".claude/worktrees/w/file", false, false },
    };
    struct world *world = git_world("git init -q; mkdir -p .claude/worktrees/w");

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_FIXTURE struct fixture fixture;

        fixture_open(&fixture, world, rows[i].workspace, rows[i].grant);
        struct path_facts facts = facts_of(&fixture, FILE_CREATE, rows[i].name, S_IFREG);
        cr_expect_eq(facts.is_protected, rows[i].is_protected, "row %zu", i);
        cr_expect_eq(facts.named == GRANT_WRITE, rows[i].named, "row %zu", i);
    }
}

Test(protected, moves)
{
    static const struct {
        const char *from, *to, *below;
        mode_t type;
        bool forbidden;
    } rows[] = {
        { "src", "lib", "hooks/use.js", S_IFREG, false },
        { "team.ini", ".mcp.json", "", S_IFREG, true },
        { "src", ".vscode", "", S_IFDIR, false },
        { "src", ".vscode", "tasks.json", S_IFREG, true },
        { "deep", "elsewhere", ".vscode/tasks.json", S_IFREG, true },
        { "configured", "src/.git", "config", S_IFREG, true },
        { "hooked", "src/.git", "hooks/update", S_IFREG, true },
        { "linked", ".git/extra", "refs/x", S_IFLNK, true },
        { "pointing", ".git/worktrees/new", "commondir", S_IFREG, true },
        { "nested", "moved", ".git/config", S_IFREG, true },
        { "tools", "moved", "check", S_IFREG, true },
        { "src", "empty/HEAD", "", S_IFDIR, true },
        { "@temp@/bare", "arrived", "config", S_IFREG, true },
        { "@temp@/bare", "@temp@/renamed", "config", S_IFREG, false },
    };
    AUTO_FIXTURE struct fixture fixture;

    fixture_open(&fixture, git_world(LAYOUT), ".", NULL);
    world_mark(fixture.world, "@temp@", "%s", places_temp(fixture.places));
    run_setup(fixture.world, "git init -q --bare @temp@/bare");
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_TARGET struct target from = fixture_target(&fixture, rows[i].from, 0);
        AUTO_TARGET struct target to = fixture_target(&fixture, rows[i].to, from.st.st_mode);
        struct protected_move move = { &(struct caller){ 0 }, &from, &to,
                                       facts_of(&fixture, FILE_MOVE_AWAY, rows[i].from, 0).zone,
                                       facts_of(&fixture, FILE_CREATE, rows[i].to, S_IFREG).zone };

        cr_expect_eq(protection_forbids_move(fixture.protection, &move, rows[i].below, rows[i].type), rows[i].forbidden,
                     "row %zu", i);
    }
}
