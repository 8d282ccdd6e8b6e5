# Every library comes from the system; none is vendored.

find_package(Threads REQUIRED)

if(CLEAVE_BUILD_SERVER)
  find_package(PkgConfig REQUIRED)
  find_package(absl CONFIG REQUIRED)
  find_package(fmt CONFIG REQUIRED)
  find_package(spdlog CONFIG REQUIRED)
  find_package(yaml-cpp CONFIG REQUIRED)
  find_package(PostgreSQL REQUIRED)
  find_package(SQLite3 REQUIRED)
  pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy libhwy-contrib)
  pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
  # Before 0.8 the target has no namespace.
  if(NOT TARGET yaml-cpp::yaml-cpp)
    add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
  endif()
endif()

if(CLEAVE_BUILD_GRPC)
  # Debian's Protobuf has no package file, and CMake's module misses what newer ones need.
  find_package(Protobuf CONFIG QUIET)
  if(NOT Protobuf_FOUND)
    find_package(Protobuf MODULE REQUIRED)
  endif()
  find_package(gRPC CONFIG REQUIRED)
  find_package(OpenSSL REQUIRED)
  find_package(CLI11 CONFIG REQUIRED)
  find_package(prometheus-cpp CONFIG REQUIRED)

  # Elsewhere the archives may be missing, or a shared library may bring a second Abseil.
  cmake_host_system_information(RESULT distribution QUERY DISTRIB_VERSION_CODENAME)
  set(from_debian_12 OFF)
  if(distribution STREQUAL "bookworm" AND gRPC_DIR MATCHES "^/usr/lib/")
    set(from_debian_12 ON)
  endif()
  option(CLEAVE_STATIC_COMMAND "Link gRPC into the cleave command" ${from_debian_12})
endif()

if(CLEAVE_BUILD_TESTS)
  find_package(GTest CONFIG REQUIRED)
endif()
