# Builds as part of Cleave, or on its own against an installed Cleave:
#   cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(queens LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(cleave CONFIG REQUIRED)
endif()

add_library(queens MODULE queens.cc)
target_link_libraries(queens PRIVATE cleave::plugin)
