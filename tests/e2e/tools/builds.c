/* Compilers and build systems. */
#include "tests/e2e/tools/job.h"

#define HELLO_C "#include <stdio.h>\nint main(void) { return puts(\"first\") < 0; }\n"

Test(builds, configure_and_make)
{
    static const struct job job = {
        .ignored = "Makefile\nconfig.h\nconfig.log\nconfig.status\nstamp-h1\n.deps/\n*.o\nhello\nautom4te.cache/\n",
        .files = {
            { "configure.ac", "AC_INIT([hello], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n"
                              "AC_CONFIG_HEADERS([config.h])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n" },
            { "Makefile.am", "bin_PROGRAMS = hello\nhello_SOURCES = hello.c\n" },
            { "hello.c", HELLO_C },
        },
        .setup = "autoreconf -i",
        .steps = {
            { "./configure", NULL },
            { "make && ./hello", "first" },
            { "sed -i s/first/second/ hello.c", NULL },
            { "make", NULL },
            { "./hello", "second" },
            { "make clean && ! test -e hello && ! test -e hello.o", NULL },
            { "make distclean && ! test -e Makefile", NULL },
        },
    };

    job_run(job_world(VARIANT_PLAIN), &job);
}

Test(builds, cmake_and_ninja)
{
    static const struct job job = {
        .ignored = "build/\n",
        .files = {
            { "CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(hello C)\nenable_testing()\n"
                                "add_executable(hello hello.c)\nadd_test(NAME hello COMMAND hello)\n" },
            { "hello.c", HELLO_C },
        },
        .steps = {
            { "cmake -S . -B build -G Ninja", NULL },
            { "ninja -C build", NULL },
            { "sed -i s/first/second/ hello.c && touch CMakeLists.txt", NULL },
            { "cmake --build build && build/hello", "second" },
            { "ctest --test-dir build", "100% tests passed" },
            { "rm -r build", NULL },
        },
    };

    job_run(job_world(VARIANT_USER), &job);
}

/* The dependency is found only through the user's own settings. */
Test(builds, cargo)
{
    static const struct job job = {
        .ignored = "/target\n",
        .files = {
            { "Cargo.toml", "[package]\nname = \"hello\"\nversion = \"0.1.0\"\n[dependencies]\ntwo = \"1\"\n" },
            { "src/main.rs", "extern crate two;\nfn main() { println!(\"got {}\", two::TWO); }\n"
                             "#[test]\nfn adds() { assert_eq!(1 + 1, two::TWO); }\n" },
            { "vendor/two/Cargo.toml", "[package]\nname = \"two\"\nversion = \"1.0.0\"\n" },
            { "vendor/two/.cargo-checksum.json", "{\"files\":{}}" },
            { "vendor/two/src/lib.rs", "pub const TWO: i32 = 2;\n" },
            { "@home@/.cargo/config.toml", "[source.crates-io]\nreplace-with = \"local\"\n[source.local]\n"
                                           "directory = \"@ws@/vendor\"\n[registry]\ntoken = \"hush\"\n" },
            { "@home@/.cargo/credentials.toml", "[registry]\ntoken = \"hush\"\n" },
        },
        .env = { "CARGO_NET_OFFLINE=true" },
        .steps = {
            { "cargo build", NULL },
            { "target/debug/hello", "got 2" },
            { "cargo test", "1 passed" },
            { "! grep -r hush \"$CARGO_HOME\" ~/.cargo/config.toml", NULL },
            { "cargo clean && ! test -e target/debug", NULL },
        },
    };

    job_run(job_world(VARIANT_PLAIN), &job);
}

Test(builds, go)
{
    static const struct job job = {
        .ignored = "/hello\n",
        .files = {
            { "go.mod", "module hello\n\ngo 1.19\n" },
            { "main.go", "package main\nimport \"fmt\"\nfunc main() { fmt.Println(\"first\") }\n" },
            { "main_test.go", "package main\nimport \"testing\"\nfunc TestTemp(t *testing.T) { t.TempDir() }\n" },
            { "@home@/.config/go/env", "GOPROXY=off\n" },
        },
        .steps = {
            { "go build", NULL },
            { "./hello", "first" },
            { "go test ./...", "ok" },
            { "go env GOPROXY", "off" },
            { "go clean && ! test -e hello", NULL },
        },
    };

    job_run(job_world(VARIANT_PLAIN), &job);
}

Test(builds, java)
{
    static const struct job job = {
        .ignored = "*.class\n",
        .files = {
            { "Hello.java", "class Hello { public static void main(String[] a) throws Exception {\n"
                            "System.out.println(\"removed \" + java.io.File.createTempFile(\"tmp\", null).delete());\n"
                            "} }\n" },
        },
        .steps = {
            { "javac Hello.java", NULL },
            { "java Hello", "removed true" },
        },
    };

    job_run(job_world(VARIANT_PLAIN), &job);
}

/* The layouts of pyenv, rustup and nvm: what is on PATH hands over to files elsewhere in the toolchain. */
Test(builds, toolchains_in_the_home_folder)
{
    static const struct job job = {
        .files = {
            { "@home@/.pyenv/shims/python", "#!/bin/sh\nexec ~/.pyenv/versions/$(cat ~/.pyenv/version)/bin/python \"$@\"\n" },
            { "@home@/.pyenv/version", "3\n" },
            { "@home@/.pyenv/versions/3/lib/greeting.py", "print('from pyenv')\n" },
            { "@home@/.cargo/bin/rustc", "#!/bin/sh\nexec ~/.rustup/toolchains/$(cat ~/.rustup/settings.toml)/bin/rustc\n" },
            { "@home@/.rustup/settings.toml", "stable\n" },
            { "@home@/.rustup/toolchains/stable/bin/rustc", "#!/bin/sh\necho from rustup\n" },
            { "@home@/.nvm/versions/node/v1/lib/node_modules/tool/cli.js", "#!/usr/bin/env node\nrequire('./main')\n" },
            { "@home@/.nvm/versions/node/v1/lib/node_modules/tool/main.js", "console.log('from nvm')\n" },
        },
        .setup = "cd && mkdir .pyenv/versions/3/bin .nvm/versions/node/v1/bin && "
                 "cp /usr/bin/python3 .pyenv/versions/3/bin/python && "
                 "ln -s ../lib/node_modules/tool/cli.js .nvm/versions/node/v1/bin/tool",
        .env = { "PATH=@home@/.pyenv/shims:@home@/.cargo/bin:@home@/.nvm/versions/node/v1/bin:/usr/local/bin:/usr/bin:/bin",
                 "PYTHONPATH=@home@/.pyenv/versions/3/lib" },
        .steps = {
            { "python -c 'import greeting'", "from pyenv" },
            { "rustc", "from rustup" },
            { "tool", "from nvm" },
        },
    };

    job_run(job_world(VARIANT_PLAIN), &job);
}
