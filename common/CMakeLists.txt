file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(pegg-common STATIC ${sources})
target_link_libraries(pegg-common PUBLIC pegg-hardening PRIVATE pegg-warnings)
