find_package(Eigen3 REQUIRED NO_MODULE)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(asking ${sources})
target_link_libraries(compute-asking-test PRIVATE Eigen3::Eigen)
