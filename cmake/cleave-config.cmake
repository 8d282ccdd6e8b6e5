# find_package(cleave [COMPONENTS core plugin client])
#
# With no components it gives all that can be used on this machine. Only cleave::client needs other
# libraries, and they are not looked for if the components leave it out.

include(CMakeFindDependencyMacro)
find_dependency(Threads)

include(${CMAKE_CURRENT_LIST_DIR}/cleave-core.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/cleave-plugin.cmake OPTIONAL)

if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/cleave-client.cmake
   AND (NOT cleave_FIND_COMPONENTS OR "client" IN_LIST cleave_FIND_COMPONENTS))
  find_package(Protobuf CONFIG QUIET)
  if(NOT Protobuf_FOUND)
    find_package(Protobuf MODULE QUIET)
  endif()
  foreach(cleave_dependency gRPC absl fmt yaml-cpp)
    find_package(${cleave_dependency} CONFIG QUIET)
  endforeach()
  if(Protobuf_FOUND AND gRPC_FOUND AND absl_FOUND AND fmt_FOUND AND yaml-cpp_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/cleave-client.cmake)
  endif()
endif()

foreach(cleave_component IN LISTS cleave_FIND_COMPONENTS)
  if(TARGET cleave::${cleave_component})
    set(cleave_${cleave_component}_FOUND TRUE)
  elseif(cleave_FIND_REQUIRED_${cleave_component})
    set(cleave_FOUND FALSE)
    string(CONCAT cleave_NOT_FOUND_MESSAGE
                  "cleave::${cleave_component} is not available. The components are core, plugin "
                  "and client, which needs gRPC, Protobuf, Abseil, fmt and yaml-cpp.")
  endif()
endforeach()
