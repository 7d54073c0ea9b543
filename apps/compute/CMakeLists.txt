# What the benchmark and the examples share with the program.
file(GLOB sources CONFIGURE_DEPENDS terminal/*.cpp)
add_library(compute-terminal STATIC ${sources})
compute_warnings(compute-terminal)
target_include_directories(compute-terminal PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(compute-terminal PUBLIC fmt::fmt PRIVATE CLI11::CLI11)
set_source_files_properties(terminal/arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)

find_path(MCPP_INCLUDE_DIR mcpp_lib.h REQUIRED)
find_library(MCPP_LIBRARY mcpp REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp check/*.cpp data/*.cpp eval/*.cpp run/*.cpp)
add_executable(compute-program ${sources})
set_target_properties(compute-program PROPERTIES OUTPUT_NAME compute)
compute_warnings(compute-program)
# The heavy loops are in the libraries.
target_compile_options(compute-program PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(compute-program PRIVATE
  compute::cluster compute::io compute-internal compute-terminal nlohmann_json::nlohmann_json
  "${MCPP_LIBRARY}")
target_include_directories(compute-program SYSTEM PRIVATE "${MCPP_INCLUDE_DIR}")
target_precompile_headers(compute-program PRIVATE ${COMPUTE_PRECOMPILED_HEADERS})
