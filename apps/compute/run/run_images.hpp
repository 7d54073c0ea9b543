#pragma once

#include "run/run_data.hpp"

/// Moves the images of `compute run` between pictures or .npy files and a kernel's pixels.
namespace compute::cli {

run_data load_image(const std::string& path, const run_parameter& parameter);

/// Describes an output of zeros for `path`. `model` is the first input image, if there is one.
run_data describe_image(const std::string& path, const run_parameter& parameter, const dims& range,
                        const run_data* model);

/// Throws unless the file's name says a format that can hold the image.
void check_image_path(const std::string& path, const run_data& data);

void save_image(const std::string& path, run_data data);

} // namespace compute::cli
