#include "ignore/outputs.h"

#include "common/glob.h"
#include "common/path.h"

/*
 * A name belongs here if a tool needs it and it does not hold secrets. One that often does stays out, such as config.h,
 * local.properties, a database, or Laravel's bootstrap/cache. A row may have up to OUTPUT_MAX_PARTS parts.
 */

/* Other people's packages. Undo does not keep these. */
static const char *const dependency_folders[] = {
    /* JavaScript. */
    "node_modules",
    "bower_components",
    "jspm_packages",
    "web_modules",
    ".pnpm-store",
    ".yarn",
    /* Python. */
    "__pypackages__",
    "site-packages",
    ".eggs",
    ".nox",
    ".tox",
    ".venv",
    ".venv[-_0-9]*",
    "venv",
    ".direnv/python-[0-9]*",
    ".pixi/envs",
    /* Ruby. */
    "vendor/bundle",
    /* CMake and vcpkg. */
    "_deps",
    "vcpkg_installed",
    /* Swift. */
    "Carthage/Checkouts",
    "Pods",
    /* Terraform. */
    ".terraform/modules",
    ".terraform/providers",
    /* Haskell and R. */
    ".cabal-sandbox",
    "renv/library",
};

/* What a build or a test makes of the project's own files. */
static const char *const output_folders[] = {
    /* Any language. */
    "build",
    "build-*",
    "builddir",
    "coverage",
    "dist",
    "generated",
    "target",
    "test-results",
    "_build",
    "__generated__",
    ".build",
    "build/Debug",
    "build/Release",
    /* JavaScript. */
    "blob-report",
    "playwright-report",
    "storybook-static",
    ".angular",
    ".astro",
    ".docusaurus",
    ".next",
    ".nuxt",
    ".nx",
    ".nyc_output",
    ".output",
    ".parcel-cache",
    ".react-router",
    ".svelte-kit",
    ".swc",
    ".turbo",
    ".vite",
    ".vitepress/cache",
    "playwright/.cache",
    /* Python. */
    "__pycache__",
    "*.egg-info",
    "cython_debug",
    "htmlcov",
    ".hypothesis",
    ".mypy_cache",
    ".pyre",
    ".pytest_cache",
    ".pytype",
    ".ruff_cache",
    /* C and C++. */
    "CMakeFiles",
    "cmake-build-*",
    "autom4te.cache",
    ".deps",
    ".libs",
    "Testing/Temporary",
    /* The JVM and Android. */
    ".bloop",
    ".cxx",
    ".externalNativeBuild",
    ".gradle",
    ".kotlin",
    /* .NET. */
    "BenchmarkDotNet.Artifacts",
    "TestResults",
    "bin/Debug",
    "bin/Release",
    "obj/Debug",
    "obj/Release",
    /* Ruby. */
    ".sass-cache",
    ".yardoc",
    "assets/builds",
    "public/packs",
    "public/packs-test",
    "tmp/cache/assets",
    /* PHP. */
    ".phpunit.cache",
    "storage/framework/views",
    /* Rust. */
    "mutants.out",
    /* Swift. */
    "Carthage/Build",
    "DerivedData",
    /* Others. */
    ".dart_tool",
    ".elixir_ls",
    ".hpc",
    ".stack-work",
    ".zig-cache",
    "dist-newstyle",
    "elm-stuff",
    "zig-cache",
    "zig-out",
};

