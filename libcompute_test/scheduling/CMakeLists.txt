find_package(nlohmann_json REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(scheduling ${sources})
target_link_libraries(compute-scheduling-test PRIVATE nlohmann_json::nlohmann_json)

# With only two threads, PoCL's launches hardly overlap.
compute_add_test(overlaps compute-scheduling-test "--test-case=one kernel runs*")
set_property(TEST overlaps APPEND PROPERTY ENVIRONMENT POCL_MAX_PTHREAD_COUNT=8)
