add_library(compute-mistakes OBJECT mistakes.cpp)
target_link_libraries(compute-mistakes PRIVATE compute::compute)
target_compile_options(compute-mistakes PRIVATE -O0)
# The expected texts are GCC's.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_test(NAME compile-errors COMMAND_EXPAND_LISTS COMMAND
    "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/check.py" "${CMAKE_CXX_COMPILER}" -std=c++20
    -fsyntax-only -DMISTAKES "-I$<JOIN:$<TARGET_PROPERTY:compute-mistakes,INCLUDE_DIRECTORIES>,;-I>"
    "${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp")
endif()
