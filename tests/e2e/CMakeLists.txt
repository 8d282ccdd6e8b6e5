set(CLEAVE_TEST_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest, grpcio and PyYAML")

# cleave_pytest(LABEL)
# One CTest test for each test_*.py in the calling folder, so that they can run side by side.
function(cleave_pytest label)
  file(GLOB files CONFIGURE_DEPENDS test_*.py)
  foreach(file IN LISTS files)
    string(REGEX REPLACE ".*/test_(.*)\\.py" "${label}_\\1" name ${file})
    add_test(NAME ${name} COMMAND ${CLEAVE_TEST_PYTHON} -B -m pytest -q ${file})
    set_tests_properties(
      ${name} PROPERTIES LABELS ${label} TIMEOUT 600
                         ENVIRONMENT CLEAVE_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  endforeach()
endfunction()

cleave_pytest(e2e)
