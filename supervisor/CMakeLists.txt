file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/supervisor/judge/[^/]*$|/cli/main\\.c$")

add_library(pegg-supervisor STATIC ${sources})
target_compile_definitions(pegg-supervisor PRIVATE PEGG_PARTS_DIR="${PEGG_PARTS_DIR}")
target_include_directories(pegg-supervisor PRIVATE ${CRYPTO_INCLUDE_DIRS})
target_link_libraries(pegg-supervisor
    PUBLIC pegg-common PkgConfig::CJSON PkgConfig::PCRE2 Threads::Threads ${CMAKE_DL_LIBS}
    PRIVATE pegg-warnings)

add_subdirectory(judge)
