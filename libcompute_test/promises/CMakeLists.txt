find_package(nlohmann_json REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(promises ${sources})
set_property(TEST promises APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread pthread" COMPUTE_DEVICE=0)
target_link_libraries(compute-promises-test PRIVATE
  compute::cluster nlohmann_json::nlohmann_json)
