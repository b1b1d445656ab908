include(GNUInstallDirs)

# The program writes its own manual page and completion script.
add_custom_command(
  OUTPUT artel.1.gz artel.bash
  COMMAND artel --man-page > artel.1
  COMMAND gzip --best --no-name --force artel.1
  COMMAND artel --bash-completion > artel.bash
  DEPENDS artel)
add_custom_target(installable ALL DEPENDS artel.1.gz artel.bash)

install(TARGETS artel)
install(FILES ${PROJECT_BINARY_DIR}/artel.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/artel.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME artel)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS
        PATTERN .artel EXCLUDE PATTERN results EXCLUDE)

# Neither package declares a dependency on a library, so both are only for the portable program.
if(ARTEL_PORTABLE AND NOT ARTEL_SANITIZE)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_FILE_NAME artel-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The Artel project")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "run graphs of commands on machines that come and go")
  set(CPACK_PACKAGE_DESCRIPTION "Agents share out the work themselves, with no scheduler and no shared file system.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bubblewrap, openssh-client")
  include(CPack)
endif()
