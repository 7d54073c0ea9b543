find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(compute-files-test ${sources})
compute_warnings(compute-files-test)
target_compile_options(compute-files-test PRIVATE -O0)
target_link_libraries(compute-files-test PRIVATE
  compute::io compute-internal doctest::doctest rapidcheck PNG::PNG JPEG::JPEG)
add_test(NAME files COMMAND compute-files-test)
