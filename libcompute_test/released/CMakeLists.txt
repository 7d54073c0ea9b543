# Each folder holds the programs and samples of one release, which never change. They are built
# against the installed package. Here they are known to the linter, and can be built on demand.
add_subdirectory(1.0 EXCLUDE_FROM_ALL)
add_subdirectory(1.1 EXCLUDE_FROM_ALL)
if(COMPUTE_INSTALL)
  compute_add_test(released "${CMAKE_COMMAND}" -E env "COMPUTE_BUILD=${PROJECT_BINARY_DIR}"
    "CXX=${CMAKE_CXX_COMPILER}" "CAF_ROOT=${CAF_ROOT}" "${Python3_EXECUTABLE}" -B
    "${PROJECT_SOURCE_DIR}/libcompute_test/packaging/test_packaging.py" Released)
  set_tests_properties(released PROPERTIES COST 900)
endif()
