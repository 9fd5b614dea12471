add_test(NAME release-manual COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual $<TARGET_FILE:pegg-run>)
set_tests_properties(release-manual PROPERTIES LABELS release)

if(NOT PEGG_SANITIZE)
    foreach(way tree deb clone)
        add_test(NAME release-${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install ${way} ${PROJECT_BINARY_DIR})
        set_tests_properties(release-${way} PROPERTIES LABELS release)
    endforeach()
endif()
