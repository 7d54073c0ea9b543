# Install rules, the CMake and pkg-config packages, and the Debian package.
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/libcompute")
install(TARGETS compute EXPORT libcompute-targets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY libcompute/compute "${PROJECT_BINARY_DIR}/libcompute/generated/compute"
        TYPE INCLUDE FILES_MATCHING PATTERN "*.hpp" PATTERN internal EXCLUDE)
install(EXPORT libcompute-targets NAMESPACE compute:: DESTINATION "${package_dir}")
install(FILES LICENSE README.md TYPE DOC)
if(TARGET compute-program)
  file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(compute-program PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  install(TARGETS compute-program)
endif()

get_target_property(library_type compute TYPE)
configure_package_config_file(cmake/libcompute-config.cmake.in libcompute-config.cmake
                              INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file(libcompute-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/libcompute-config.cmake"
              "${PROJECT_BINARY_DIR}/libcompute-config-version.cmake" cmake/FindCAF.cmake
        DESTINATION "${package_dir}")

# CAF has no pkg-config file, so ours names the CAF that this build uses.
find_package(CAF REQUIRED)
get_target_property(caf_library CAF::core LOCATION)
get_target_property(caf_includes CAF::core INTERFACE_INCLUDE_DIRECTORIES)
list(REMOVE_ITEM caf_includes ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
list(TRANSFORM caf_includes PREPEND "-I")
list(JOIN caf_includes " " caf_cflags)
cmake_path(GET caf_library PARENT_PATH caf_library_dir)
file(RELATIVE_PATH pc_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
if(library_type STREQUAL STATIC_LIBRARY)
  set(pc_requires "Requires")
else()
  set(pc_requires "Requires.private")
endif()
configure_file(cmake/libcompute.pc.in libcompute.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/libcompute.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The libcompute authors")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcaf-dev, libfmt-dev, ocl-icd-opencl-dev")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
  include(CPack)
endif()
