include(embed)
find_package(CAF REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenCL REQUIRED)
find_package(fmt REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS compute/*.cpp)
add_library(compute ${sources})
add_library(compute::compute ALIAS compute)
configure_file(compute/config.hpp.in generated/compute/config.hpp @ONLY)
file(GLOB kernels CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" kernels/*.cl)
compute_embed_kernels(compute ${kernels})
compute_warnings(compute)

target_compile_features(compute PUBLIC cxx_std_20)
target_include_directories(compute PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>"
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/generated>")
target_include_directories(compute SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
target_link_libraries(compute PUBLIC CAF::core Threads::Threads PRIVATE OpenCL::OpenCL fmt::fmt)
set_target_properties(compute PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_options(compute PRIVATE -fno-semantic-interposition)
