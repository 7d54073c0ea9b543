if(COMPUTE_INSTALL)
  set(cases Installed Fetched)
  find_program(DPKG_PROGRAM dpkg-shlibdeps)
  # The package depends on Debian's CAF.
  if(DPKG_PROGRAM AND NOT CAF_ROOT)
    list(APPEND cases Debian)
  endif()
  foreach(case IN LISTS cases)
    compute_add_test(packaging-${case} "${CMAKE_COMMAND}" -E env "COMPUTE_BUILD=${PROJECT_BINARY_DIR}"
      "CXX=${CMAKE_CXX_COMPILER}" "CAF_ROOT=${CAF_ROOT}" "COMPUTE_UNIT=${COMPUTE_UNIT}"
      "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/test_packaging.py" ${case})
  endforeach()
endif()

# Only so that the linter knows how to compile it.
add_library(compute-consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(compute-consumer PRIVATE compute::compute)
