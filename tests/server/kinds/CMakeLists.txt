add_subdirectory(builtin)
add_subdirectory(process)
