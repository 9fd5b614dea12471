# A program of its own: it alone holds the CA's key, and only a run that needs it pays for loading OpenSSL and libcurl.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")

add_library(pegg-proxy-parts STATIC ${sources})
target_link_libraries(pegg-proxy-parts
    PUBLIC pegg-supervisor PkgConfig::OPENSSL PkgConfig::CURL PkgConfig::ZLIB ${HTTP_PARSER_LIBRARY}
    PRIVATE pegg-warnings)

add_executable(pegg-proxy main.c)
set_target_properties(pegg-proxy PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PEGG_PARTS_DIR})
target_link_libraries(pegg-proxy PRIVATE pegg-proxy-parts pegg-warnings)
