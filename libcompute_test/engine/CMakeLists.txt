find_package(OpenCL REQUIRED)
find_package(nlohmann_json REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(engine ${sources})
# The test's own definitions of OpenCL's functions stand between the library and the loader.
target_link_libraries(compute-engine-test PRIVATE
  -Wl,--no-as-needed OpenCL::OpenCL nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
set_target_properties(compute-engine-test PROPERTIES ENABLE_EXPORTS ON)

compute_add_test(lost-copies compute-engine-test --no-skip "--test-case=a buffer lives on*")
set_property(TEST lost-copies APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread pthread" COMPUTE_DEVICE=0)
