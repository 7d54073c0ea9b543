add_library(compute-odd-driver MODULE odd_driver.cpp)
target_link_libraries(compute-odd-driver PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_compile_features(compute-odd-driver PRIVATE cxx_std_20)
set_target_properties(compute-odd-driver PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:compute-program>")
compute_warnings(compute-odd-driver)

compute_add_script(check test_check.py)
compute_add_script(cli-kernels test_kernels.py)
compute_add_script(cli-hopper test_hopper.py)
