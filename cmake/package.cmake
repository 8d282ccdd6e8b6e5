# Shell completion, and the Debian package: cpack --config build/release/CPackConfig.cmake

function(cleave_install_completion shell folder name)
  set(file ${PROJECT_BINARY_DIR}/completion.${shell})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:cleave>\" completion ${shell}
                                OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${name})
endfunction()

cleave_install_completion(bash bash-completion/completions cleave)
cleave_install_completion(zsh zsh/vendor-completions _cleave)
cleave_install_completion(fish fish/vendor_completions.d cleave.fish)

# These name absolute paths, so they belong to the package and not to `cmake --install`.
set(package_only COMPONENT package EXCLUDE_FROM_ALL)
install(FILES deploy/cleave.yaml DESTINATION /etc/cleave ${package_only})
install(FILES deploy/debian/cleave.service DESTINATION /lib/systemd/system ${package_only})
install(FILES LICENSE DESTINATION share/doc/cleave RENAME copyright ${package_only})
if(CLEAVE_STATIC_COMMAND)
  foreach(library grpc protobuf absl)
    install(FILES /usr/share/doc/lib${library}-dev/copyright DESTINATION share/doc/cleave
            RENAME copyright.${library} ${package_only} OPTIONAL)
  endforeach()
endif()
install(DIRECTORY docs DESTINATION share/doc/cleave ${package_only})
install(FILES deploy/prometheus/alerts.yaml DESTINATION share/cleave/prometheus ${package_only})
install(DIRECTORY deploy/grafana/dashboards/ DESTINATION share/cleave/grafana ${package_only})

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} cleave ALL / ${PROJECT_BINARY_DIR} cleave package /)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The Cleave authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Cleave takes jobs over gRPC, runs them on named pools, and keeps them through a crash.")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "init-system-helpers, passwd")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/deploy/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
