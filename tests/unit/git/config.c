/* Git's config syntax, and which changes to git's files are harmless. */
#include "git/config.h"
#include "common/path.h"
#include "protect/harmless.h"
#include "tests/support/scratch.h"
#include "tests/unit/git/fixture.h"

/* In the form of `git config --list`; NULL if it is refused. */
static char *listed(const char *text)
{
    AUTO_GIT_CONFIG struct git_config config = { 0 };
    struct buf out = { 0 };

    if (git_config_parse(text, strlen(text), &config) < 0)
        return NULL;
    buf_add_str(&out, "");
    for (size_t i = 0; i < config.count; i++) {
        const char *value = config.settings[i].value;
        buf_format(&out, "%s%s%s\n", config.settings[i].name, value ? "=" : "", value ? value : "");
    }
    return buf_take(&out);
}

Test(git_config, syntax)
{
    static const struct {
        const char *text, *listed;
    } rows[] = {
        { "", "" },
        { "[Core]\n\tBare = true\n", "core.bare=true\n" },
        { "\xef\xbb\xbf[a]\r\nb = c\r\nd", "a.b=c\na.d\n" },
        { "[a \"B.\\\"c\"] d=1 # e\n[A.B]f = \" g;\" ; h", "a.B.\"c.d=1\na.b.f= g;\n" },
        { "[a]b = c\\\n[d]\ne=\\t\\\\", "a.b=c[d]\na.e=\t\\\n" },
        { "[a]b=c # \\\n[core]fsmonitor=x", "a.b=c\ncore.fsmonitor=x\n" },
        { "[a]b=c\r[core]d=e", "a.b=c\r[core]d=e\n" },
        { "[a]b=\"c\n", NULL },
        { "[a]b=\\x", NULL },
        { "[a]1b=c", NULL },
        { "[a]b c", NULL },
        { "[a \"b\" ]", NULL },
        { "[a\n]", NULL },
        { "[]", NULL },
        { "[a", NULL },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_FREE char *got = listed(rows[i].text);
        cr_expect(got && rows[i].listed ? str_eq(got, rows[i].listed) : got == rows[i].listed, "row %zu: %s", i, got);
    }
}

Test(git_config, limits)
{
    AUTO_GIT_CONFIG struct git_config config = { 0 };
    AUTO_BUF struct buf text = { 0 };

    cr_expect_eq(git_config_parse("[a]b=c\0d", 8, &config), -EINVAL);
    buf_format(&text, "[a \"%0100000d\"]\n", 0);
    for (size_t i = 0; i < 100000; i++)
        buf_add_str(&text, "b\n");
    cr_expect_eq(git_config_parse(text.data, text.length, &config), -EFBIG);
}

/* Versions of git differ in what they make of a tab or a CR inside a value. */
static void blank_spaces(char *text)
{
    for (; (text = strpbrk(text, "\t\r")); text++)
        *text = ' ';
}

Test(git_config, reads_as_git_does)
{
    static const char *const pieces[] = { "[a]", "[B \"c\"]", "[d.E]", "\n", "\n", "\r\n", "\nk = ", "\nk=", "\nK-2",
                                          "v",   "v",         " ",     "\t", "\"", "\"",   "\\\n",   "\\n",  "\\\"",
                                          "\\",  "#",         ";",     "\r", "[",  "]",    "=",      ".",    "\f" };
    struct world *world = git_world("true");
    uint64_t seed = 1;
    size_t valid = 0;

    for (size_t round = 0; round < 300; round++) {
        AUTO_BUF struct buf text = { 0 };

        buf_add_str(&text, round % 2 ? "[s]\nk=" : "[s]");
        for (uint32_t count = random_below(&seed, 10); count; count--)
            buf_add_str(&text, pieces[random_below(&seed, ARRAY_LEN(pieces))]);
        world_write(world, "sample", text.data);

        const struct run *git = RUN(world, .native = true, .argv = ARGS("git", "config", "-f", "sample", "--list"));
        AUTO_FREE char *ours = listed(text.data);
        AUTO_FREE char *theirs = xstrdup(git->out);
        cr_assert_eq(ours != NULL, git->status == 0, "%s", text.data);
        if (!ours)
            continue;
        blank_spaces(ours);
        blank_spaces(theirs);
        cr_assert_str_eq(ours, theirs, "%s", text.data);
        valid++;
    }
    cr_expect_gt(valid, 50);
}

#define CONFIG PROTECTED_GIT_CONFIG, ".git/config"
#define USERS "[core]hooksPath=/hooks\nfsmonitor=/watch\n"

