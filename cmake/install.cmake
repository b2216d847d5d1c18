# `cmake --install` gives the components "runtime" and "development".

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
# One search path serves both the build and the installation. To make room for a second, CMake
# would pad it with empty entries, and those have the loader look in the working folder.
set_target_properties(decant PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/${bin_to_lib}")
set_target_properties(decant decant_shared PROPERTIES BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH_USE_LINK_PATH ON)

set(help_files)
foreach(entry "decant.1;manual" "decant.bash;completions;bash" "_decant;completions;zsh"
    "decant.fish;completions;fish")
  list(POP_FRONT entry name)
  add_custom_command(OUTPUT ${name} COMMAND decant ${entry} > ${name} DEPENDS decant decant_shared
    COMMENT "Writing ${name}" VERBATIM)
  list(APPEND help_files ${name})
endforeach()
add_custom_target(help_files ALL DEPENDS ${help_files})

function(install_help_files share)
  set(built ${PROJECT_BINARY_DIR})
  install(FILES ${built}/decant.1 DESTINATION ${share}/man/man1 ${ARGN})
  install(FILES ${built}/decant.bash DESTINATION ${share}/bash-completion/completions
    RENAME decant ${ARGN})
  install(FILES ${built}/_decant DESTINATION ${share}/zsh/site-functions ${ARGN})
  install(FILES ${built}/decant.fish DESTINATION ${share}/fish/vendor_completions.d ${ARGN})
endfunction()

install(TARGETS decant COMPONENT runtime)
install(TARGETS decant_shared EXPORT decant
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install_help_files(${CMAKE_INSTALL_DATAROOTDIR} COMPONENT runtime)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/decant)
configure_file(cmake/decantConfig.cmake.in decantConfig.cmake @ONLY)
write_basic_package_version_file(decantConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY include/decant TYPE INCLUDE COMPONENT development)
install(EXPORT decant NAMESPACE decant:: FILE decantTargets.cmake DESTINATION ${package_folder}
  COMPONENT development)
install(FILES ${PROJECT_BINARY_DIR}/decantConfig.cmake ${PROJECT_BINARY_DIR}/decantConfigVersion.cmake
  DESTINATION ${package_folder} COMPONENT development)
