# Each source is a libFuzzer target, fuzz-NAME. They need Clang, and coverage needs
# -fsanitize=fuzzer-no-link in CMAKE_CXX_FLAGS.
find_package(fmt REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL "${source}")
  target_link_libraries(fuzz-${name} PRIVATE compute-files $<TARGET_NAME_IF_EXISTS:compute-cluster> fmt::fmt)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endforeach()
