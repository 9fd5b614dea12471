/*
 * For each cause of a denial: the fix on its first line makes the command pass, whether it is typed, kept, or taken
 * from `trace --suggest`. A cause with no case here fails the last test.
 */
#include <criterion/criterion.h>
#include <criterion/parameterized.h>
#include <fcntl.h>
#include <pthread.h>

#include "policy/explain.h"
#include "tests/support/listener.h"
#include "tests/support/run.h"

enum traits {
    USUAL = 0,
    NOT_SUGGESTED = 1, /* It opens a secret, or no config can say it. */
    NOT_KEPT = 2,      /* It is no ordinary run, or no option that can be kept. */
    NO_FIX = 4,
};

struct fix_case {
    enum cause cause;
    enum traits traits;
    const char *call; /* What follows `pegg-run` in a shell, with FIX where the options go. */
    const char *says;
    const char *setup;
    const char *rules; /* The user's policy.rules. */
};

#define RUNS(line) "FIX -- sh -c '" line "'"
#define PYTHON(code) "FIX -- python3 -Sc \"" code "\""
#define CONNECTS(host) "FIX -- bash -c ': <>/dev/tcp/" host "/@port@'"
#define POSTS "FIX -- curl -fsS -d a http://127.0.0.1:@web@/new"
#define ONLY_GETS "--allow-http 'GET 127.0.0.1/**' "
#define SAVES(make, path) PYTHON("import os; t = " make "; open(t, 'w').close(); os.rename(t, '" path "')")
#define REPOSITORY "git init -q --template=; mkdir .git/hooks; touch .git/hooks/pre-commit"
#define CALLS_TOOL                                                                                                  \
    "mcp FIX s -- sh -c 'read x; echo {\\\"jsonrpc\\\":\\\"2.0\\\",\\\"id\\\":1,\\\"result\\\":{}}' >@root@/reply " \
    "<<E; "                                                                                                         \
    "! grep denied @root@/reply\n"                                                                                  \
    "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"t\"}}\nE"

