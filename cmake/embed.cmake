# Writes each OpenCL C file below `root` as a C++ string literal. A source includes the literal by
# the file's path from `root`, with ".inc" added.
function(compute_embed_kernels target root)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${root}" "${root}/*.cl")
  foreach(file IN LISTS files)
    file(READ "${root}/${file}" text)
    file(CONFIGURE OUTPUT "embedded/${file}.inc" CONTENT "R\"opencl(@text@)opencl\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${root}/${file}")
  endforeach()
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")
endfunction()
