find_package(OpenCL REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(memory ${sources})
target_link_libraries(compute-memory-test PRIVATE OpenCL::OpenCL)