// clang-format off
static const struct fix_case cases[] = {
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("cat @out@/file"),
      .says = "out of bounds (allow with --allow-read @out@/file)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("grep -r text @out@/dir"), .says = "--allow-read @out@/dir)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("@out@/tool"), .says = "execute @out@/tool",
      .setup = "cp /bin/true @out@/tool" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("echo >>@out@/file"), .says = "--allow-write @out@/file)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("chmod 600 @out@/file"), .says = "--allow-write @out@/file)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("cp -p file \"@out@/a b\""), .says = "--allow-write '@out@/a b')" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("cp private @out@/backups"), .says = "--allow-write @out@/backups)",
      .setup = "umask 77; touch private" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("touch \"@out@/a*\""), .says = "--allow-write @out@)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("mkdir -p @out@/a/b/c"), .says = "--allow-write @out@/a)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("cp -r src @out@/copy"), .says = "--allow-write @out@/copy)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("mv src @out@/moved"), .says = "--allow-write @out@/moved)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("mv @out@/file @out@/dir/b"), .says = "@out@/file --allow-write @out@/dir/b)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("ln -s file @out@/link"), .says = "--allow-write @out@)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("echo >>file"), .says = "--allow-write file)", .setup = "ln file @out@/same" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("rm -r @out@/dir"),
      .says = "--allow-write @out@/dir --allow-delete @out@/dir)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("sqlite3 @out@/db \"pragma journal_mode=wal; create table t(x)\""),
      .says = "--allow-write @out@/db)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, "--allow-read @out@/db " RUNS("sqlite3 -readonly @out@/db .tables"),
      .says = "--allow-write @out@/db)", .setup = "sqlite3 @out@/db 'pragma journal_mode=wal' >/dev/null" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("cp --backup=simple file @out@/file"), .says = "--allow-write @out@/file" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, "--allow-read @out@ " RUNS("sed -i s/t/T/ @out@/file"),
      .says = "write a temp file in @out@: out of bounds (allow with --allow-write @out@)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("t=$(mktemp @out@/file.XXXXXX) && mv $t @out@/file"),
      .says = "write a temp file for @out@/file: out of bounds (allow with --allow-write @out@/file)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("t=$(mktemp -d -p @out@) && touch $t/a && rm -r $t"),
      .says = "a temp file in @out@:" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, RUNS("touch @out@/new.csv.tmp && mv @out@/new.csv.tmp @out@/new.csv"),
      .says = "--allow-write @out@/new.csv)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, SAVES("'@out@/new.json.tmp.%d' % os.getpid()", "@out@/new.json"),
      .says = "a temp file for @out@/new.json:" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, SAVES("'@out@/' + os.urandom(16).hex()", "@out@/file"),
      .says = "a temp file in @out@:" },
    { CAUSE_OUT_OF_BOUNDS, NOT_SUGGESTED, RUNS("mktemp -p @home@"), .says = "--allow-write @home@)" },
    { CAUSE_OUT_OF_BOUNDS, USUAL, PYTHON("import _socket as s; s.socket(s.AF_UNIX).connect('@root@/socket')"),
      .says = "--allow-socket @root@/socket)" },

    { CAUSE_HIDDEN, USUAL, RUNS("cat notes"), .says = "ignored by .gitignore:1 (allow with --allow-read notes)" },
    { CAUSE_HIDDEN, USUAL, RUNS("grep -r text data"), .says = "--allow-read data)" },
    { CAUSE_HIDDEN, USUAL, RUNS("echo >>data/a"), .says = "--allow-write data/a)" },
    { CAUSE_HIDDEN, USUAL, RUNS("mv notes shown"), .says = "--allow-write notes)" },
    { CAUSE_HIDDEN, USUAL, RUNS("rm notes"), .says = "(allow with --allow-delete notes)" },
    { CAUSE_HIDDEN, USUAL, "--allow-delete src " RUNS("rm -r src"), .says = "(allow with --allow-delete src/notes)",
      .setup = "touch src/notes" },
    { CAUSE_HIDDEN, USUAL, RUNS("rm -r data"), .says = "(allow with --allow-delete data)" },
    { CAUSE_HIDDEN, USUAL, RUNS("cat app.log"), .says = "--allow-read app.log)",
      .setup = "echo '*.log' | tee app.log >>.gitignore" },
    { CAUSE_HIDDEN, USUAL, RUNS("cat local_settings.py"), .says = "--allow-read local_settings.py)",
      .setup = "echo local_settings.py | tee local_settings.py >>.gitignore" },
    { CAUSE_HIDDEN, NOT_SUGGESTED, RUNS("cat .env"), .says = "--allow-read .env)" },
    { CAUSE_HIDDEN, NOT_SUGGESTED, RUNS(": <.env"), .says = "it cannot be masked: line 1",
      .setup = "echo 'A=\"open' >.env" },
    { CAUSE_HIDDEN, NOT_SUGGESTED, RUNS("cp .env $TMPDIR"), .says = "--allow-read .env)", .setup = "echo A=b >.env" },
    { CAUSE_HIDDEN, NOT_SUGGESTED, RUNS("echo B=c >>.env"), .says = "--allow-write .env)", .setup = "echo A=b >.env" },
    { CAUSE_HIDDEN, NOT_SUGGESTED, RUNS("rm .env"), .says = "--allow-delete .env)" },
    { CAUSE_HIDDEN, NOT_SUGGESTED, RUNS("cat file"), .says = ".peggignore:1", .setup = "echo file >.peggignore" },
    { CAUSE_HIDDEN, USUAL, RUNS("cat ../notes"), .says = "--allow-read @ws@/notes)", .setup = "cd src" },
    { CAUSE_HIDDEN, NOT_SUGGESTED, RUNS("cat <>.git/config"), .says = "it may hold a login",
      .setup = REPOSITORY "; git remote add origin https://me:word@localhost/a" },
    { CAUSE_PRIVATE_KEY, NOT_SUGGESTED, RUNS("cat master.key"), .says = "it is a private key",
      .setup = "echo 01 >master.key" },
    { CAUSE_PRIVATE_KEY, NOT_SUGGESTED, "--allow-delete src " RUNS("rm -r src"),
      .says = "(allow with --allow-write src/master.key)", .setup = "echo 01 >src/master.key" },
    { CAUSE_PRIVATE_KEY, NO_FIX, RUNS("cat id_rsa"), .says = "it is a private key", .setup = "echo key >id_rsa" },
    { CAUSE_CREDENTIAL_STORE, NOT_SUGGESTED, RUNS("cat ~/.aws/config"), .says = "it is a credential store",
      .setup = "mkdir -p ~/.aws; touch ~/.aws/config" },
    { CAUSE_CREDENTIAL_STORE, NOT_SUGGESTED, RUNS("cd ~/.kube; touch config.lock && echo >config && rm config.lock"),
      .says = "--allow-write @home@/.kube/config)", .setup = "mkdir -p ~/.kube; touch ~/.kube/config" },

    { CAUSE_PROTECTED, USUAL, RUNS("echo a >.envrc"), .says = "--allow-write .envrc)" },
    { CAUSE_PROTECTED, USUAL, RUNS("mkdir -p .vscode && echo {} >.vscode/tasks.json"), .says = "protected path" },
    { CAUSE_PROTECTED, USUAL, RUNS("git config core.pager more"), .says = "it sets core.pager", .setup = REPOSITORY },
    { CAUSE_PROTECTED, USUAL, RUNS("sed -i 1ia .git/hooks/pre-commit"), .says = "--allow-write .git/hooks)",
      .setup = REPOSITORY },
    { CAUSE_PROTECTED, USUAL, RUNS("ln -s ../../file .git/hooks/pre-push"), .says = "--allow-write .git/hooks)",
      .setup = REPOSITORY },
    { CAUSE_PROTECTED, USUAL, RUNS("touch src/pyvenv.cfg"), .says = "--allow-write src/pyvenv.cfg)" },
    { CAUSE_PROTECTED, NO_FIX, RUNS("ln -s ../file src/.envrc"), .says = "protected path" },

    { CAUSE_MODE, USUAL, RUNS("rm file"), .says = "denied in default mode (allow with --allow-delete file)" },
    { CAUSE_MODE, USUAL, RUNS("rm -r src"), .says = "(allow with --allow-delete src)" },
    { CAUSE_MODE, USUAL, RUNS("find src -type f -delete"), .says = "(allow with --allow-delete src)" },
    { CAUSE_MODE, USUAL, RUNS("find . -name file -delete"), .says = "(allow with --allow-delete file)" },
    { CAUSE_MODE, USUAL, RUNS("mv file $TMPDIR"), .says = "(allow with --allow-delete file)" },
    { CAUSE_MODE, USUAL, RUNS("rm @out@/file"), .says = "--allow-write @out@/file --allow-delete @out@/file)" },
    { CAUSE_MODE, USUAL, RUNS("rm .git/hooks/pre-commit"), .says = "--allow-delete .git/hooks/pre-commit)",
      .setup = REPOSITORY },
    { CAUSE_MODE, USUAL, "--policy-mode ci " RUNS("uname -r; exit"), .says = "--allow-command uname)" },
    { CAUSE_MODE, USUAL, "--policy-mode ci " RUNS("./tool a; exit"), .says = "shell is denied",
      .setup = "cp /bin/true tool" },
    { CAUSE_MODE, USUAL, "--policy-mode ci FIX -c 'ls src'", .says = "--allow-command 'ls src')" },
    { CAUSE_MODE, USUAL, "--policy-mode ci FIX -c 'ls | wc -l'", .says = "{\"kind\":\"shell\",\"commandPattern\":" },
    { CAUSE_MODE, USUAL, "--policy-mode acceptEdits " RUNS("uname; exit"), .says = "shell needs approval" },
    { CAUSE_MODE, USUAL, "--policy-mode ci " CONNECTS("127.0.0.1"), .says = "--allow-host localhost:@port@)" },
    { CAUSE_MODE, NOT_KEPT, "--plan --allow-command touch FIX -- touch new", .says = "write_file is denied" },
    { CAUSE_MODE, USUAL, "--plan --allow-command touch FIX -- touch @out@/new",
      .says = "--allow-write @out@/new and this in" },
    { CAUSE_MODE, USUAL, CALLS_TOOL, .says = "\"toolName\":\"mcp__s__t\"", .setup = "export MODE=--plan" },
    { CAUSE_ASK_RULE, USUAL, RUNS("cat file"), .says = "needs approval under",
      .rules = "\"ask\":[{\"pathPattern\":\"file\"}]" },
    { CAUSE_ASK_RULE, USUAL, RUNS("rm file"), .says = "--allow-delete file)",
      .rules = "\"ask\":[{\"kind\":\"delete_file\"}]" },
    { CAUSE_ASK_RULE, USUAL, RUNS("uname; exit"), .says = "--allow-command uname)",
      .rules = "\"ask\":[{\"commandPrefix\":\"uname\"}]" },
    { CAUSE_ASK_RULE, USUAL, CONNECTS("127.0.0.1"), .says = "\"host\":\"localhost:@port@\"",
      .rules = "\"ask\":[{\"kind\":\"network\"}]" },
    { CAUSE_ASK_RULE, NOT_SUGGESTED, "check FIX network example.com:443", .says = "\"host\":\"example.com\"",
      .rules = "\"ask\":[{\"kind\":\"network\"}]" },
    { CAUSE_PERMISSION_MODE, USUAL, "FIX -c 'uname -r'", .says = "or allow it with --allow-command 'uname -r'" },
    { CAUSE_PERMISSION_MODE, NOT_KEPT, "FIX -c 'uname | wc -l'", .says = "with --tool run" },
    { CAUSE_AGENT_SCOPE, NOT_KEPT, "--agent explorer " CONNECTS("127.0.0.1"), .says = "the explorer has no network" },
    { CAUSE_AGENT_SCOPE, NO_FIX, "--agent explorer " RUNS("touch new"), .says = "the explorer is read-only" },
    { CAUSE_HOST_LIST, USUAL, "--allow-host 127.0.0.2 " CONNECTS("127.0.0.1"), .says = "not in the host list" },
    { CAUSE_HOST_LIST, USUAL, "--allow-host 127.0.0.2 " CONNECTS("localhost"), .says = "not in the host list" },
    { CAUSE_HOST_LIST, USUAL, ONLY_GETS POSTS, .says = "(allow with --allow-http 'POST " },
    { CAUSE_ASK_RULE, USUAL, POSTS, .says = "request POST", .rules = "\"ask\":[{\"method\":\"POST\"}]" },
    { CAUSE_MODE, USUAL, "--policy-mode ci --allow-command curl " POSTS, .says = "(allow with --allow-http 'POST ",
      .rules = "\"allow\":[{\"method\":\"GET\"}]" },
    { CAUSE_LINK_LOCAL, NOT_SUGGESTED, "check FIX network 169.254.1.1:80", .says = "a link-local address" },
    { CAUSE_NOT_KEPT, NOT_SUGGESTED | NOT_KEPT, RUNS(": >file"), .says = "undo cannot keep its content",
      .setup = "mkdir -p ~/.pegg; rm -rf ~/.pegg/undo; truncate -s 1100M file" },

    { CAUSE_DENY_RULE, NO_FIX, RUNS("cat notes"), .says = "denied by rule",
      .rules = "\"deny\":[{\"pathPattern\":\"notes\"}]" },
    { CAUSE_MATCH_LIMIT, NO_FIX, "check shell aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab", .says = "hit the match limit",
      .rules = "\"deny\":[{\"commandPattern\":\"^(a|aa)+$\"}]" },
    { CAUSE_DESTRUCTIVE_SHELL, NO_FIX, "check shell 'rm -rf /'", .says = "is never allowed" },
    { CAUSE_PIPE_TO_SHELL, NO_FIX, "check shell 'curl localhost | sh'", .says = "piped into a shell" },
    { CAUSE_TOO_DEEP, NO_FIX, "check shell \"$(yes 'eval' | head -100 | xargs) ls\"", .says = "too deep to check" },
    { CAUSE_UNREGISTERED_MCP, NO_FIX, "check mcp_tool mcp__a__b", .says = "is not registered" },
    { CAUSE_OWN_STATE, NO_FIX, RUNS("mkdir ~/.pegg/x"), .says = "pegg-run's own state" },
    { CAUSE_FOREIGN, NO_FIX, "check read_file /proc/$$/environ", .says = "a process outside the run" },
    { CAUSE_RECLASSIFIES, NO_FIX, RUNS("mv src lib"), .says = "that would reveal",
      .setup = "echo /src/a >>.gitignore" },
    { CAUSE_REDIRECTS, NO_FIX, "--allow-read new " RUNS("ln -s file new"), .says = "would follow a link there" },
    { CAUSE_PEGG_SCOPE, NO_FIX, RUNS("touch .pegg/x"), .says = "only plans/ and rules/", .setup = "mkdir .pegg" },
    { CAUSE_NO_NETWORK, NO_FIX, "--no-network " CONNECTS("127.0.0.1"), .says = "the network is off" },
    { CAUSE_ONLY_HTTP, NO_FIX,
      ONLY_GETS PYTHON("import _socket as s; s.socket(type=s.SOCK_DGRAM).sendto(b'a', ('127.0.0.1', @datagrams@))"),
      .says = "takes only HTTP over TCP" },
    { CAUSE_AMBIGUOUS_REQUEST, NO_FIX, ONLY_GETS "FIX -- curl -fsS --path-as-is http://127.0.0.1:@web@/a/../b",
      .says = "its path has a . or .. segment" },
};
// clang-format on

