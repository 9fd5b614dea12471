# Each NAME.c here is one benchmark program, tests/bench-NAME. They print figures and are not tests.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(bench-${name} ${source})
    target_compile_definitions(bench-${name} PRIVATE PEGG_BUILD_DIR="${PROJECT_BINARY_DIR}")
    target_link_libraries(bench-${name} PRIVATE pegg-supervisor)
endforeach()

target_link_libraries(bench-tree PRIVATE m)
target_link_libraries(bench-https PRIVATE PkgConfig::OPENSSL PkgConfig::CURL)

# The shim cannot enter a static program, so all its calls take the backstop. Sanitizers cannot be linked statically.
set_target_properties(bench-load PROPERTIES LINK_LIBRARIES "" POSITION_INDEPENDENT_CODE OFF)
target_link_options(bench-load PRIVATE -static)

target_link_options(bench-floor PRIVATE LINKER:--wrap=dispatch_serve)
# It borrows the broker with little set up, so a change there can break it.
if(NOT PEGG_SANITIZE)
    add_test(NAME bench-floor COMMAND bench-floor sh -c "echo written >floor.txt && cat floor.txt")
    set_tests_properties(bench-floor PROPERTIES PASS_REGULAR_EXPRESSION "^written" TIMEOUT 20)
endif()
