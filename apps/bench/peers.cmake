# Other libraries to compare with. Each is optional, and only the benchmark uses it.

# OpenBLAS is loaded at run time.
target_sources(compute-bench PRIVATE peers/openblas.cpp)
target_link_libraries(compute-bench PRIVATE ${CMAKE_DL_LIBS})

if(CLBLAST_LIBRARY)
  target_sources(compute-bench PRIVATE peers/clblast.cpp)
  target_link_libraries(compute-bench PRIVATE "${CLBLAST_LIBRARY}")
endif()

find_path(BOOST_COMPUTE_INCLUDE_DIR boost/compute/core.hpp)
if(BOOST_COMPUTE_INCLUDE_DIR)
  target_sources(compute-bench PRIVATE peers/boost.cpp)
  target_include_directories(compute-bench SYSTEM PRIVATE "${BOOST_COMPUTE_INCLUDE_DIR}")
endif()

find_program(NVIDIA_SMI nvidia-smi)
find_program(NVCC nvcc PATHS /usr/local/cuda/bin)
if(NVIDIA_SMI AND NVCC)
  set(has_cuda ON)
endif()
option(COMPUTE_CUDA_PEERS "Compare with cuBLAS, cuSPARSE and CUB in the benchmark" ${has_cuda})
if(COMPUTE_CUDA_PEERS)
  set(CMAKE_CUDA_COMPILER "${NVCC}")
  set(CMAKE_CUDA_ARCHITECTURES 80 90 CACHE STRING "The GPUs to compile CUB for")
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
  add_library(compute-cuda-peers OBJECT peers/cuda.cu)
  set_target_properties(compute-cuda-peers PROPERTIES CUDA_STANDARD 17)
  target_link_libraries(compute-cuda-peers PUBLIC CUDA::cublas CUDA::cusparse CUDA::cudart_static)
  target_link_libraries(compute-bench PRIVATE compute-cuda-peers)
endif()

# NumPy and PyTorch run in a Python process, which gets its program from the benchmark.
file(READ peers/arrays.py text)
file(CONFIGURE OUTPUT embedded/arrays.py.inc CONTENT "R\"python(@text@)python\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS peers/arrays.py)
target_include_directories(compute-bench PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")