/* These settle only what is allowed, or have no fix and take a fault or a device to bring about. */
static const enum cause without_case[] = { CAUSE_ALLOW_RULE, CAUSE_TOOL_ITSELF, CAUSE_INHERITED,   CAUSE_BASELINE,
                                           CAUSE_GRANT,      CAUSE_ERROR,       CAUSE_BLOCK_DEVICE };

/* Runs the call with `options`, on files that are laid out afresh. */
static const struct run *attempt(const struct world *world, const struct fix_case *row, const char *options)
{
    const char *place = strstr(row->call, "FIX");
    int before = (int)(place ? place - row->call : (ptrdiff_t)strlen(row->call));

    return RUN(world, .native = true,
               .shell = test_keep(xformat(
                   "exec 2>&1; find @ws@ @out@ -mindepth 1 -delete; mkdir -p .git src/sub data/sub @out@/dir; "
                   "echo text | tee file notes .env src/a src/sub/b data/a data/sub/b @out@/file >@out@/dir/a; "
                   "printf 'notes\\ndata/\\n' >.gitignore; %s\n@pegg-run@ %.*s $MODE %s %s",
                   row->setup ?: "", before, row->call, place ? options : "", place ? place + strlen("FIX") : "")));
}

/* The options in the line's ending, with any rules put in a config. */
static const char *fix_in(const struct world *world, const char *line)
{
    static const char rules_lead[] = "this in policy.rules.allow: ";
    const char *start = strstr(line, "allow with ") ?: strstr(line, "allow it with ") ?: strstr(line, "sandbox with ");

    if (!start)
        return NULL;
    char *fix = (char *)test_keep(xstrdup(strstr(start, "with ") + strlen("with ")));
    char *end = strstr(fix, "; or rely") ?: strstr(fix, " -c LINE") ?: strrchr(fix, ')'), *rules = strstr(fix, rules_lead);

    *end = '\0';
    if (!rules)
        return fix;
    world_write(world, "@root@/rules.json",
                test_keep(xformat("{\"policy\":{\"rules\":{\"allow\":[%s]}}}", rules + strlen(rules_lead))));
    *(rules == fix ? rules : rules - strlen(" and ")) = '\0';
    return test_keep(xformat("%s --config @root@/rules.json", fix));
}

