file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(cluster ${sources})
set_property(TEST cluster APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread pthread" COMPUTE_DEVICE=0)
target_link_libraries(compute-cluster-test PRIVATE compute::cluster)
target_include_directories(compute-cluster-test PRIVATE "${PROJECT_SOURCE_DIR}/apps")
add_dependencies(compute-cluster-test compute-program)

foreach(name serve conversations)
  compute_add_test(cli-${name} "${CMAKE_COMMAND}" -E env "COMPUTE_BIN=$<TARGET_FILE_DIR:compute-program>"
    "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py")
endforeach()
