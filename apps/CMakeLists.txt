find_package(CAF REQUIRED)
find_package(fmt REQUIRED)