static const char *const output_files[] = {
    /* Compiled. */
    "*.a",
    "*.beam",
    "*.class",
    "*.d",
    "*.dll",
    "*.dyn_hi",
    "*.dyn_o",
    "*.gch",
    "*.gcda",
    "*.gcno",
    "*.hi",
    "*.jar",
    "*.la",
    "*.lo",
    "*.mo",
    "*.node",
    "*.o",
    "*.pch",
    "*.pyc",
    "*.pyo",
    "*.rlib",
    "*.so",
    "*.so.[0-9]*",
    "*.tsbuildinfo",
    "*.war",
    "*.wasm",
    /* What NuGet's restore leaves. */
    "obj/*.nuget.*",
    "obj/project.assets.json",
    /* Generated sources. */
    "*.freezed.dart",
    "*.g.dart",
    "*.pb.go",
    "*_pb2.py",
    "*_pb2_grpc.py",
    "dependency-reduced-pom.xml",
    /* Rewritten by each test or lint run. */
    "*.coverprofile",
    "*.lcov",
    ".coverage",
    ".coverage.*",
    ".eslintcache",
    ".php-cs-fixer.cache",
    ".phpunit.result.cache",
    ".rspec_status",
    ".stylelintcache",
    "cover.out",
    "coverage.html",
    "coverage.out",
    "coverage.xml",
    "junit.xml",
    "lcov.info",
    "nosetests.xml",
    /* Automake removes these before each test run. */
    "*.trs",
    "test-suite.log",
    "tests/*.log",
    /* Written by a configure step. */
    ".dirstamp",
    ".ninja_deps",
    ".ninja_log",
    "CMakeCache.txt",
    "CTestTestfile.cmake",
    "Makefile",
    "Makefile.in",
    "aclocal.m4",
    "ar-lib",
    "build.ninja",
    "cmake_install.cmake",
    "compile",
    "compile_commands.json",
    "config.guess",
    "config.h.in",
    "config.log",
    "config.status",
    "config.sub",
    "configure",
    "depcomp",
    "install-sh",
    "install_manifest.txt",
    "libtool",
    "ltmain.sh",
    "missing",
    "mkinstalldirs",
    "py-compile",
    "stamp-h1",
    "test-driver",
    "ylwrap",
    "m4/libtool.m4",
    "m4/lt*.m4",
};

/* What a tool writes and then needs. Libraries often leave lock files out of git. */
static const char *const tool_outputs[] = {
    ".flutter-plugins",
    ".flutter-plugins-dependencies",
    ".pnp.cjs",
    ".pnp.data.json",
    ".pnp.loader.mjs",
    ".terraform.lock.hcl",
    "Cargo.lock",
    "Gemfile.lock",
    "Package.resolved",
    "Pipfile.lock",
    "Podfile.lock",
    "_version.py",
    "bun.lock",
    "bun.lockb",
    "composer.lock",
    "deno.lock",
    "expo-env.d.ts",
    "go.work.sum",
    "mix.lock",
    "next-env.d.ts",
    "package-lock.json",
    "packages.lock.json",
    "pdm.lock",
    "pnpm-lock.yaml",
    "poetry.lock",
    "pubspec.lock",
    "stack.yaml.lock",
    "uv.lock",
    "yarn.lock",
    "wrapper/gradle-wrapper.jar",
    "wrapper/maven-wrapper.jar",
};

/* What people write for a tool. */
static const char *const tool_settings[] = {
    ".java-version", ".node-version",          ".nvmrc",        ".pdm-python",    ".python-version",
    ".rspec",        ".ruby-gemset",           ".ruby-version", ".tool-versions", ".terraform-version",
    "go.work",       ".terraform/environment",
};

static const char *const logs[] = {
    "*.log",
    "log/*.log",
    "logs/*.log",
};

/* A tool that does not find one of these in a listing goes on with other settings, and says nothing. */
static const char *const loaded_files[] = {
    "*.auto.tfvars",     "*.auto.tfvars.json", "*_override.tf",         "*_override.tf.json",
    "local_settings.py", "override.tf",        "override.tf.json",      "settings_local.py",
    "settings/local.py", "terraform.tfvars",   "terraform.tfvars.json", "config/initializers/*.rb",
};

/* People put these in a dependency or an output, with a registry's login. */
static const char *const settings_with_logins[] = { "/pip.conf", "/.gradle/gradle.properties" };

