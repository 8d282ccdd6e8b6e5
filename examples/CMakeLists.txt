add_subdirectory(core)
if(CLEAVE_BUILD_SERVER)
  add_subdirectory(queens)
endif()
