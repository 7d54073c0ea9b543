file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(cluster ${sources})
set_property(TEST cluster APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread pthread" COMPUTE_DEVICE=0)
target_link_libraries(compute-cluster-test PRIVATE compute::cluster)
target_include_directories(compute-cluster-test PRIVATE "${PROJECT_SOURCE_DIR}/apps")
add_dependencies(compute-cluster-test compute-program)

compute_add_script(cli-serve test_serve.py)
compute_add_script(conversations test_conversations.py)
