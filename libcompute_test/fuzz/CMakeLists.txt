# Each source is a libFuzzer target, fuzz-NAME. They need Clang, and coverage needs
# -fsanitize=fuzzer-no-link in CMAKE_CXX_FLAGS. With that, the target `fuzz` runs them in turn, and
# keeps each one's corpus and the inputs that fail in fuzz/NAME/ of the build folder.
set(COMPUTE_FUZZ_SECONDS 60 CACHE STRING "How long the target `fuzz` runs each fuzzer")
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(compute-fuzz-support OBJECT EXCLUDE_FROM_ALL support/seeds.cpp)
target_link_libraries(compute-fuzz-support PUBLIC compute::io compute::cluster compute-internal fmt::fmt)

# An input has up to 16 edits from the start. Leaks are looked for at the exit alone: the engine's
# threads free memory late, so libFuzzer would search the whole heap after most inputs.
set(wire_flags -len_control=0 -max_len=65 -detect_leaks=0)

set(home "${PROJECT_BINARY_DIR}/fuzz")
set(runs COMMAND "${CMAKE_COMMAND}" -E make_directory "${home}/tmp")
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL "${source}")
  target_link_libraries(fuzz-${name} PRIVATE compute-fuzz-support)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  list(APPEND runs COMMAND "${CMAKE_COMMAND}" -E env UBSAN_OPTIONS=print_stacktrace=1
    "TMPDIR=${home}/tmp" "COMPUTE_CACHE_DIR=${home}/tmp/compute" "POCL_CACHE_DIR=${home}/tmp/pocl"
    $<TARGET_FILE:fuzz-${name}> "--seeds=${home}/${name}/corpus" "-artifact_prefix=${home}/${name}/"
    -max_total_time=${COMPUTE_FUZZ_SECONDS} -timeout=60 -print_funcs=0 -print_final_stats=1
    ${${name}_flags} "${home}/${name}/corpus")
endforeach()

target_sources(fuzz-manifest PRIVATE "${PROJECT_SOURCE_DIR}/apps/compute/serve_manifests.cpp")
target_include_directories(fuzz-manifest PRIVATE "${PROJECT_SOURCE_DIR}/apps/compute")
target_link_libraries(fuzz-manifest PRIVATE nlohmann_json::nlohmann_json)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_custom_target(fuzz ${runs} USES_TERMINAL VERBATIM)
endif()
