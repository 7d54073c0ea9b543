file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(compute-bench ${sources})
compute_warnings(compute-bench)
target_link_libraries(compute-bench PRIVATE
  compute::compute compute-internal compute-terminal OpenCL::OpenCL nlohmann_json::nlohmann_json)
target_link_libraries(compute-bench PRIVATE compute::cluster CAF::io)
add_dependencies(compute-bench compute-program)
include(peers.cmake)
