# Saves the C++ blocks of a page of the manual as PAGE_1.inc, PAGE_2.inc and so on.
function(extract_cpp page)
  set(path ${PROJECT_SOURCE_DIR}/docs/${page}.md)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  set(number 0)
  while(text MATCHES "```cpp\n([^`]*)```(.*)")
    math(EXPR number "${number} + 1")
    set(code "${CMAKE_MATCH_1}")
    set(text "${CMAKE_MATCH_2}")
    file(CONFIGURE OUTPUT ${page}_${number}.inc CONTENT "@code@" @ONLY)
  endwhile()
endfunction()

foreach(page client library plugins)
  extract_cpp(${page})
endforeach()
include_directories(SYSTEM ${CMAKE_CURRENT_BINARY_DIR})

# test_manual.py runs both.
cleave_program(manual_snippets SOURCES snippets.cc LIBRARIES cleave::client)
add_library(manual_plugin MODULE plugin.cc)
target_link_libraries(manual_plugin PRIVATE cleave::plugin)
set_target_properties(manual_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                               ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(target manual_snippets manual_plugin)
  target_compile_options(${target} PRIVATE -O0)
endforeach()

cleave_pytest(manual)
