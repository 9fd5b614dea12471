/* cargo, Go and CMake. */
#include "tests/e2e/lived/lived.h"

Test(heavy, cargo)
{
    const struct lived project = {
        .needs = "cargo",
        .ignored = "debug\ntarget\n**/*.rs.bk\n*.pdb\n",
        .files = {
            { "Cargo.toml", "[package]\nname = \"hello\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
                            "[dependencies]\ntwo = { path = \"two\" }\n[workspace]\n" },
            { "build.rs", "fn main() { let out = std::env::var(\"OUT_DIR\").unwrap();\n"
                          "std::fs::write(out + \"/n.rs\", \"40\").unwrap(); }\n" },
            { "src/main.rs", "fn main() { println!(\"got {}\", include!(concat!(env!(\"OUT_DIR\"), \"/n.rs\")) + two::TWO); }\n"
                             "#[test]\nfn adds() { assert_eq!(1 + 1, two::TWO); }\n" },
            { "two/Cargo.toml", "[package]\nname = \"two\"\nversion = \"1.0.0\"\n" },
            { "two/src/lib.rs", "pub const TWO: i32 = 2;\n" },
            { "@home@/.cargo/credentials.toml", "[registry]\ntoken = \"@secret@\"\n" },
        },
        .env = { "PATH=/usr/bin:/bin", "CARGO_NET_OFFLINE=true" },
        .outputs = { "target", "target/debug" },
        .varies = { "target" },
        .steps = {
            OUTSIDE("cargo build && cargo test"),
            { "target/debug/hello && cat target/debug/hello.d", .out = "got 42" },
            { "cargo build -v 2>&1", .out = "Fresh hello" },
            { "sed -i s/got/now/ src/main.rs && cargo run -q && cargo test -q", .out = "now 42" },
            OUTSIDE("cargo build -v 2>&1", .out = "Fresh hello"),
            { .line = "cargo clean && cargo build -q" },
            OUTSIDE("cargo run -q", .out = "now 42"),
        },
    };

    lived_run(job_world(VARIANT_PLAIN), &project);
}

Test(heavy, go)
{
    const struct lived project = {
        .needs = "go",
        .ignored = "*.exe\n*.so\n*.test\n*.out\ncoverage.*\n*.coverprofile\ngo.work\ngo.work.sum\n/bin/\n",
        .files = {
            { "go.mod", "module example.org/hello\n\ngo 1.19\n" },
            { "main.go", "package main\n\nimport \"example.org/words\"\n\nfunc main() { println(words.Word) }\n" },
            { "main_test.go", "package main\n\nimport \"testing\"\n\nfunc TestMain_(t *testing.T) { main() }\n" },
            { "words/go.mod", "module example.org/words\n\ngo 1.19\n" },
            { "words/words.go", "package words\n\nconst Word = \"first\"\n" },
            { "@home@/.config/go/env", "GOPROXY=off\n" },
        },
        .outputs = { "bin" },
        .varies = { "bin" },
        .steps = {
            OUTSIDE("go work init . words && go build -o bin/hello && go test -coverprofile coverage.out"),
            { "go tool cover -func coverage.out", .out = "100.0%" },
            { "sed -i s/first/second/ words/words.go && go build -o bin/hello && bin/hello 2>&1", .out = "second" },
            { "go vet ./... && go test -coverprofile coverage.out", .out = "PASS" },
            { .line = "mkdir more && cd more && go mod init example.org/more && go work use ." },
            OUTSIDE("go list -m && go run . 2>&1", .out = "more\nexample.org/words\nsecond"),
        },
    };

    lived_run(job_world(VARIANT_PLAIN), &project);
}

Test(heavy, cmake)
{
    const struct lived project = {
        .needs = "cmake ninja make cc",
        .ignored = "CMakeLists.txt.user\nCMakeCache.txt\nCMakeFiles\nTesting\nMakefile\ncmake_install.cmake\n"
                   "install_manifest.txt\ncompile_commands.json\nCTestTestfile.cmake\n_deps\nCMakeUserPresets.json\n"
                   "*.o\n*.a\nbuild/\ncmake-build-*/\n",
        .files = {
            { "CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(hello C)\nenable_testing()\n"
                                "set(CMAKE_EXPORT_COMPILE_COMMANDS ON)\nconfigure_file(word.h.in word.h)\n"
                                "add_executable(hello hello.c)\nadd_test(NAME runs COMMAND hello)\n"
                                "target_include_directories(hello PRIVATE ${PROJECT_BINARY_DIR})\n" },
            { "word.h.in", "#define WORD \"first\"\n" },
            { "hello.c", "#include <stdio.h>\n#include \"word.h\"\nint main(void) { puts(WORD); }\n" },
        },
        .outputs = { "build", "cmake-build-debug" },
        .varies = { "*/CMakeFiles", "*/Testing", "*/.ninja_*" },
        .steps = {
            OUTSIDE("cmake -B build -G Ninja && cmake -B cmake-build-debug && cmake --build build && "
                    "make -C cmake-build-debug && ctest --test-dir build"),
            { "grep -c hello.c build/compile_commands.json build/CMakeCache.txt && ninja -C build", .out = "no work" },
            { "sed -i s/first/second/ word.h.in && cmake --build build && build/hello", .out = "second" },
            { "make -C cmake-build-debug && cmake-build-debug/hello", .out = "second" },
            { "ctest --test-dir build && cat build/Testing/Temporary/LastTest.log", .out = "second" },
            OUTSIDE("ninja -C build", .out = "no work"),
            { .line = "rm -rf build && cmake -B build -G Ninja && ninja -C build" },
            OUTSIDE("ninja -C build && ctest --test-dir build", .out = "no work"),
        },
    };

    lived_run(job_world(VARIANT_PLAIN), &project);
}
