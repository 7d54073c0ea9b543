cmake_minimum_required(VERSION 3.25)
project(libcompute VERSION 1.1.0 LANGUAGES CXX
        DESCRIPTION "OpenCL kernels as actors for the C++ Actor Framework")

option(COMPUTE_BUILD_APPS "Build the program, the examples and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(COMPUTE_BUILD_TESTS "Build the tests; needs COMPUTE_BUILD_APPS" ${COMPUTE_BUILD_APPS})
option(COMPUTE_INSTALL "Generate the install and package rules" ${PROJECT_IS_TOP_LEVEL})
option(COMPUTE_WERROR "Treat warnings as errors" OFF)
set(COMPUTE_UNIT folder CACHE STRING "What a unity build compiles together: a folder or a target")
set(COMPUTE_FIRST_TYPE_ID 8000 CACHE STRING "The first of the 1000 CAF type ids that libcompute reserves")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON) # See cmake/unity.cmake.
endif()

list(PREPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
include(warnings)

# Most of the time for a file goes into these headers, so each group of targets compiles them once.
set(COMPUTE_PRECOMPILED_HEADERS <caf/all.hpp> <algorithm> <filesystem> <future> <list> <map> <span>
                                <variant>)

add_subdirectory(libcompute)
if(COMPUTE_BUILD_APPS)
  add_subdirectory(apps)
endif()
if(COMPUTE_BUILD_APPS AND COMPUTE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(libcompute_test)
endif()
if(CMAKE_UNITY_BUILD)
  include(unity)
  compute_join_sources("${PROJECT_SOURCE_DIR}")
endif()
if(COMPUTE_INSTALL)
  include(install)
endif()
