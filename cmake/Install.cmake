# The install and the Debian package. The folders are fixed, since pegg-run finds its parts relative to itself.

install(TARGETS pegg-run DESTINATION bin)
install(TARGETS pegg-shim pegg-judge pegg-proxy DESTINATION ${PEGG_PARTS_DIR})
install(FILES docs/man/pegg-run.1 DESTINATION share/man/man1)
install(FILES docs/man/pegg.json.5 DESTINATION share/man/man5)
install(FILES docs/pegg.schema.json DESTINATION share/pegg-run)
install(DIRECTORY docs/ DESTINATION share/doc/pegg-run
    FILES_MATCHING PATTERN "*.md" PATTERN "*.json" PATTERN man EXCLUDE)
install(FILES CHANGELOG.md DESTINATION share/doc/pegg-run)
install(FILES LICENSE DESTINATION share/doc/pegg-run RENAME copyright)
install(FILES completions/pegg-run.bash DESTINATION share/bash-completion/completions RENAME pegg-run)
install(FILES completions/pegg-run.zsh DESTINATION share/zsh/site-functions RENAME _pegg-run)
install(FILES completions/pegg-run.fish DESTINATION share/fish/vendor_completions.d)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The pegg-run authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "pegg-run runs a command, and all that it starts, under a policy for files,
commands and the network. It needs no root, daemon or container.")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libnotify-bin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded with dlopen, where dpkg-shlibdeps cannot see them.
string(REGEX MATCH "^[0-9]+" crypto_major "${CRYPTO_VERSION}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcjson1, libpcre2-8-0, libssl${crypto_major}")
include(CPack)
