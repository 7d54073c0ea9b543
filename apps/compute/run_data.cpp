#include "run_data.hpp"

#include "files/convert.hpp"
#include "files/npy.hpp"
#include "files/picture.hpp"
#include "files/print.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::cli {

namespace {

/// Copies elements of three lanes to another distance, to add or drop the fourth.
std::vector<std::byte> respace(const std::vector<std::byte>& bytes, std::size_t from,
                               std::size_t to) {
  std::vector<std::byte> result(bytes.size() / from * to);
  for (std::size_t i = 0; i < bytes.size() / from; ++i)
    std::memcpy(&result[i * to], &bytes[i * from], std::min(from, to));
  return result;
}

std::vector<std::byte> padded(std::vector<std::byte> bytes, const element_type& type) {
  return type.lanes == 3 ? respace(bytes, type.size / 4 * 3, type.size) : std::move(bytes);
}

files::array with_type(files::array values, const parameter_info& parameter,
                       const std::string& path) {
  const auto wanted = parameter.type.scalar();
  const auto name = fmt::format("{} (for '{}')", path, parameter.name);
  if (values.type.kind != element_kind::floating_point || wanted.kind != values.type.kind ||
      wanted.size >= values.type.size)
    return files::convert(std::move(values), wanted, name);
  fmt::print(stderr, "compute: {} is rounded from {} to {}\n", name, files::dtype_name(values.type),
             files::dtype_name(wanted));
  return files::round_to(std::move(values), wanted, name);
}

} // namespace

image_shape run_data::device_shape() const {
  auto result = image;
  if (reads_integers)
    result.format.type = image.format.type == channel_type::unorm8 ? channel_type::unsigned8
                                                                   : channel_type::unsigned16;
  return result;
}

dims run_data::items() const {
  return image.size.empty() ? dims{size_in_bytes / type.size} : image.size;
}

run_data load_input(const std::string& path, const parameter_info& parameter) {
  if (takes_image(parameter)) {
    auto [shape, pixels] = files::read_picture(path);
    const auto size = pixels.size();
    return {.image = shape, .size_in_bytes = size, .bytes = std::move(pixels)};
  }
  auto values = files::read_npy(path);
  const auto type = parameter.type.kind == element_kind::raw ? values.type : parameter.type;
  if ((values.shape.empty() ? 1 : values.shape.back()) % type.lanes != 0)
    throw std::runtime_error{fmt::format("{}: '{}' takes {}, which needs a last axis of {}, and "
                                         "the shape is {}",
                                         path, parameter.name, to_string(type), type.lanes,
                                         files::shape_text(values.shape))};
  if (values.type != type.scalar())
    values = with_type(std::move(values), parameter, path);
  auto bytes = padded(std::move(values.bytes), type);
  return {type, std::move(values.shape), {}, bytes.size(), std::move(bytes)};
}

std::vector<std::byte> load_value(const std::string& text, const element_type& type) {
  return padded(files::parse_values(text, type.scalar()).bytes, type);
}

run_data describe_zeros(const parameter_info& parameter, std::optional<std::size_t> count,
                        const dims& range) {
  const bool untyped = parameter.type.kind == element_kind::raw;
  run_data result{untyped ? element_type_of<std::uint8_t> : parameter.type};
  const auto size = count ? dims{*count} : range;
  for (auto i = size.size(); i-- > 0;)
    result.shape.push_back(size[i]);
  if (result.type.lanes > 1)
    result.shape.push_back(result.type.lanes);
  result.size_in_bytes = detail::checked_multiply(detail::checked_product(size), result.type.size);
  return result;
}

void save_output(const std::string& path, run_data data) {
  if (!data.image.size.empty()) {
    files::write_picture(path, {data.image, std::move(data.bytes)});
    return;
  }
  if (data.type.lanes == 3)
    data.bytes = respace(data.bytes, data.type.size, data.type.size / 4 * 3);
  const files::array values{data.type.scalar(), std::move(data.shape), std::move(data.bytes)};
  if (path == "-")
    files::print(stdout, values, false);
  else
    files::write_npy(path, values);
}

} // namespace compute::cli
