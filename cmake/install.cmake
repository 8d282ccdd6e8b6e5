# What `cmake --install` installs: the programs, and the package that find_package(cleave) reads.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/cleave)

# cleave_export(SET target...): the targets, as cleave::NAME, in cleave-SET.cmake.
function(cleave_export set)
  install(TARGETS ${ARGN} EXPORT cleave-${set})
  install(EXPORT cleave-${set} NAMESPACE cleave:: DESTINATION ${package_dir})
endfunction()

function(cleave_install_headers)
  install(DIRECTORY ${ARGN} TYPE INCLUDE FILES_MATCHING PATTERN *.h)
endfunction()

cleave_export(core cleave_core)
cleave_install_headers(core/cleave)

if(TARGET cleave_plugin)
  cleave_export(plugin cleave_plugin)
  cleave_install_headers(server/sdk/cleave ${PROJECT_BINARY_DIR}/server/sdk/include/cleave)
endif()

if(TARGET cleave_client)
  # A static library brings along those that it uses.
  cleave_export(client cleave_client cleave_proto cleave_util)
  cleave_install_headers(client/cleave)
  install(DIRECTORY proto/cleave TYPE INCLUDE FILES_MATCHING PATTERN *.proto)
endif()

foreach(program cleaved cleave)
  if(TARGET ${program})
    install(TARGETS ${program})
  endif()
endforeach()

write_basic_package_version_file(cleave-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/cleave-config.cmake ${PROJECT_BINARY_DIR}/cleave-config-version.cmake
        DESTINATION ${package_dir})
