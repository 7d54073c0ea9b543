find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)
