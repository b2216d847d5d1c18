# Components that are installed only by name, and whose prefix is site-packages: "python" is the
# package, and "wheel" what a wheel has in place of "runtime".
# The files are copied as they are, and whatever makes a package sets their search paths.

set(python COMPONENT python EXCLUDE_FROM_ALL)
install(PROGRAMS $<TARGET_FILE:decant_python> DESTINATION decant ${python})
install(DIRECTORY decant DESTINATION . ${python} PATTERN __pycache__ EXCLUDE)

add_executable(launcher ${PROJECT_SOURCE_DIR}/tools/launcher.cc)
set_target_properties(launcher PROPERTIES SKIP_BUILD_RPATH ON)
target_compile_definitions(launcher PRIVATE DECANT_VERSION="${PROJECT_VERSION}")
target_link_options(launcher PRIVATE -static-libstdc++ -static-libgcc -s LINKER:--gc-sections)

set(wheel COMPONENT wheel EXCLUDE_FROM_ALL)
if(SKBUILD)
  set(scripts ${SKBUILD_SCRIPTS_DIR})
  set(data ${SKBUILD_DATA_DIR})
else()
  set(scripts decant_data-${PROJECT_VERSION}.data/scripts)
  set(data decant_data-${PROJECT_VERSION}.data/data)
endif()
install(PROGRAMS $<TARGET_FILE:launcher> DESTINATION ${scripts} RENAME decant ${wheel})
install(PROGRAMS $<TARGET_FILE:decant> DESTINATION decant/bin ${wheel})
install(PROGRAMS $<TARGET_FILE:decant_shared> DESTINATION decant/lib ${wheel})
install_help_files(${data}/share ${wheel})
if(SKBUILD)
  # On the environment's own libraries, the module would clash with pyarrow from PyPI.
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [[${Python_EXECUTABLE}]]
    [[${PROJECT_SOURCE_DIR}/tools/bundle.py]] \"\${CMAKE_INSTALL_PREFIX}/decant\")" ${wheel})
endif()
