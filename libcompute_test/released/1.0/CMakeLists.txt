# Programs written against libcompute 1.0. Every later release builds and passes them unchanged.
cmake_minimum_required(VERSION 3.25)
project(released CXX)

if(NOT TARGET compute::compute)
  find_package(libcompute 1.0 REQUIRED COMPONENTS cluster)
endif()
find_package(OpenCL REQUIRED)

foreach(name kernels algorithms cluster)
  add_executable(released-${name} ${name}.cpp)
endforeach()
target_link_libraries(released-kernels PRIVATE compute::compute OpenCL::OpenCL)
target_link_libraries(released-algorithms PRIVATE compute::compute)
target_link_libraries(released-cluster PRIVATE compute::cluster)
