add_subdirectory(builtin)
add_subdirectory(plugin)
add_subdirectory(process)
