cmake_minimum_required(VERSION 3.20)
project(pegg-run VERSION 0.1.0 LANGUAGES C DESCRIPTION "An unprivileged Linux sandbox for the tools that AI agents run")

option(PEGG_WERROR "Treat warnings as errors" OFF)
option(PEGG_TESTS "Build the tests, if Criterion is installed" ON)
set(PEGG_SANITIZE "" CACHE STRING "Sanitizers for the supervisor and the unit tests, as for -fsanitize=")

include(cmake/Flags.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(CRYPTO REQUIRED libcrypto)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(OPENSSL REQUIRED IMPORTED_TARGET openssl>=3)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
find_library(HTTP_PARSER_LIBRARY http_parser REQUIRED)

# The build tree has the shape of an install, so pegg-run finds its other parts the same way in both.
set(PEGG_PARTS_DIR lib/pegg-run)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_subdirectory(common)
add_subdirectory(preload)
add_subdirectory(supervisor)
include(cmake/Install.cmake)

if(PEGG_SANITIZE MATCHES "fuzzer")
    add_subdirectory(tests/fuzz)
elseif(PEGG_TESTS)
    pkg_check_modules(CRITERION IMPORTED_TARGET criterion)
    if(CRITERION_FOUND)
        enable_testing()
        add_subdirectory(tests)
    endif()
endif()
