file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(arrays ${sources})
compute_add_script(arrays-random test_random.py)
compute_add_script(cli-arrays test_arrays.py)
compute_add_script(cli-narrow test_narrow.py)
compute_add_script(cli-primitives test_primitives.py)

find_program(OCLGRIND oclgrind REQUIRED)
compute_add_test(primitives-oclgrind "${CMAKE_COMMAND}" -E env COMPUTE_DEVICE=Oclgrind
  "COMPUTE_BIN=$<TARGET_FILE_DIR:compute-program>" "PYTHONPATH=${PROJECT_SOURCE_DIR}/libcompute_test/cli"
  "${OCLGRIND}" --num-threads 1 --data-races --uniform-writes --build-options -O2
  "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_primitives.py")
set_tests_properties(cli-primitives primitives-oclgrind PROPERTIES COST 900)
