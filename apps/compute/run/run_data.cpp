#include "run/run_data.hpp"

#include "data/inputs.hpp"
#include "files/convert.hpp"
#include "files/npy.hpp"
#include "files/print.hpp"
#include "run/run_images.hpp"

#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::cli {

namespace {

std::vector<std::byte> padded(std::vector<std::byte> bytes, const element_type& type) {
  return type.lanes == 3 ? respace(bytes, type.size / 4 * 3, type.size) : std::move(bytes);
}

run_data load_bytes(const std::string& path, const run_parameter& parameter) {
  auto bytes = files::naming_errors(path, [&] { return files::input_file{path}.read(SIZE_MAX); });
  const auto unit = parameter.group * parameter.type.size;
  if (bytes.size() % unit != 0)
    throw std::runtime_error{fmt::format("{}: its {} bytes are no multiple of the {} of a {}", path,
                                         bytes.size(), unit, parameter.type_name)};
  return {parameter.type, {}, bytes.size(), std::move(bytes), parameter.group};
}

/// Throws unless the array's elements can be made the parameter's.
void check_elements(const files::array& values, const run_parameter& parameter,
                    const element_type& type, const std::string& path) {
  const auto refuse = [&](const std::string& reason) {
    throw std::runtime_error{
        fmt::format("{}: '{}' takes {}, {}", path, parameter.name, parameter.type_name, reason)};
  };
  const bool has_records = values.type.kind == element_kind::structure;
  if (has_records && values.type.size != type.size * parameter.group)
    refuse(fmt::format("which has {} bytes, and a record has {}", type.size * parameter.group,
                       values.type.size));
  if (has_records != (type.kind == element_kind::structure))
    refuse(has_records ? "and the file holds records"
                       : "which needs an array of records, or else raw:FILE");
  const bool takes_pairs = type.kind == element_kind::floating_point &&
                           (type.lanes == 2 || (type.lanes == 1 && parameter.group == 2));
  if (!has_records && !values.compound.empty() && !takes_pairs &&
      parameter.type.kind != element_kind::raw)
    refuse("and complex numbers need float2 or double2");
  if ((values.shape.empty() ? 1 : values.shape.back()) % type.lanes != 0)
    refuse(fmt::format("which needs a last axis of {}, and the shape is {}", type.lanes,
                       files::shape_text(values.shape)));
  if (values.size() % (type.lanes * parameter.group) != 0)
    refuse(fmt::format("which has {} numbers, and the shape is {}", type.lanes * parameter.group,
                       files::shape_text(values.shape)));
}

} // namespace

std::vector<std::byte> respace(const std::vector<std::byte>& bytes, std::size_t from,
                               std::size_t to) {
  std::vector<std::byte> result(bytes.size() / from * to);
  for (std::size_t i = 0; i < bytes.size() / from; ++i)
    std::memcpy(&result[i * to], &bytes[i * from], std::min(from, to));
  return result;
}

files::array with_type(files::array values, const element_type& wanted,
                       const parameter_info& parameter, const std::string& path) {
  const auto name = fmt::format("{} (for '{}')", path, parameter.name);
  if (values.type.kind != element_kind::floating_point || wanted.kind != values.type.kind ||
      wanted.size >= values.type.size)
    return files::convert(std::move(values), wanted, name);
  fmt::print(stderr, "compute: {} is rounded from {} to {}\n", name, files::dtype_name(values.type),
             files::dtype_name(wanted));
  return files::round_to(std::move(values), wanted, name);
}

dims run_data::items() const {
  return pixels.empty() ? dims{size_in_bytes / type.size / group} : pixels;
}

run_data load_input(const run_argument& given, const run_parameter& parameter) {
  const auto& path = given.input;
  if (given.is_raw)
    return load_bytes(path, parameter);
  if (takes_image(parameter))
    return load_image(path, parameter);
  auto values = array_place{path}.read(true);
  const auto type = parameter.type.kind == element_kind::raw ? values.type : parameter.type;
  check_elements(values, parameter, type, path);
  auto compound = values.compound;
  if (values.type != type.scalar()) {
    values = with_type(std::move(values), type.scalar(), parameter, path);
    compound = compound.empty() ? "" : files::complex_of(values.type);
  }
  auto bytes = padded(std::move(values.bytes), type);
  return {type,
          std::move(values.shape),
          bytes.size(),
          std::move(bytes),
          parameter.group,
          std::move(compound)};
}

std::vector<std::byte> load_value(const run_argument& given, const run_parameter& parameter) {
  if (given.is == run_argument::kind::value)
    return padded(files::parse_values(given.input, parameter.type.scalar()).bytes, parameter.type);
  auto data = load_input(given, parameter);
  if (data.items()[0] != 1)
    throw std::runtime_error{fmt::format("{}: '{}' takes one {}, and the file has {}", given.input,
                                         parameter.name, parameter.type_name, data.items()[0])};
  return std::move(data.bytes);
}

run_data describe_zeros(const run_parameter& parameter, std::optional<std::size_t> count,
                        const dims& range) {
  const bool untyped = parameter.type.kind == element_kind::raw;
  run_data result{.type = untyped ? element_type_of<std::uint8_t> : parameter.type,
                  .group = parameter.group};
  const auto size = count ? dims{*count} : range;
  for (auto i = size.size(); i-- > 0;)
    result.shape.push_back(size[i]);
  for (const auto inner : {result.group, result.type.lanes})
    if (inner > 1)
      result.shape.push_back(inner);
  result.size_in_bytes =
      detail::checked_multiply(detail::checked_product(size), result.group * result.type.size);
  return result;
}

void save_array(const std::string& path, const files::array& values) {
  if (path == "-")
    files::print(stdout, values, false);
  else
    files::write_npy(path, values);
}

void save_output(const std::string& path, run_data data) {
  if (!data.pixels.empty()) {
    save_image(path, std::move(data));
    return;
  }
  if (data.type.lanes == 3)
    data.bytes = respace(data.bytes, data.type.size, data.type.size / 4 * 3);
  save_array(path, {data.type.scalar(), std::move(data.shape), std::move(data.bytes), false,
                    std::move(data.compound)});
}

} // namespace compute::cli
