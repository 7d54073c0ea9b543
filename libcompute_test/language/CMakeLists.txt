file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(language ${sources})
compute_add_test(cli-eval "${CMAKE_COMMAND}" -E env "COMPUTE_BIN=$<TARGET_FILE_DIR:compute-program>"
  "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../cli"
  "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_eval.py")
