# Writes each OpenCL C file as a C++ string literal, to be included as "kernels/NAME.cl.inc".
function(compute_embed_kernels target)
  foreach(file IN LISTS ARGN)
    file(READ "${CMAKE_CURRENT_SOURCE_DIR}/${file}" text)
    file(CONFIGURE OUTPUT "embedded/${file}.inc" CONTENT "R\"opencl(@text@)opencl\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  endforeach()
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")
endfunction()