#define DOTNET "*.csproj", "*.fsproj", "*.vbproj", "*.vcxproj"
#define MAKE "Makefile", "GNUmakefile", "makefile", "CMakeLists.txt"
#define JVM "pom.xml", "build.gradle", "build.gradle.kts", "build.xml"

const struct plain_name output_plain_names[] = {
    { "bin", IGNORED_OUTPUT, { DOTNET, MAKE, JVM, "go.mod", "shard.yml" } },
    { "obj", IGNORED_OUTPUT, { DOTNET, MAKE, "*.gpr" } },
    { "out", IGNORED_OUTPUT, { MAKE, JVM, "package.json", "tsconfig.json", "BUILD.gn", "build.mill", "foundry.toml" } },
    { "cover", IGNORED_OUTPUT, { "mix.exs" } },
    { "vendor", IGNORED_DEPENDENCY, { "composer.json", "go.mod", "Gemfile", "Cargo.toml", "deno.json" } },
    { "deps", IGNORED_DEPENDENCY, { "mix.exs", "rebar.config", "erlang.mk" } },
};
const size_t output_plain_name_count = ARRAY_LEN(output_plain_names);

#define TABLE(rows) rows, ARRAY_LEN(rows)

static const struct {
    enum ignored_kind kind;
    bool has_folders;
    const char *const *rows;
    size_t count;
} tables[] = {
    { IGNORED_DEPENDENCY, true, TABLE(dependency_folders) }, { IGNORED_OUTPUT, true, TABLE(output_folders) },
    { IGNORED_TOOL_OUTPUT, false, TABLE(tool_outputs) },     { IGNORED_TOOL_SETTING, false, TABLE(tool_settings) },
    { IGNORED_OUTPUT, false, TABLE(output_files) },          { IGNORED_LOG, false, TABLE(logs) },
    { IGNORED_LOADED, false, TABLE(loaded_files) },
};

enum ignored_kind output_kind_of(const char *path, size_t root, bool is_folder)
{
    const char *tail = path + strlen(path);
    enum ignored_kind kind = IGNORED_PRIVATE;

    for (int parts = 1; parts <= OUTPUT_MAX_PARTS && tail > path; parts++) {
        const char *slash = memrchr(path, '/', (size_t)(tail - path) - 1);

        tail = slash ? slash + 1 : path;
        for (size_t i = 0; i < ARRAY_LEN(tables) && (size_t)(tail - path) < root; i++)
            if (tables[i].has_folders == is_folder && tables[i].kind > kind &&
                glob_in(tail, tables[i].rows, tables[i].count, GLOB_PLAIN))
                kind = tables[i].kind;
    }
    return kind;
}

bool output_may_hold_login(const char *path)
{
    for (size_t i = 0; i < ARRAY_LEN(settings_with_logins); i++)
        if (str_ends(path, settings_with_logins[i]))
            return true;
    return false;
}

static enum ignored_kind kind_of_plain_name(const char *name)
{
    for (size_t i = 0; i < output_plain_name_count; i++)
        if (str_eq(name, output_plain_names[i].name))
            return output_plain_names[i].kind;
    return IGNORED_PRIVATE;
}

bool output_is_dependency(const char *folder_name)
{
    return GLOB_IN(folder_name, dependency_folders, GLOB_PLAIN) ||
           kind_of_plain_name(folder_name) == IGNORED_DEPENDENCY;
}

size_t output_package_folder_length(const char *path)
{
    for (const char *at = path, *end; *at; at = *end ? end + 1 : end) {
        end = strchrnul(at, '/');
        AUTO_FREE char *folder = xstrndup(path, (size_t)(end - path));

        if (output_kind_of(folder, SIZE_MAX, true) == IGNORED_DEPENDENCY)
            return (size_t)(end - path);
    }
    return 0;
}

bool output_folder_holds(const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        AUTO_FREE char *folder = xstrndup(path, (size_t)(slash - path));

        if (output_kind_of(folder, SIZE_MAX, true) || kind_of_plain_name(path_base(folder)))
            return true;
    }
    return false;
}
