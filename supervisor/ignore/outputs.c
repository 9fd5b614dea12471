#include "ignore/outputs.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>

#include "common/file.h"
#include "common/glob.h"

/* Other people's packages. */
static const char *const dependency_folders[] = {
    /* CMake. */
    "_deps",
    /* JavaScript. */
    "node_modules",
    "bower_components",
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
};

/* The same as a rule, but people also keep work of their own there. */
static const char *const vendor_folders[] = { "deps", "vendor" };

/* What a build makes of the project's own files. */
static const char *const output_folders[] = {
    /* Any language. */
    "bin",
    "build",
    "build-*",
    "builddir",
    "coverage",
    "dist",
    "obj",
    "generated",
    "out",
    "test-results",
    "target",
    "_build",
    ".build",
    /* JavaScript. */
    ".angular",
    ".next",
    ".nuxt",
    ".nyc_output",
    ".output",
    ".parcel-cache",
    ".svelte-kit",
    ".turbo",
    ".vite",
    /* Python. */
    "__pycache__",
    "*.egg-info",
    "htmlcov",
    ".hypothesis",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    /* C and C++. */
    "CMakeFiles",
    "cmake-build-*",
    "autom4te.cache",
    ".deps",
    ".libs",
    /* Others. */
    ".dart_tool",
    ".gradle",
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
    "*.gch",
    "*.gcda",
    "*.gcno",
    "*.hi",
    "*.jar",
    "*.la",
    "*.lo",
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
    /* Rewritten by each test or lint run. */
    ".coverage",
    ".eslintcache",
    ".stylelintcache",
    "coverage.xml",
    "lcov.info",
    /* Written by a configure step. */
    ".ninja_deps",
    ".ninja_log",
    "CMakeCache.txt",
    "CTestTestfile.cmake",
    "Makefile",
    "Makefile.in",
    "aclocal.m4",
    "build.ninja",
    "cmake_install.cmake",
    "compile_commands.json",
    "config.log",
    "config.status",
    "configure",
    "libtool",
};

/* What a tool writes and then needs. Libraries often leave lock files out of git. */
static const char *const tool_outputs[] = {
    ".pnp.cjs",      ".pnp.loader.mjs",   "Cargo.lock",     "Gemfile.lock", "composer.lock", "go.work.sum",
    "next-env.d.ts", "package-lock.json", "pnpm-lock.yaml", "poetry.lock",  "uv.lock",       "yarn.lock",
};

/* What people write for a tool, and holds no secret. */
static const char *const tool_settings[] = {
    ".node-version",
    ".python-version",
    ".ruby-version",
    "go.work",
};

bool output_is_dependency(const char *folder_name)
{
    return GLOB_IN(folder_name, dependency_folders, GLOB_PLAIN) || STR_IN(folder_name, vendor_folders);
}

size_t output_package_folder_length(const char *path)
{
    char name[NAME_MAX + 1];

    for (const char *at = path, *end; *at; at = *end ? end + 1 : end) {
        end = strchrnul(at, '/');
        snprintf(name, sizeof(name), "%.*s", (int)(end - at), at);
        if (GLOB_IN(name, dependency_folders, GLOB_PLAIN))
            return (size_t)(end - path);
    }
    return 0;
}

enum ignored_kind output_kind_of_name(const char *name, bool is_folder)
{
    if (is_folder)
        return output_is_dependency(name)                  ? IGNORED_DEPENDENCY
               : GLOB_IN(name, output_folders, GLOB_PLAIN) ? IGNORED_OUTPUT
                                                           : IGNORED_PRIVATE;
    return GLOB_IN(name, output_files, GLOB_PLAIN)    ? IGNORED_OUTPUT
           : GLOB_IN(name, tool_outputs, GLOB_PLAIN)  ? IGNORED_TOOL_OUTPUT
           : GLOB_IN(name, tool_settings, GLOB_PLAIN) ? IGNORED_TOOL_SETTING
                                                      : IGNORED_PRIVATE;
}

bool output_folder_holds(const char *path)
{
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
        AUTO_FREE char *name = xstrndup(path, (size_t)(slash - path));

        if (output_kind_of_name(name, true))
            return true;
    }
    return false;
}

bool output_is_binary(const struct target *target)
{
    Elf32_Ehdr header; /* As far as e_type, the 64-bit one is the same. */

    if (!target_exists(target) || !S_ISREG(target->st.st_mode))
        return false;
    AUTO_CLOSE int fd = fd_reopen(target->fd, O_RDONLY | O_NONBLOCK);
    if (fd < 0 || read(fd, &header, sizeof(header)) != sizeof(header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    /* A core dump is an ELF file too, and holds whatever its process knew. */
    return header.e_type == ET_EXEC || header.e_type == ET_DYN || header.e_type == ET_REL;
}
