find_package(OpenCL REQUIRED)
find_package(nlohmann_json REQUIRED)
compute_add_suite(robustness faults.cpp faulty_driver.cpp insight.cpp kills.cpp lifetimes.cpp)
# The test's own definitions of OpenCL's functions stand between the library and the loader.
target_link_libraries(compute-robustness-test PRIVATE
  -Wl,--no-as-needed OpenCL::OpenCL nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
set_target_properties(compute-robustness-test PROPERTIES ENABLE_EXPORTS ON)
