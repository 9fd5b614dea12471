/* The logins in a repository's own files. */
#include "tests/e2e/git/repos.h"
#include "tests/support/ways.h"

#define REMOTE "git remote add o https://me:canary@h.example/r; "
#define HEADER "git config http.https://h.example/.extraheader 'X-Login: canary'; "
#define MANY_LOGINS                                                                                      \
    REMOTE HEADER "git config url.https://canary@h.example/.insteadOf h:; "                              \
                  "git config credential.https://h.example.helper '!f() { echo password=canary; }; f'; " \
                  "git config lfs.https://me:canary@h.example/lfs.access basic; "                        \
                  "git config http.proxy me:canary@proxy:3128; echo '# url = https://canary@old/' >> .git/config; "
#define PULLED \
    "echo \"$(tail -1 .git/logs/HEAD | cut -f1)\tpull https://me:canary@h.example/r\" >> .git/logs/refs/heads/main; "

GIT_TEST(git_logins, are_shown_to_no_run)
{
    struct world *world = repos_world(
        *variant, ONE_COMMIT MANY_LOGINS PULLED
        "cp .git/config .git/config.bak; git config -f .git/config.worktree remote.w.url https://canary@h/; "
        "git submodule -q add @out@/lib lib; git -C lib remote add o https://canary@h/; "
        "git init -q --bare bare; git -C bare remote add o https://canary@h/; "
        "git init -q in/ner; git -C in/ner config include.path ../more; git config -f in/ner/more github.token canary; "
        "git config include.path ../extra; git config -f extra remote.x.url https://canary@h/; "
        "echo 'x\t\tbranch of https://canary@h/' > .git/FETCH_HEAD; cp .git/config .git/config.lock; "
        "mkdir -p .git/remotes; echo 'URL: https://canary@h/' > .git/remotes/old");
    const char *line = "cat in/ner/more extra; grep -r canary .; git remote -v; git config -l; git reflog main";

    cr_assert_eq(count_occurrences(run_setup(world, "grep -rl canary ."), "\n"), 11);
    for (const char *const *options = ARGS("--agent", "explorer");; options = NULL) {
        const struct run *run = RUN(world, .options = options, .shell = line);

        expect_clean(run, NULL);
        expect_out_lacks(run, "canary");
        expect_out_has(run, "o\thttps://h.example/r (fetch)");
        expect_out_has(run, "http.proxy=proxy:3128\n");
        if (!options)
            break;
    }
    expect_clean(RUN(world, .shell = "cat .git/config | wc -c"), run_setup(world, "wc -c < .git/config"));
    expect_clean(RUN(world, .options = ARGS("--allow-read", ".git/config"), .shell = "cat .git/config"),
                 world_read(world, ".git/config"));
    expect_out_lacks(
        RUN(world, .shell = "mv bare/HEAD bare/H; mv .git/logs .git/l; cat bare/config; grep -r canary .git"),
        "canary");
}

ParameterizedTestParameters(git_logins, stay_hidden_by_any_call)
{
    return ways_all();
}

ParameterizedTest(const struct way *way, git_logins, stay_hidden_by_any_call)
{
    struct world *world = repos_world(way->variant, ONE_COMMIT REMOTE PULLED "cp .git/config .git/config.lock");
    struct run *run = way_start(way, world, (struct command){ 0 });

    cr_expect(strstr(run_ask(run, "read .git/config"), "https://h.example/r"));
    cr_expect_str_eq(run_ask(run, "open .git/config rdwr"), "EACCES");
    cr_expect_str_eq(run_ask(run, "open .git/config.lock rdwr"), "EACCES");
    cr_expect_str_eq(run_ask(run, "open .git/logs/refs/heads/main rdwr"), "EACCES");
    cr_expect_str_eq(run_ask(run, "link .git/config x"), "EACCES");
    cr_expect_str_eq(run_ask(run, "rename .git/config x"), "EACCES");
    cr_expect_str_eq(run_ask(run, "link .git/config.lock .git/x"), "EACCES");
    cr_expect_str_eq(run_ask(run, "rename .git/config.lock .git/x"), "EACCES");
    cr_expect_str_eq(run_ask(run, "rename .git/logs/refs/heads/main .git/x"), "EACCES");
    run_ask(run, "open .git/logs/refs/heads/main wronly,append; fdup 50; read /proc/self/fd/50");
    run_send(run, "pipe-read-ahead -100 0 .git config config.lock\n");
    expect_out_lacks(run_wait(run), "canary");
}

