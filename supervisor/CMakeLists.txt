file(GLOB sources CONFIGURE_DEPENDS */*.c ops/*/*.c)
list(FILTER sources EXCLUDE REGEX "/supervisor/(judge|proxy)/[^/]*$|/cli/main\\.c$")

# Compiling the filter would cost each run more than all the rest of its start-up.
add_executable(pegg-filter-generator run/generate/filter.c broker/calls.c)
target_link_libraries(pegg-filter-generator PRIVATE pegg-common pegg-warnings PkgConfig::SECCOMP)
set_target_properties(pegg-filter-generator PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT filters.c COMMAND pegg-filter-generator > filters.c DEPENDS pegg-filter-generator)

add_library(pegg-supervisor STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/filters.c)
target_compile_definitions(pegg-supervisor PRIVATE PEGG_PARTS_DIR="${PEGG_PARTS_DIR}")
target_include_directories(pegg-supervisor PRIVATE ${CRYPTO_INCLUDE_DIRS})
target_link_libraries(pegg-supervisor
    PUBLIC pegg-common PkgConfig::CJSON PkgConfig::PCRE2 Threads::Threads ${CMAKE_DL_LIBS}
    PRIVATE pegg-warnings)

add_executable(pegg-run cli/main.c)
target_link_libraries(pegg-run PRIVATE pegg-supervisor pegg-warnings)

# The names under which a coding agent runs its shell lines; see agents/hooks.c.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${PEGG_PARTS_DIR})
foreach(link pegg-claude-shell pegg-opencode-shell)
    file(CREATE_LINK ../../bin/pegg-run ${PROJECT_BINARY_DIR}/${PEGG_PARTS_DIR}/${link} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/${PEGG_PARTS_DIR}/${link} DESTINATION ${PEGG_PARTS_DIR})
endforeach()

add_subdirectory(judge)
add_subdirectory(proxy)
add_custom_target(product DEPENDS pegg-run pegg-shim pegg-judge pegg-proxy)
