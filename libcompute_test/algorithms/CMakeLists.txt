file(GLOB sources CONFIGURE_DEPENDS *.cpp)
compute_add_suite(algorithms ${sources})
target_include_directories(compute-algorithms-test PRIVATE "${PROJECT_SOURCE_DIR}/apps/compute")

# Oclgrind reports races and bad accesses, but leaves the exit status alone.
# With its own -Oz, it compiles unions to integers that are too wide for it. The cases left
# out reach no other kernel, and it is slow.
find_program(OCLGRIND oclgrind REQUIRED)
compute_add_test(algorithms-oclgrind "${CMAKE_COMMAND}" -E env COMPUTE_DEVICE=Oclgrind
  "${OCLGRIND}" --num-threads 1 --data-races --uniform-writes --build-options -O2
  $<TARGET_FILE:compute-algorithms-test>
  "--test-case-exclude=gemm updates*,matvec*,*precision*,*is wrong*,*refused*")
set_tests_properties(algorithms-oclgrind PROPERTIES COST 1000
  FAIL_REGULAR_EXPRESSION "data race|Invalid (read|write)|divergence|Unaligned|FATAL")

compute_add_script(cli-matmul test_matmul.py)

# It needs a large GPU, so it is built and run on demand.
add_executable(compute-large-test EXCLUDE_FROM_ALL large/large.cpp large/products.cpp)
set_source_files_properties(large/large.cpp large/products.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(compute-large-test PRIVATE compute-test-support)
compute_warnings(compute-large-test)
