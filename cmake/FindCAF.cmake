# Finds the C++ Actor Framework and defines CAF::core. CAF 1.x brings a CMake package; 0.17 has
# none. CAF_ROOT or CMAKE_PREFIX_PATH chooses an installation.
if(NOT TARGET CAF::core)
  find_package(CAF CONFIG QUIET COMPONENTS core)
endif()
if(TARGET CAF::core)
  set(CAF_FOUND TRUE)
  return()
endif()

find_path(CAF_INCLUDE_DIR caf/all.hpp)
find_library(CAF_CORE_LIBRARY caf_core)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(CAF REQUIRED_VARS CAF_CORE_LIBRARY CAF_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "Install CAF 0.17.6 (Debian: libcaf-dev) or 1.1, or set CAF_ROOT.")
if(CAF_FOUND)
  add_library(CAF::core UNKNOWN IMPORTED)
  set_target_properties(CAF::core PROPERTIES
    IMPORTED_LOCATION "${CAF_CORE_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${CAF_INCLUDE_DIR}")
endif()
