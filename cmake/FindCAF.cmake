# Finds the C++ Actor Framework and defines CAF::core, and CAF::io and CAF::openssl if they are
# there, and CAF_GENERATION as 0.17 or 1.x. CAF 1.x brings a CMake package; 0.17 has none. CAF_ROOT
# or CMAKE_PREFIX_PATH chooses an installation.
include(FindPackageHandleStandardArgs)

# A function, because the package's own variables have the names that this module is called with.
function(compute_find_caf_package)
  find_package(CAF CONFIG QUIET COMPONENTS core)
endfunction()

if(NOT TARGET CAF::core)
  compute_find_caf_package()
endif()
if(NOT TARGET CAF::core)
  find_path(CAF_INCLUDE_DIR caf/all.hpp)
  set(caf_below "")
  foreach(caf_module core io openssl)
    string(TOUPPER "CAF_${caf_module}_LIBRARY" caf_variable)
    find_library(${caf_variable} caf_${caf_module})
    if(CAF_INCLUDE_DIR AND ${caf_variable})
      add_library(CAF::${caf_module} UNKNOWN IMPORTED)
      set_target_properties(CAF::${caf_module} PROPERTIES
        IMPORTED_LOCATION "${${caf_variable}}"
        INTERFACE_INCLUDE_DIRECTORIES "${CAF_INCLUDE_DIR}"
        INTERFACE_LINK_LIBRARIES "${caf_below}")
      set(caf_below CAF::${caf_module})
    endif()
  endforeach()
endif()

foreach(caf_module core io openssl)
  if(TARGET CAF::${caf_module})
    set(CAF_${caf_module}_FOUND TRUE)
  endif()
endforeach()
set(CAF_GENERATION 1.x)
set(caf_version "")
if(TARGET CAF::core)
  get_target_property(caf_folders CAF::core INTERFACE_INCLUDE_DIRECTORIES)
  foreach(caf_folder IN LISTS caf_folders)
    string(REGEX REPLACE "^\\$<BUILD_INTERFACE:(.*)>$" "\\1" caf_folder "${caf_folder}")
    foreach(caf_header config.hpp detail/build_config.hpp)
      if(EXISTS "${caf_folder}/caf/${caf_header}")
        file(STRINGS "${caf_folder}/caf/${caf_header}" caf_lines REGEX "^#define CAF_VERSION(_STR)? ")
        if(caf_lines MATCHES "CAF_VERSION_STR \"([0-9.]+)")
          set(caf_version "${CMAKE_MATCH_1}")
        elseif(caf_lines MATCHES "CAF_VERSION ([0-9]+)")
          math(EXPR caf_major "${CMAKE_MATCH_1} / 10000")
          math(EXPR caf_minor "${CMAKE_MATCH_1} / 100 % 100")
          math(EXPR caf_patch "${CMAKE_MATCH_1} % 100")
          set(caf_version "${caf_major}.${caf_minor}.${caf_patch}")
        endif()
      endif()
    endforeach()
  endforeach()
endif()
if(caf_version STREQUAL 0.17.6)
  set(CAF_GENERATION 0.17)
elseif(TARGET CAF::core AND NOT caf_version MATCHES "^1\\.1\\.")
  message(FATAL_ERROR "libcompute works with CAF 0.17.6 and 1.1.x, and the CAF in ${caf_folders} has "
    "the version '${caf_version}'. Set CAF_ROOT to one of those.")
endif()
find_package_handle_standard_args(CAF REQUIRED_VARS CAF_core_FOUND HANDLE_COMPONENTS
  REASON_FAILURE_MESSAGE "Install CAF 0.17.6 (Debian: libcaf-dev) or 1.1, or set CAF_ROOT. \
Without its modules io and openssl, set COMPUTE_BUILD_CLUSTER and COMPUTE_BUILD_APPS to OFF.")