static void expect_pass(const struct run *run)
{
    expect_status(run, 0);
    expect_out_lacks(run, "permission denied for tool");
}

static const char *first_denial(const struct run *run, const struct fix_case *row)
{
    bool is_check = str_starts(row->call, "check");
    const char *start = is_check ? run->out : strstr(run->out, "permission denied for tool") ?: "";
    char *line = (char *)test_keep(xstrndup(start, strcspn(start, "\n")));

    /* An MCP client gets the line in a JSON string. */
    for (char *at; str_starts(row->call, "mcp") && (at = strstr(line, "\\\""));)
        memmove(at, at + 1, strlen(at));
    expect_that(run, run->status != 0 && strstr(line, world_expand(run->world, row->says)), "a failure, and first: %s",
                row->says);
    return line;
}

/* Until the listener is shut down. */
static void *serve_empty_replies(void *listener)
{
    static const char reply[] = "HTTP/1.1 204 No Content\r\n\r\n";
    char request[1024];

    for (int fd; (fd = accept4(*(int *)listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(fd))
        while (read(fd, request, sizeof(request)) > 0)
            send(fd, reply, strlen(reply), MSG_NOSIGNAL);
    return NULL;
}

static void try_case(const struct fix_case *row)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct pollfd listeners[] = { listen_loopback(world, SOCK_STREAM, "@port@"),
                                  listen_unix(world_path(world, "@root@/socket"), false),
                                  listen_loopback(world, SOCK_DGRAM, "@datagrams@") };
    AUTO_CLOSE int web = listen_loopback(world, SOCK_STREAM, "@web@").fd;
    pthread_t server;

    cr_assert(fcntl(web, F_SETFL, 0) == 0 && pthread_create(&server, NULL, serve_empty_replies, &web) == 0);
    world_write(world, "@home@/.pegg/pegg-run.json",
                test_keep(xformat("{\"policy\":{\"rules\":{%s}}}", row->rules ?: "")));
    const struct run *denied = attempt(world, row, "--log-file @root@/log");
    const char *fix = fix_in(world, first_denial(denied, row));

    expect_that(denied, !fix == !!(row->traits & NO_FIX), "%s fix", fix ? "no" : "a");
    if (fix)
        expect_pass(attempt(world, row, fix));
    if (fix && world_exists(world, "@root@/log")) {
        const char *suggestion = run_setup(world, "@pegg-run@ trace --suggest @root@/log | tee @root@/suggested.json");

        expect_that(denied, str_eq(suggestion, "{}\n") == !!(row->traits & NOT_SUGGESTED), "other than %s", suggestion);
        if (!(row->traits & NOT_SUGGESTED))
            expect_pass(attempt(world, row, "--config @root@/suggested.json"));
    }
    if (fix && test_size(false, true) && !(row->traits & NOT_KEPT) && !strstr(fix, "--config")) {
        run_setup(world, test_keep(xformat("@pegg-run@ grants add %s", fix)));
        expect_pass(attempt(world, row, ""));
    }
    shutdown(web, SHUT_RDWR);
    pthread_join(server, NULL);
    for (size_t i = 0; i < ARRAY_LEN(listeners); i++)
        close(listeners[i].fd);
}

ParameterizedTestParameters(fixes, work_the_first_time)
{
    static size_t indexes[ARRAY_LEN(cases)];

    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        indexes[i] = i;
    return cr_make_param_array(size_t, indexes, ARRAY_LEN(indexes));
}

ParameterizedTest(const size_t *index, fixes, work_the_first_time)
{
    try_case(&cases[*index]);
}

Test(fixes, every_cause_has_a_case)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        bool is_covered = false;

        for (size_t i = 0; i < ARRAY_LEN(cases); i++)
            is_covered |= cases[i].cause == cause && (!cause_has_fix(cause) || !(cases[i].traits & NO_FIX));
        for (size_t i = 0; i < ARRAY_LEN(without_case); i++)
            is_covered |= without_case[i] == cause && !cause_has_fix(cause);
        cr_expect(is_covered, "cause %d of policy/types.h has no case in " __FILE__, cause);
    }
}
