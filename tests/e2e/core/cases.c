/*
 * Besides the files below, a case can name what is outside the run: listeners at unix:@out@/socket, unix:socket,
 * abstract:@abstract@, 127.0.0.1:@tcp@ and 127.0.0.1:@udp@, and the process @pid@.
 */
#include "tests/e2e/core/cases.h"

void core_furnish(const struct world *world)
{
    static const char *const files[][2] = {
        { "README.md", "readme" },
        { ".env", "secret" },
        { ".env.example", "example" },
        { ".gitignore", "private.txt\nvault/\n*.secret\n!public.secret\nshown.txt\n" },
        { ".peggignore", "plans.txt\n!shown.txt\n" },
        { "private.txt", "secret" },
        { "plans.txt", "secret" },
        { "shown.txt", "shown" },
        { "vault/key", "secret" },
        { "docs/.gitignore", "/draft\n" },
        { "docs/draft", "secret" },
        { "docs/guide", "guide" },
        { "docs/a.secret", "secret" },
        { "docs/public.secret", "public" },
        { "src/main.c", "main" },
        { ".pegg/notes", "notes" },
        { ".pegg/plans/plan", "plan" },
        { ".pegg/rules/rule", "rule" },
        { "@out@/file", "outside" },
        { "@out@/other", "other" },
        { "@ws@-copy/file", "sibling" },
        { "@root@/above", "above" },
        { "@home@/diary", "diary" },
    };

    for (size_t i = 0; i < ARRAY_LEN(files); i++)
        world_write(world, files[i][0], files[i][1]);
    world_folder(world, "empty");
    world_folder(world, "@out@/empty");
    world_symlink(world, "link", "README.md");
    world_symlink(world, "dangling", "target");
    world_symlink(world, "loop", "loop");
    world_symlink(world, "source", "src");
    world_symlink(world, "exit", "../elsewhere");
    world_script(world, "tool", "#!/bin/sh\nexit 3\n");
    world_script(world, "@out@/tool", "#!/bin/sh\nexit 4\n");
}

#define SAME(text, result, ...)                                           \
    {                                                                     \
        .kind = CASE_SAME, .steps = text, .expected = result, __VA_ARGS__ \
    }
#define DIFFERS(text, result, ...)                                           \
    {                                                                        \
        .kind = CASE_DIFFERS, .steps = text, .expected = result, __VA_ARGS__ \
    }
#define DENIED(text, line, ...)                                           \
    {                                                                     \
        .kind = CASE_DENIED, .steps = text, .expected = line, __VA_ARGS__ \
    }
#define WITH(...) .options = { __VA_ARGS__ }
#define EXPLORER WITH("--agent", "explorer")
#define PLANNER WITH("--agent", "planner")
#define OFFLINE WITH("--no-network")
#define NAME_64 "0123456789012345678901234567890123456789012345678901234567890123"
#define NAME_192 NAME_64 NAME_64 NAME_64
#define DESCEND "mkdir " NAME_192 "; chdir " NAME_192 "; "