Test(git_harmless, changes)
{
    static const struct {
        enum protected_kind kind;
        const char *name, *before, *after, *why;
    } rows[] = {
        { CONFIG, "", "[core]\nbare=false\nfilemode\n[user]name=A", NULL },
        { CONFIG, USERS, USERS "[branch \"a.b\"]remote=origin\nmerge=refs/heads/a.b", NULL },
        { CONFIG, "[remote \"o\"]url=/a", "", NULL },
        { CONFIG, "", "[remote \"o\"]url=https://h/a\nurl=git@h:a\nurl=../a\nurl=ssh://[::1]/a", NULL },
        { CONFIG, "", "[submodule \"s\"]update=rebase\nactive", NULL },
        { CONFIG, "", "[core]fsmonitor=false", NULL },
        { CONFIG, "", "[core]fsmonitor=./x", "sets core.fsmonitor" },
        { CONFIG, "", "[CORE]HooksPath=x", "sets core.hookspath" },
        { CONFIG, "", "[core]pager=x", "sets core.pager" },
        { CONFIG, "", "[core]sshCommand=x", "sets core.sshcommand" },
        { CONFIG, "", "[core \"x\"]bare=x", "sets core.x.bare" },
        { CONFIG, "", "[core]mode=x", "sets core.mode" },
        { CONFIG, "", "[include]path=x", "sets include.path" },
        { CONFIG, "", "[includeIf \"gitdir:/\"]path=x", "sets includeif.gitdir:/.path" },
        { CONFIG, "", "[alias]st=!x", "sets alias.st" },
        { CONFIG, "", "[filter \"f\"]clean=x", "sets filter.f.clean" },
        { CONFIG, "", "[diff \"d\"]textconv=x", "sets diff.d.textconv" },
        { CONFIG, "", "[credential]helper=!x", "sets credential.helper" },
        { CONFIG, "", "[url \"ext::x\"]insteadOf=h", "sets url.ext::x.insteadof" },
        { CONFIG, "", "[remote \"o\"]uploadpack=x", "sets remote.o.uploadpack" },
        { CONFIG, "", "[remote \"o\"]url=ext::x", "sets remote.o.url" },
        { CONFIG, "", "[remote \"o\"]pushurl=helper://x", "sets remote.o.pushurl" },
        { CONFIG, "", "[remote \"o\"]url=ssh://-oProxyCommand=x/a", "sets remote.o.url" },
        { CONFIG, "", "[branch \"b\"]remote=ext::x", "sets branch.b.remote" },
        { CONFIG, "", "[submodule \"s\"]update=!x", "sets submodule.s.update" },
        { CONFIG, "", "bare", "sets bare" },
        { CONFIG, USERS, "[core]hooksPath=/hooks\nfsmonitor=/other\n", "sets core.fsmonitor" },
        { CONFIG, USERS, "[core]fsmonitor=/watch\n", "removes core.hookspath" },
        { CONFIG, "", "[core", "is not valid git config" },
        { CONFIG, "", "[core]worktree=@home@", "sets core.worktree" },
        { CONFIG, "", "[core]worktree=hooks", "sets core.worktree" },
        { CONFIG, "", "[core]worktree=../sub", "sets core.worktree" },
        { CONFIG, "[core]worktree=@home@", "[core]worktree=@home@\nbare=false", NULL },
        { PROTECTED_GIT_CONFIG, ".git/modules/sub/config", "", "[core]worktree=../../../sub", NULL },
        { PROTECTED_GIT_CONFIG, ".git/sequencer/opts", "", "[options]strategy=../x", "sets options.strategy" },
        { PROTECTED_GIT_FILE, "sub/.git", "", "gitdir: ../.git/modules/sub\n", NULL },
        { PROTECTED_GIT_FILE, "sub/.git", "", "gitdir: @out@/repo.git\n", "points out of bounds" },
        { PROTECTED_GIT_FILE, "sub/.git", "", "gitdir: ../link/repo.git\n", "points out of bounds" },
        { PROTECTED_GIT_FILE, "sub/.git", "", "gitdir: @temp@/x\n", "points into the temp folder" },
        { PROTECTED_GIT_FILE, "sub/.git", "", "gitdir: ../.git\n", "points at another checkout's .git" },
        { PROTECTED_GIT_FILE, "sub/.git", "", "junk", "points nowhere" },
        { PROTECTED_GIT_BACK_LINK, ".git/worktrees/w/gitdir", "", "@ws@/sub/.git\n", NULL },
        { PROTECTED_GIT_BACK_LINK, ".git/worktrees/w/gitdir", "", "@out@/.git\n", "points out of bounds" },
        { PROTECTED_GIT_COMMON_LINK, ".git/worktrees/w/commondir", "", "../..\n", NULL },
        { PROTECTED_GIT_COMMON_LINK, ".git/worktrees/w/commondir", "", "../../..\n", "points at another git folder" },
        { PROTECTED_GIT_COMMON_LINK, ".git/commondir", "", "../..\n", "points at another git folder" },
        { PROTECTED_GIT_ALTERNATES, ".git/objects/info/alternates", "/kept\n", "/kept\n../modules/sub\n", NULL },
        { PROTECTED_GIT_ALTERNATES, ".git/objects/info/alternates", "", "@out@/objects\n", "points out of bounds" },
        { PROTECTED_GIT_TODO, "todo", "exec make\n", "pick 1 exec\n# x, exec\nexec make\n", NULL },
        { PROTECTED_GIT_TODO, "todo", "exec make\n", "exec make x\n", "has an exec line" },
        { PROTECTED_GIT_TODO, "todo", "", "pick 1\n \tx y", "has an exec line" },
        { PROTECTED_GIT_STRATEGY, "strategy", "", "ort\n", NULL },
        { PROTECTED_GIT_STRATEGY, "strategy", "", "x/../y\n", "names a merge program" },
    };
    struct world *world = git_world("git init -q; mkdir -p sub .git/modules/sub .git/worktrees/w; ln -s @out@ link; "
                                    "echo 'gitdir: ../.git/modules/sub' > sub/.git");
    AUTO_FIXTURE struct fixture fixture;

    fixture_open(&fixture, world, ".", NULL);
    world_mark(world, "@temp@", "%s", places_temp(fixture.places));
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_BUF struct buf before = { 0 };
        AUTO_BUF struct buf after = { 0 };
        struct git_change change = { rows[i].kind, world_path(world, rows[i].name), &before, &after };
        struct error why = { "" };

        buf_add_str(&before, world_expand(world, rows[i].before));
        buf_add_str(&after, world_expand(world, rows[i].after));
        cr_expect_eq(git_change_is_harmless(fixture.repo, &change, &why), !rows[i].why, "%s", rows[i].after);
        cr_expect_str_eq(why.text, rows[i].why ? rows[i].why : "", "%s: %s", rows[i].after, why.text);
    }
}
