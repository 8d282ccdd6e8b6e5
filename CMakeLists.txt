cmake_minimum_required(VERSION 3.25)
project(
  cleave
  VERSION 0.1.0
  DESCRIPTION "A job server for divide-and-conquer and batch work"
  LANGUAGES C CXX)

# A project that embeds Cleave gets cleave::core alone, which needs no other library.
option(CLEAVE_BUILD_SERVER "Build the daemon's libraries" ${PROJECT_IS_TOP_LEVEL})
option(CLEAVE_BUILD_GRPC "Build what needs gRPC: cleaved, cleave, cleave::client" ${CLEAVE_BUILD_SERVER})
option(CLEAVE_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(CLEAVE_BUILD_BENCH "Build cleave-bench" OFF)
option(CLEAVE_BUILD_FUZZ "Build cleave-fuzz, which needs Clang" OFF)
option(CLEAVE_WERROR "Treat compiler warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/targets.cmake)
include(cmake/dependencies.cmake)
include(cmake/static_grpc.cmake)

add_subdirectory(core)
if(CLEAVE_BUILD_SERVER)
  add_subdirectory(util)
  add_subdirectory(server)
endif()
if(CLEAVE_BUILD_GRPC)
  add_subdirectory(proto)
  add_subdirectory(client)
endif()
if(CLEAVE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
  if(CLEAVE_BUILD_GRPC)
    include(cmake/package.cmake)
  endif()
endif()
