foreach(name IN ITEMS run manage examples)
  compute_add_test(cli-${name} "${CMAKE_COMMAND}" -E env "COMPUTE_BIN=$<TARGET_FILE_DIR:compute-program>"
    "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py")
endforeach()
