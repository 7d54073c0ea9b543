find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_path(EXIF_INCLUDE_DIR libexif/exif-data.h REQUIRED)
find_library(EXIF_LIBRARY exif REQUIRED)
find_path(ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(compute-files STATIC ${sources})
compute_warnings(compute-files)
cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH include_root)
target_include_directories(compute-files PUBLIC "${include_root}")
target_include_directories(compute-files SYSTEM PRIVATE "${EXIF_INCLUDE_DIR}" "${ZIP_INCLUDE_DIR}")
target_link_libraries(compute-files PUBLIC compute::compute
                      PRIVATE compute-internal fmt::fmt PNG::PNG JPEG::JPEG "${EXIF_LIBRARY}"
                      "${ZIP_LIBRARY}")
