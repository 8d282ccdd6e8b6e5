# How every target of the project is declared.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_EXTENSIONS OFF)

if(PROJECT_IS_TOP_LEVEL)
  find_program(CLEAVE_CCACHE ccache)
  if(CLEAVE_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CLEAVE_CCACHE})
  endif()
endif()

# The language level and warnings of Cleave's own code.
function(cleave_compile_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # GCC 12 reports overlaps inside std::string's operator+ that cannot happen.
  target_compile_options(
    ${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                      $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict> $<$<BOOL:${CLEAVE_WERROR}>:-Werror>)
endfunction()

# cleave_library(NAME SOURCES file... [PUBLIC target...] [PRIVATE target...])
# A library whose headers are not installed, and are included by their path from the root.
function(cleave_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(${name} STATIC ${arg_SOURCES})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  cleave_compile_options(${name})
endfunction()

# cleave_program(NAME SOURCES file... [LIBRARIES target...])
function(cleave_program name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  cleave_compile_options(${name})
endfunction()

# cleave_test(NAME SOURCES file... [LIBRARIES target...])
# A GoogleTest program, run by CTest as one test.
function(cleave_test name)
  cleave_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main)
  # Tests are long and run once, so optimising them costs more time than it saves.
  target_compile_options(${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()