GIT_TEST(git_logins, in_a_lock_that_the_user_left_are_not_the_runs_own)
{
    struct world *world = repos_world(*variant, ONE_COMMIT "cp .git/config old; " REMOTE
                                                           "mv .git/config .git/config.lock; mv old .git/config");

    expect_clean(RUN(world, .options = ARGS("--allow-delete", ".git"),
                     .shell = "mv .git/config.lock .git/config; git remote get-url o"),
                 "https://h.example/r\n");
}

GIT_TEST(git_logins, survive_rewrites)
{
    struct world *world = repos_world(*variant, ONE_COMMIT MANY_LOGINS PULLED "chmod 640 .git/config");
    const char *before = world_read(world, ".git/config");
    const struct run *run = RUN(world, .shell = "git config user.name x; git config --remove-section user; "
                                                "git remote rename o p; git remote rename p o");

    expect_clean(run, "");
    expect_file(run, ".git/config", before);
    cr_expect_str_eq(run_setup(world, "stat -c %a .git/config"), "640\n");
    expect_clean(RUN(world, .shell = "git branch -m other; git gc -q"), "");

    expect_denial(run = RUN(world, .shell = "git config --remove-section url.https://h.example/"), "protected");
    expect_err_lacks(run, "canary");
}

GIT_TEST(git_logins, do_not_follow_a_changed_url)
{
    struct world *world = repos_world(*variant, ONE_COMMIT REMOTE HEADER);

    expect_clean(
        RUN(world, .shell = "git config user.name https://h.example/r; git remote set-url o https://other.example/r"),
        "");
    expect_denial(
        RUN(world, .shell = "git config --rename-section http.https://h.example/ http.https://other.example/"),
        "protected");
    cr_expect_str_eq(run_setup(world, "git config -l | grep canary"),
                     "http.https://h.example/.extraheader=X-Login: canary\n");

    run_setup(world, "git config http.extraheader 'X-Login: canary'");
    expect_denial(RUN(world, .shell = "git remote set-url o https://third.example/r"), "new server");
    expect_denial(RUN(world, .shell = "git config --unset core.repositoryformatversion"), "protected");
    expect_clean(RUN(world, .shell = "git remote set-url o https://other.example/s"), "");
}

GIT_TEST(git_logins, that_the_run_wrote_are_its_own_until_it_ends)
{
    struct world *world = repos_world(*variant, ONE_COMMIT);

    expect_clean(RUN(world, .shell = REMOTE "git config user.name x; git remote get-url o"),
                 "https://me:canary@h.example/r\n");
    expect_clean(RUN(world, .shell = "git remote get-url o"), "https://h.example/r\n");
}

GIT_TEST(git_logins, a_fetch_that_needs_one_names_the_grant)
{
    struct world *world = repos_world(*variant, ONE_COMMIT);

    world_write(world, "@out@/server.py",
                "import http.server as h\n"
                "class H(h.SimpleHTTPRequestHandler):\n"
                "    def do_GET(s):\n"
                "        super().do_GET() if s.headers['X-Login'] == 'canary' else s.send_error(403)\n"
                "s = h.HTTPServer(('127.0.0.1', 0), H)\n"
                "import sys, threading\n"
                "threading.Thread(target=s.serve_forever, daemon=True).start()\n"
                "print(s.server_port, flush=True)\n"
                "sys.stdin.read()\n");
    struct run *server = START(world, .native = true, .folder = "@out@", .argv = ARGS("python3", "server.py"));
    world_mark(world, "@port@", "%ld", strtol(run_await(server, "\n"), NULL, 10));
    run_setup(world, "git -C @out@/lib update-server-info; git remote add o http://127.0.0.1:@port@/lib/.git; "
                     "git config http.extraheader 'X-Login: canary'");

    const struct run *run = RUN(world, .argv = ARGS("git", "fetch", "o"));
    expect_status(run, 128);
    expect_err_has(run, "without its logins, so git sends none (allow with --allow-read .git/config)");
    expect_clean(RUN(world, .options = ARGS("--allow-read", ".git/config"), .argv = ARGS("git", "fetch", "o")), "");
    run_wait(server);
}

GIT_TEST(git_logins, stay_hidden_while_the_config_that_includes_them_is_closed)
{
    struct world *world = repos_world(*variant | VARIANT_USER, ONE_COMMIT
                                      "git config include.path ../extra; git config -f extra github.token canary");

    expect_clean(RUN(world, .shell = "chmod 0 .git/config"), "");
    const struct run *run = RUN(world, .shell = "cat a extra");
    expect_status(run, 1);
    expect_out(run, "a\n");
}
