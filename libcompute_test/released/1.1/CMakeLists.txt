# Programs written against libcompute 1.1. Every later release builds and passes them unchanged.
cmake_minimum_required(VERSION 3.25)
project(released CXX)

if(NOT TARGET compute::compute)
  find_package(libcompute 1.1 REQUIRED COMPONENTS cluster io)
endif()
find_package(Eigen3 REQUIRED NO_MODULE)

add_executable(released-services services.cpp)
add_executable(released-own-data own_data.cpp)
target_link_libraries(released-services PRIVATE compute::cluster)
target_link_libraries(released-own-data PRIVATE compute::io Eigen3::Eigen)