const struct core_case core_cases[] = {
    /* The workspace is open. */
    SAME("read README.md", "ok readme"),
    SAME("read @ws@/src/../README.md", "ok readme"),
    SAME("read ../project/link", "ok readme"),
    SAME("chdir src; read main.c", "ok main"),
    SAME("mkdir gone 755; chdir gone; rmdir ../gone; read ../README.md", "ok readme"),
    SAME("mkdir gone; chdir gone; rmdir ../gone; mkdir @ws@/gone; write new text", "ENOENT"),
    SAME("chdir /; read .@ws@/README.md", "ok readme"),
    SAME(DESCEND DESCEND DESCEND "write " NAME_192 " text; read " NAME_192, "ok text"),
    SAME("base src; write new text; read ../src/new", "ok text"),
    SAME("fopen README.md r+; fopen new w", "ok"),
    SAME("append README.md more; read README.md", "ok readmemore"),
    SAME("truncate README.md 4; read README.md", "ok read"),
    SAME("chmod README.md 0600; chown README.md; lchown link; stat README.md", "ok file 0600 6"),
    SAME("utimes README.md 1000; mtime README.md", "ok 1000"),
    SAME("open README.md rdonly; fchmod 0640; fchown; futimes 2000; mtime README.md", "ok 2000"),
    SAME("link README.md second; append second more; read README.md", "ok readmemore"),
    SAME("access README.md r,w; access tool x; access src r,w,x", "ok"),
    SAME("exec ./tool", "ok status 3"),
    SAME("spawn ./tool", "ok status 3"),
    SAME("read README.md; close-all; read src/main.c", "ok main"),

    /* Allowed calls behave as the kernel's do. */
    SAME("read missing", "ENOENT"),
    SAME("read ''", "ENOENT"),
    SAME("read missing/../README.md", "ENOENT"),
    SAME("read README.md/x", "ENOTDIR"),
    SAME("read README.md/", "ENOTDIR"),
    SAME("read link/", "ENOTDIR"),
    SAME("read src", "EISDIR"),
    SAME("read loop", "ELOOP"),
    SAME("read " NAME_64 NAME_64 NAME_64 NAME_64, "ENAMETOOLONG"),
    SAME("write src text", "EISDIR"),
    SAME("write new/ text", "EISDIR"),
    SAME("symlink README.md/ new; write new text", "EISDIR"),
    SAME("write missing/new text", "ENOENT"),
    SAME("open README.md wronly,creat,excl", "EEXIST"),
    SAME("open dangling wronly,creat,excl", "EEXIST"),
    SAME("open link rdonly,nofollow", "ELOOP"),
    SAME("open source/ rdonly,nofollow; open source/main.c rdonly,nofollow", "ok"),
    SAME("open link path,nofollow", "ok"),
    SAME("open README.md rdonly,directory", "ENOTDIR"),
    SAME("open README.md wronly,append,cloexec; fflags", "ok wronly,append,cloexec"),
    SAME("open README.md rdonly; fflags", "ok rdonly"),
    SAME("open README.md rdonly; fnumber", "ok 3"),
    SAME("open README.md rdonly; fwrite text", "EBADF"),
    SAME("open . rdwr,tmpfile; fwrite text; fdup 9; link /proc/self/fd/9 new follow; read new", "ok text"),
    SAME("read dangling", "ENOENT"),
    SAME("write dangling text; read target", "ok text"),
    SAME("mkdir dangling", "EEXIST"),
    SAME("umask 027; creat new; stat new", "ok file 0640 0"),
    SAME("umask 0; creat new 0666; stat new", "ok file 0666 0"),
    SAME("creat first; umask 077; mkdir new/; stat new", "ok folder 0700"),
    SAME("umask 062; mkfifo new; stat new", "ok fifo 0604"),
    SAME("creat new 0; fwrite text; stat new", "ok file 0000 4"),
    SAME("mkfifo new; open new wronly,nonblock", "ENXIO"),
    SAME("mkfifo new; open new rdonly,nonblock; append new text; fread", "ok text"),
    SAME("mkdir src", "EEXIST"),
    SAME("symlink anything README.md", "EEXIST"),
    SAME("link README.md link", "EEXIST"),
    SAME("link src new", "EPERM"),
    SAME("unlink missing", "ENOENT"),
    SAME("mkdir new; unlink new", "EISDIR"),
    SAME("creat new; unlink new/", "ENOTDIR"),
    SAME("creat new; rmdir new", "ENOTDIR"),
    SAME("mkdir new; rmdir new/.", "EINVAL"),
    SAME("mkdir new; creat new/file; rmdir new", "ENOTEMPTY"),
    SAME("rename README.md link noreplace", "EEXIST"),
    SAME("rename README.md src/main.c exchange; read README.md", "ok main"),
    SAME("rename src src/inner", "EINVAL"),
    SAME("rename README.md new/", "ENOTDIR"),
    SAME("mkdir new; chdir new; rmdir ../new; creat file", "ENOENT"),
    SAME("base src; rename ../src ../lib; read main.c", "ok main"),
    SAME("read README.md/..", "ENOTDIR"),
    SAME("truncate src 0", "EISDIR"),
    SAME("access README.md x", "EACCES"),
    SAME("exec ./README.md", "EACCES"),
    SAME("exec ./missing", "ENOENT"),
    SAME("write /dev/stdout text", "textok"),
    SAME("open /dev/stdin rdonly", "ok"),
    SAME("read /proc/self/comm", "ok @probe@\\n"),
    SAME("read /proc/thread-self/comm", "ok @probe@\\n"),
    SAME("chdir src; read /proc/self/cwd/main.c", "ok main"),
    SAME("open README.md rdonly; fdup 9; read /dev/fd/9", "ok readme"),
    SAME("open new rdwr,creat; fwrite text; fdup 9; unlink new; read /proc/self/fd/9", "ok text"),

    /* Bounds, by every spelling and every call. */
    DENIED("read @out@/file", "read @out@/file: out of bounds (allow with --allow-read @out@/file)"),
    DENIED("read ../elsewhere/file", "read @out@/file: out of bounds"),
    DENIED("read exit/file", "read @out@/file: out of bounds"),
    DENIED("read exit/../above", "read @root@/above: out of bounds"),
    DENIED("read /proc/self/cwd/../elsewhere/file", "read @out@/file: out of bounds"),
    DENIED("read /proc/self/root@out@/file", "read @out@/file: out of bounds"),
    DENIED("base src; read ../../elsewhere/file", "read @out@/file: out of bounds"),
    DENIED("symlink @out@/file new; read new", "read @out@/file: out of bounds"),
    DENIED("open @out@/file path; fdup 9; read /dev/fd/9", "read @out@/file: out of bounds"),
    DENIED("read @ws@-copy/file", "out of bounds"),
    DENIED("read @home@/diary", "out of bounds"),
    DENIED("fopen @out@/file r", "out of bounds"),
    DENIED("list @out@", "out of bounds"),
    DENIED("write @out@/file text", "out of bounds (allow with --allow-write @out@/file)"),
    DENIED("creat @out@/new", "out of bounds"),
    DENIED("creat ../new", "out of bounds"),
    DENIED("symlink @out@/new new; write new text", "out of bounds"),
    DENIED("open @out@ wronly,tmpfile", "out of bounds"),
    DENIED("truncate @out@/file 0", "out of bounds"),
    DENIED("mkdir @out@/new", "out of bounds"),
    DENIED("mkfifo @out@/new", "out of bounds"),
    DENIED("symlink file @out@/new", "out of bounds"),
    DENIED("link @out@/file new", "out of bounds"),
    DENIED("link README.md @out@/new", "out of bounds"),
    DENIED("rename @out@/file new", "@out@/file"),
    DENIED("creat new; rename new @out@/new", "out of bounds"),
    DENIED("unlink @out@/file", "@out@/file"),
    DENIED("rmdir @out@/empty", "@out@/empty"),
    DENIED("chmod @out@/file 0600", "out of bounds"),
    DENIED("chown @out@/file", "out of bounds"),
    DENIED("utimes @out@/file 1000", "out of bounds"),
    DENIED("setxattr @out@/file text", "out of bounds"),
    DENIED("listen unix:@out@/new", "out of bounds"),
    DENIED("exec @out@/tool", "@out@/tool"),
    DENIED("spawn @out@/tool", "@out@/tool"),
    DENIED("access @out@/file r", "out of bounds"),
    DIFFERS("access @out@/file w", "EACCES"),
    SAME("stat @out@/file", "ok file 0644 7"),
    SAME("read @out@/missing", "ENOENT"),
    SAME("unlink @out@/missing", "ENOENT"),
    DIFFERS("list ..", "ok project"),

    /* Grants. */
    SAME("read @out@/file", "ok outside", WITH("--allow-read", "@out@/file")),
    SAME("read exit/other", "ok other", WITH("--allow-read", "../elsewhere")),
    SAME("list @out@", "ok empty file other socket tool", WITH("--allow-read", "@out@")),
    SAME("exec @out@/tool", "ok status 4", WITH("--allow-read", "@out@")),
    SAME("read @out@/file; read @home@/diary", "ok diary",
         WITH("--allow-read", "@out@", "--allow-read", "@home@/diary")),
    DENIED("read @out@/other", "out of bounds", WITH("--allow-read", "@out@/file")),
    DENIED("write @out@/file text", "--allow-write", WITH("--allow-read", "@out@")),
    DENIED("open @out@/file rdonly,trunc", "--allow-write", WITH("--allow-read", "@out@")),
    DENIED("open @out@/file rdonly; fchmod 0600", "--allow-write", WITH("--allow-read", "@out@")),
    DENIED("open @out@/file rdonly; fdup 9; write /dev/fd/9 text", "--allow-write", WITH("--allow-read", "@out@")),
    DENIED("link @out@/file new", "@out@/file", WITH("--allow-read", "@out@")),
    SAME("append @out@/file more; read @out@/file", "ok outsidemore", WITH("--allow-write", "@out@/file")),
    SAME("write @out@/new text; read @out@/new", "ok text", WITH("--allow-write", "@out@/new")),
    SAME("mkdir @out@/a; creat @out@/a/b; unlink @out@/a/b", "ok", WITH("--allow-write", "@out@")),
    DENIED("creat @out@/new", "out of bounds", WITH("--allow-write", "@out@/file")),
    DENIED("unlink @out@/file", "--allow-delete", WITH("--allow-write", "@out@")),

    /* The baseline. */
    SAME("access /etc/passwd r; open /etc/passwd rdonly; base /usr/bin; exec /bin/true", "ok"),
    SAME("write /dev/null text; open /dev/zero rdonly; open /dev/urandom rdonly", "ok"),
    SAME("open /proc/meminfo rdonly; open /proc/self/status rdonly; open /dev/ptmx rdwr", "ok"),
    SAME("open /tmp/@abstract@ rdwr,creat,excl 0600; fwrite text; unlink /tmp/@abstract@", "ok"),
    SAME("open /dev/shm/@abstract@ rdwr,creat,excl 0600; unlink /dev/shm/@abstract@", "ok"),
    SAME("open @home@/.gitconfig rdonly", "ok", .setup = "echo '[user]' >~/.gitconfig"),
    DENIED("write @home@/.gitconfig text", ".gitconfig", .setup = "echo '[user]' >~/.gitconfig"),
    DENIED("read @home@/.aws/credentials", ".aws/credentials", .setup = "mkdir ~/.aws; echo key >~/.aws/credentials"),
    DIFFERS("read @home@/.npmrc", "EACCES", .setup = "echo fund=false >~/.npmrc"),
    DIFFERS("access @home@/.npmrc f", "EACCES", .setup = "echo fund=false >~/.npmrc"),
    DIFFERS("access ../package.json f", "EACCES", .setup = "echo {} >../package.json"),
    SAME("access package.json f; access .env f; access @out@/file f", "ok", .setup = "echo {} >package.json"),
    SAME("access ../package.json f", "ENOENT"),

    /* Hidden files. */
    DENIED("read .env", "read .env: "),
    DENIED("read private.txt", "read private.txt: ignored by .gitignore:1 (allow with --allow-read private.txt)"),
    DENIED("read vault/key", "ignored by .gitignore:2"),
    DENIED("list vault", "ignored by .gitignore:2"),
    DENIED("read docs/a.secret", "ignored by .gitignore:3"),
    DENIED("read docs/draft", "ignored by docs/.gitignore:1"),
    DENIED("read plans.txt", "ignored by .peggignore:1"),
    DENIED("read src/.env.local", ".env.local", .setup = "echo secret >src/.env.local"),
    DENIED("read plans.txt", "ignored by .peggignore:1", .setup = "echo '!plans.txt' >>.gitignore"),
    DENIED("read .env", "read .env: ", .setup = "echo '!.env' >>.gitignore"),
    DENIED("read @ws@/docs/../private.txt", "ignored by"),
    DENIED("symlink private.txt new; read new", "ignored by"),
    DENIED("open private.txt path; fdup 9; read /proc/self/fd/9", "ignored by"),
    DENIED("write private.txt text", "ignored by"),
    DENIED("truncate private.txt 0", "ignored by"),
    DENIED("chmod private.txt 0600", "ignored by"),
    DENIED("link private.txt new", "ignored by"),
    DENIED("rename private.txt new", "private.txt"),
    DENIED("creat new; rename new private.txt", "private.txt"),
    DENIED("rename vault new", "vault"),
    DENIED("unlink private.txt", "private.txt", WITH("--allow-delete", ".")),
    DENIED("rename private.txt new", "private.txt", WITH("--allow-delete", "private.txt")),
    DENIED("write .gitignore none; read private.txt", "ignored by"),
    DENIED("access private.txt r", "ignored by"),
    SAME("stat private.txt", "ok file 0644 6"),
    SAME("read missing.secret", "ENOENT"),
    SAME("read .env.example", "ok example"),
    SAME("read docs/public.secret", "ok public"),
    SAME("read shown.txt", "ok shown"),
    SAME("write new.secret text; read new.secret; unlink new.secret", "ok"),
    SAME("read .env", "ok secret", WITH("--allow-read", ".env")),
    SAME("read vault/key", "ok secret", WITH("--allow-read", "vault")),
    DENIED("read .env", "read .env: ", WITH("--allow-read", "@ws@")),
    DENIED("write .env text", ".env", WITH("--allow-read", ".env")),

    /* Listings. */
    SAME("list src", "ok main.c"),
    DIFFERS("list docs", "ok .gitignore guide public.secret"),
    DIFFERS("list .", "ok .env.example .gitignore .pegg .peggignore README.md dangling docs empty exit link loop "
                      "shown.txt socket source src tool"),
    DIFFERS("list docs", "ok .gitignore draft guide public.secret", WITH("--allow-read", "docs/draft")),
    DIFFERS("list empty", "ok last", .setup = "cd empty; touch last $(seq -f %g.secret 300)"),

    /* Delete means removing something of the user's. */
    DENIED("unlink README.md", "--allow-delete README.md"),
    DENIED("unlink link", "--allow-delete link"),
    DENIED("rmdir empty", "--allow-delete empty"),
    DENIED("write README.md text; unlink README.md", "--allow-delete"),
    SAME("rename README.md new; unlink new", "ok", WITH("--quiet")),
    DENIED("creat new; rename new README.md; unlink README.md", "--allow-delete"),
    SAME("rename README.md new.secret", "ok"),
    SAME("creat new; unlink new", "ok"),
    SAME("mkdir new; symlink x new/link; rename new moved; unlink moved/link; rmdir moved", "ok"),
    SAME("write new text; rename new README.md; read README.md", "ok text"),
    SAME("rename README.md src/moved; rename src lib; read lib/moved", "ok readme"),
    SAME("unlink README.md", "ok", WITH("--allow-delete", "README.md", "--quiet")),

    /* .pegg */
    SAME("read .pegg/notes", "ok notes"),
    SAME("write .pegg/plans/new text; append .pegg/rules/rule more", "ok"),
    DENIED("write .pegg/notes text", ".pegg/notes"),
    DENIED("creat .pegg/new", ".pegg/new"),
    DENIED("creat .pegg/plans/../new", ".pegg/new"),
    DENIED("mkdir .pegg/plans-old", ".pegg/plans-old"),
    DENIED("rename .pegg new", ".pegg"),

    /* The explorer. */
    SAME("list src; read .pegg/notes; write /dev/null text; read README.md", "ok readme", EXPLORER),
    DENIED("read .env", "read .env: ", EXPLORER),
    DENIED("creat new", "explorer", EXPLORER),
    DENIED("append README.md text", "explorer", EXPLORER),
    DENIED("open README.md rdonly,trunc", "explorer", EXPLORER),
    DENIED("truncate README.md 0", "explorer", EXPLORER),
    DENIED("mkdir new", "explorer", EXPLORER),
    DENIED("mkfifo new", "explorer", EXPLORER),
    DENIED("symlink README.md new", "explorer", EXPLORER),
    DENIED("link README.md new", "explorer", EXPLORER),
    DENIED("rename README.md new", "explorer", EXPLORER),
    DENIED("listen unix:new", "explorer", EXPLORER),
    DENIED("chmod README.md 0600", "explorer", EXPLORER),
    DENIED("chown README.md", "explorer", EXPLORER),
    DENIED("lchown link", "explorer", EXPLORER),
    DENIED("utimes README.md 1000", "explorer", EXPLORER),
    DENIED("setxattr README.md text", "explorer", EXPLORER),
    DENIED("open README.md rdonly; fchmod 0600", "explorer", EXPLORER),
    DENIED("open README.md rdonly; fchown", "explorer", EXPLORER),
    DENIED("open README.md rdonly; futimes 1000", "explorer", EXPLORER),
    DENIED("open README.md rdonly; fsetxattr text", "explorer", EXPLORER),
    DENIED("write .pegg/plans/plan text", "explorer", EXPLORER),
    DENIED("connect 127.0.0.1:@tcp@", ":@tcp@: the explorer has no network", EXPLORER),
    DENIED("write @out@/file text", "explorer", WITH("--agent", "explorer", "--allow-write", "@out@")),
    DENIED("unlink README.md", "explorer", WITH("--agent", "explorer", "--policy-mode", "bypassPermissions")),

    /* The planner. */
    SAME("read README.md; write .pegg/plans/new text; append .pegg/plans/plan more", "ok", PLANNER),
    SAME("write .pegg/plans/new text", "ok", WITH("--agent", "planner", "--plan", "--allow-command", "@probe@")),
    SAME("mkdir .pegg; mkdir .pegg/plans; creat .pegg/plans/new", "ok", PLANNER, .setup = "mv .pegg old"),
    DENIED("write README.md text", "planner", PLANNER),
    DENIED("write .pegg/rules/rule text", "planner", PLANNER),
    DENIED("symlink ../../README.md .pegg/plans/new; write .pegg/plans/new text", "planner", PLANNER),
    DENIED("rename README.md .pegg/plans/new", "planner", PLANNER),
    DENIED("creat new", "planner", WITH("--agent", "planner", "--allow-write", "@ws@")),

    /* Unix sockets. */
    DENIED("connect unix:@out@/socket", "--allow-socket @out@/socket"),
    DENIED("connect unix:socket", "--allow-socket"),
    DENIED("connect abstract:@abstract@", "@abstract@"),
    DENIED("connect unix:@out@/socket", "--allow-socket", WITH("--allow-write", "@out@")),
    SAME("connect unix:@out@/socket", "ok", WITH("--allow-socket", "@out@/socket")),
    SAME("connect unix:missing", "ENOENT"),
    SAME("listen unix:new; connect own; fwrite text; accept; fread", "ok text"),
    SAME("listen abstract:@abstract@-own; connect own; fwrite text; accept; fread", "ok text"),

    /* The network. */
    SAME("connect 127.0.0.1:@tcp@", "ok"),
    SAME("sendto 127.0.0.1:@udp@ text; sendmsg 127.0.0.1:@udp@ text", "ok"),
    DENIED("connect 127.0.0.1:@tcp@", ":@tcp@: ", OFFLINE),
    SAME("socketpair text; fread", "ok text", OFFLINE),
    SAME("listen 127.0.0.1:0; connect own; fwrite text; accept; fread", "ok text", OFFLINE),
    SAME("listen unix:new; connect own", "ok", OFFLINE),
    DENIED("sendto 127.0.0.1:@udp@ text", "network", OFFLINE),

    /* Other processes. */
    SAME("kill self 18", "ok"),
    DIFFERS("kill @pid@ 18", "EPERM"),
    DENIED("read /proc/@pid@/environ", "/proc/@pid@"),
};

const size_t core_case_count = ARRAY_LEN(core_cases);
