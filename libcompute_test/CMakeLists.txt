find_package(doctest REQUIRED)
find_package(OpenCL REQUIRED)
find_package(rapidcheck REQUIRED)
# The first Python on the path need not be the one that has the tests' modules.
function(compute_has_python_modules result candidate)
  execute_process(COMMAND "${candidate}" -c "import numpy, PIL, scipy" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(Python3_EXECUTABLE python3 VALIDATOR compute_has_python_modules REQUIRED)

set(CAF_ROOT "$ENV{CAF_ROOT}" CACHE PATH "The CAF of this build, for the projects that tests configure")

# A sanitizer makes the slowest tests take several times as long.
set(test_seconds 900)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(test_seconds 2700)
endif()

# Registers a test that keeps its caches in the build folder.
function(compute_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${test_seconds} ENVIRONMENT
    "COMPUTE_CACHE_DIR=${PROJECT_BINARY_DIR}/cache/compute;POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/cache/pocl")
endfunction()

# Registers a Python test of the built programs. Further arguments go to the script.
function(compute_add_script name script)
  compute_add_test(${name} "${CMAKE_COMMAND}" -E env "COMPUTE_BIN=$<TARGET_FILE_DIR:compute-program>"
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/libcompute_test/cli"
    "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}" ${ARGN})
endfunction()

add_library(compute-test-support STATIC support/fixture.cpp support/busy_device.cpp)
target_include_directories(compute-test-support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(compute-test-support PUBLIC compute::compute compute-internal doctest::doctest
  PRIVATE OpenCL::OpenCL)
# Tests spend far longer compiling than running.
target_compile_options(compute-test-support PUBLIC -O0)
compute_warnings(compute-test-support)
target_precompile_headers(compute-test-support PRIVATE ${COMPUTE_PRECOMPILED_HEADERS} <compute/all.hpp>)

# Builds compute-NAME-test from the sources, to run on each device, and registers it.
function(compute_add_suite name)
  add_executable(compute-${name}-test ${ARGN})
  target_link_libraries(compute-${name}-test PRIVATE compute-test-support)
  target_precompile_headers(compute-${name}-test REUSE_FROM compute-test-support)
  compute_warnings(compute-${name}-test)
  compute_add_test(${name} compute-${name}-test)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
