find_package(OpenCL REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(actors ${sources})
target_link_libraries(compute-actors-test PRIVATE OpenCL::OpenCL)
