find_package(CAF REQUIRED)
find_package(fmt REQUIRED)
add_subdirectory(compute/files)
