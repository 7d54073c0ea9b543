find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)
add_subdirectory(files)
