add_subdirectory(config)
add_subdirectory(jobs)
add_subdirectory(kinds)
add_subdirectory(store)
