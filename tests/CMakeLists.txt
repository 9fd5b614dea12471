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

if(PEGG_SANITIZE)
    target_sources(pegg-test-support INTERFACE sanitize/runner.c)
    foreach(program pegg-run pegg-judge)
        target_sources(${program} PRIVATE sanitize/runtime.c)
        target_link_options(${program} PRIVATE LINKER:--wrap=_exit)
    endforeach()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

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
            add_test(NAME ${level}-${folder} COMMAND ${level}-${folder})
            set_tests_properties(${level}-${folder} PROPERTIES
                LABELS ${level} FAIL_REGULAR_EXPRESSION "Sanitizer:;: runtime error: ")
            # Again as on an older and narrower host.
            if(level STREQUAL "e2e" AND NOT PEGG_SANITIZE)
                add_test(NAME narrow-${folder} COMMAND ${level}-${folder})
                set_tests_properties(narrow-${folder} PROPERTIES
                    LABELS narrow ENVIRONMENT "PEGG_TEST_ABI=2;PEGG_TEST_OUTER_FILTER=1")
            endif()
        endif()
    endforeach()
endforeach()

if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT PEGG_SANITIZE)
    add_test(NAME hardening COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-hardening ${PROJECT_BINARY_DIR})
    add_test(NAME fuzz COMMAND ${PROJECT_SOURCE_DIR}/scripts/fuzz --seeded)
    add_test(NAME self-build COMMAND ${PROJECT_SOURCE_DIR}/scripts/self-build $<TARGET_FILE:pegg-run>)
    set_tests_properties(self-build PROPERTIES LABELS self)
endif()
