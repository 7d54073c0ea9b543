option(COMPUTE_BUILD_CLUSTER "Build compute::cluster; the program needs it" ON)
option(COMPUTE_BUILD_IO "Build compute::io; the program needs it" ${COMPUTE_BUILD_APPS})
if(COMPUTE_BUILD_APPS AND NOT (COMPUTE_BUILD_CLUSTER AND COMPUTE_BUILD_IO))
  message(FATAL_ERROR "COMPUTE_BUILD_APPS needs COMPUTE_BUILD_CLUSTER and COMPUTE_BUILD_IO")
endif()

include(embed)
find_package(CAF REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenCL REQUIRED)
find_package(fmt REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# The headers of src/, for the library itself and for the project's programs and tests.
add_library(compute-internal INTERFACE)
target_include_directories(compute-internal INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/src")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
set(network_files "/src/cluster/(wire|network|client|server)/[^/]*$")
set(network_sources ${sources})
list(FILTER network_sources INCLUDE REGEX "${network_files}")
list(FILTER sources EXCLUDE REGEX "${network_files}")
set(io_files "/src/(io\\.cpp|files/(pictures/)?[^/]*)$")
set(io_sources ${sources})
list(FILTER io_sources INCLUDE REGEX "${io_files}")
list(FILTER sources EXCLUDE REGEX "${io_files}")
add_library(compute ${sources})
add_library(compute::compute ALIAS compute)
configure_file(include/compute/config.hpp.in generated/compute/config.hpp @ONLY)
compute_embed_kernels(compute "${CMAKE_CURRENT_SOURCE_DIR}/src")

target_compile_features(compute PUBLIC cxx_std_20)
target_include_directories(compute PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/generated>")
target_include_directories(compute SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
target_link_libraries(compute PUBLIC CAF::core Threads::Threads PRIVATE OpenCL::OpenCL fmt::fmt)
target_precompile_headers(compute PRIVATE ${COMPUTE_PRECOMPILED_HEADERS})
set(libraries compute)

# CAF 0.17 keeps a static for each type of option. If the copy of a CAF built with GCC is merged
# with Clang's, its function pointers stay null.
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  set_source_files_properties(src/actors/manager/options.cpp PROPERTIES
    COMPILE_OPTIONS -fvisibility=hidden SKIP_PRECOMPILE_HEADERS ON)
endif()

# CAF's code for several hundred message types is slow to optimize, and only moves whole arrays.
set_source_files_properties(src/setup.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

# Other nodes are a library of their own, so that programs on one machine need no network modules.
if(COMPUTE_BUILD_CLUSTER)
  find_package(CAF REQUIRED COMPONENTS io openssl)
  find_package(OpenSSL 1.1.1 REQUIRED)
  add_library(compute-cluster ${network_sources})
  add_library(compute::cluster ALIAS compute-cluster)
  set_target_properties(compute-cluster PROPERTIES EXPORT_NAME cluster)
  target_link_libraries(compute-cluster PUBLIC compute
    PRIVATE CAF::io CAF::openssl OpenSSL::SSL fmt::fmt)
  target_precompile_headers(compute-cluster REUSE_FROM compute)
  list(APPEND libraries compute-cluster)
endif()

# So are files, for the sake of programs that want none of these codecs.
if(COMPUTE_BUILD_IO)
  find_package(PNG REQUIRED)
  find_package(JPEG REQUIRED)
  find_package(nlohmann_json REQUIRED)
  find_path(EXIF_INCLUDE_DIR libexif/exif-data.h REQUIRED)
  find_library(EXIF_LIBRARY exif REQUIRED)
  find_path(ZIP_INCLUDE_DIR zip.h REQUIRED)
  find_library(ZIP_LIBRARY zip REQUIRED)
  add_library(compute-io ${io_sources})
  add_library(compute::io ALIAS compute-io)
  set_target_properties(compute-io PROPERTIES EXPORT_NAME io)
  target_include_directories(compute-io SYSTEM PRIVATE "${EXIF_INCLUDE_DIR}" "${ZIP_INCLUDE_DIR}")
  target_link_libraries(compute-io PUBLIC compute
    PRIVATE fmt::fmt PNG::PNG JPEG::JPEG $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
    "$<BUILD_INTERFACE:${EXIF_LIBRARY};${ZIP_LIBRARY}>" "$<INSTALL_INTERFACE:exif;zip>")
  list(APPEND libraries compute-io)
endif()

foreach(library IN LISTS libraries)
  compute_warnings(${library})
  target_include_directories(${library} PRIVATE src)
  # Without a macro of its own, each library can use the same precompiled header.
  set_target_properties(${library} PROPERTIES
    DEFINE_SYMBOL ""
    POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_compile_options(${library} PRIVATE -fno-semantic-interposition)
endforeach()
