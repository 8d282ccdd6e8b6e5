# A user's project. The script beside it copies it out of the checkout and builds it there.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

if(CLEAVE_URL)
  include(FetchContent)
  FetchContent_Declare(cleave GIT_REPOSITORY ${CLEAVE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(cleave)
else()
  find_package(cleave 0.1 REQUIRED)
endif()

add_executable(uses_core divide_and_conquer.cc)
target_link_libraries(uses_core PRIVATE cleave::core)

if(TARGET cleave::client)
  add_executable(uses_client uses_client.cc)
  target_link_libraries(uses_client PRIVATE cleave::client)
endif()
