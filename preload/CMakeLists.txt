# The shim is a guest in every sandboxed program, musl's included: no sanitizer, and none of glibc's checked functions.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(shared fdpass glob glob_block hash name_filter)
    list(APPEND sources ${PROJECT_SOURCE_DIR}/common/${shared}.c)
endforeach()
add_library(pegg-shim SHARED ${sources})
target_compile_options(pegg-shim PRIVATE
    -U_FORTIFY_SOURCE -fvisibility=hidden -fstack-protector-strong -fno-delete-null-pointer-checks)
target_link_options(pegg-shim PRIVATE -nostartfiles LINKER:-Bsymbolic,-z,defs,-z,noseparate-code)
target_link_libraries(pegg-shim PRIVATE pegg-warnings)
set_target_properties(pegg-shim PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PEGG_PARTS_DIR})
