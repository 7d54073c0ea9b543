# An outside project. It fetches libcompute if it is given a GIT_URL, and else finds it installed.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(libcompute GIT_REPOSITORY "${GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(libcompute)
else()
  find_package(libcompute REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE compute::compute)
