# A program of its own, so that only a run that asks the judge pays for loading libcurl.
file(GLOB sources CONFIGURE_DEPENDS *.c)

add_executable(pegg-judge ${sources})
set_target_properties(pegg-judge PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PEGG_PARTS_DIR})
target_link_libraries(pegg-judge PRIVATE pegg-supervisor PkgConfig::CURL pegg-warnings)
