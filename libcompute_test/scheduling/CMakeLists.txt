find_package(nlohmann_json REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(scheduling ${sources})
target_link_libraries(compute-scheduling-test PRIVATE nlohmann_json::nlohmann_json)
