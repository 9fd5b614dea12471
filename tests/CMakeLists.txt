# Each folder under unit/ and e2e/ is one Criterion program, named after it: unit-policy, e2e-core.

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(pegg-test-support STATIC ${support_sources})
target_compile_definitions(pegg-test-support PUBLIC
    PEGG_BUILD_DIR="${PROJECT_BINARY_DIR}" PEGG_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(pegg-test-support PUBLIC pegg-supervisor PkgConfig::CRITERION)
# Criterion finds its tests in sections that no code refers to.
target_link_options(pegg-test-support INTERFACE LINKER:--no-gc-sections)

add_subdirectory(fixtures)
add_subdirectory(bench)
add_subdirectory(release)

# These compile programs, or start large ones.
set(options_of_e2e-proxy --filter "!(slow_clients)/*")

if(PEGG_SANITIZE)
    target_sources(pegg-test-support INTERFACE sanitize/runner.c)
    foreach(program pegg-run pegg-judge pegg-proxy)
        target_sources(${program} PRIVATE sanitize/runtime.c)
        target_link_options(${program} PRIVATE LINKER:--wrap=_exit)
    endforeach()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# The other lived-in projects need programs that only `scripts/setup lived` installs.
set(options_of_e2e-lived --filter "light/*")
# The other coding agents need `scripts/setup agents`.
set(options_of_e2e-agents --filter "claude/*")

foreach(level unit e2e)
    file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${level} ${level}/*)
    foreach(folder ${folders})
        file(GLOB sources CONFIGURE_DEPENDS ${level}/${folder}/*.c)
        if(sources)
            add_executable(${level}-${folder} ${sources})
            target_link_libraries(${level}-${folder} PRIVATE pegg-test-support)
            if(level STREQUAL "e2e" OR folder STREQUAL "harness")
                add_dependencies(${level}-${folder} fixtures)
            endif()
            add_test(NAME ${level}-${folder} COMMAND ${level}-${folder} ${options_of_${level}-${folder}})
            set_tests_properties(${level}-${folder} PROPERTIES
                LABELS ${level} FAIL_REGULAR_EXPRESSION "Sanitizer:;: runtime error: ")
        endif()
    endforeach()
endforeach()
target_link_libraries(unit-proxy PRIVATE pegg-proxy-parts)

if(PEGG_SANITIZE)
    return()
endif()

# Again as on an older and narrower host, for the tests whose subject differs there. Landlock ABI 2 does not cover
# truncation, signals or abstract sockets, and Docker's filter keeps the supervisor from copying a caller's descriptor.
set(narrow "PEGG_TEST_ABI=2;PEGG_TEST_OUTER_FILTER=1")
function(add_narrow_test folder filter)
    add_test(NAME narrow-${folder} COMMAND e2e-${folder} --filter "${filter}")
    set_tests_properties(narrow-${folder} PROPERTIES LABELS narrow ENVIRONMENT "${narrow}")
endfunction()
add_narrow_test(core "*")
add_narrow_test(containment "@(traps/*|forged/*|guests/!(*thousand*)|races/*@(descriptor|socket)*)")
add_narrow_test(faults "deaths/*")
add_narrow_test(hidden "@(walks|stays_hidden)/*")
add_narrow_test(network "calls/*")
add_narrow_test(property "*")
add_narrow_test(terminal "@(cancel|jobs)/*")

# The whole form of each test that has a short one. Only `ctest -C long` runs these, and the label names the part.
function(add_long_test name part environment)
    add_test(NAME long-${name} CONFIGURATIONS long COMMAND ${ARGN})
    set_tests_properties(long-${name} PROPERTIES LABELS long-${part} ENVIRONMENT "PEGG_TEST_LONG=1;${environment}")
endfunction()
add_long_test(clients builds "" e2e-proxy --filter "slow_clients/*")
add_long_test(races races "" e2e-containment --filter "races/*")
add_long_test(write-and-run races "" e2e-containment --filter "guests/*thousand*")
add_long_test(programs races "" e2e-core --filter "programs/@(shells_are_not*|*as_soon_as*)")
add_long_test(narrow-races races "${narrow}" e2e-containment --filter "races/*@(descriptor|socket)*")
add_long_test(cases races "" e2e-core --filter "@(cases|transport|denials)/*")
add_long_test(narrow-cases races "${narrow}" e2e-core --filter "cases/*")
add_long_test(faults faults "" e2e-faults --filter "@(deaths/*moment|temp_files/*|shortage/*allocation*|load/a_signal*)")
add_long_test(proxy faults "" e2e-proxy --filter "@(others/large_bodies*|streams/many_*)")
add_long_test(fixes faults "" e2e-grants --filter "fixes/*")
add_long_test(recovery faults "" e2e-recovery)
add_long_test(narrow-faults faults "${narrow}" e2e-faults --filter "deaths/*moment")
add_long_test(narrow-sessions faults "${narrow}" e2e-sessions)
add_long_test(lived lived "" e2e-lived --filter "heavy/*")
add_long_test(agents agents "" e2e-agents --filter "!(claude)/*")

if(CMAKE_BUILD_TYPE STREQUAL "Release")
    add_test(NAME hardening COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-hardening ${PROJECT_BINARY_DIR})
    add_long_test(self-build builds "" ${PROJECT_SOURCE_DIR}/scripts/self-build $<TARGET_FILE:pegg-run>)
endif()

# With no record of earlier runs, ctest starts the dearest first, so that none is left to run alone at the end.
set_tests_properties(e2e-core narrow-core e2e-containment e2e-faults e2e-git e2e-hidden PROPERTIES COST 100)
