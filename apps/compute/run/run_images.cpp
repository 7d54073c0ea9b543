#include "run/run_images.hpp"

#include "command.hpp"
#include "data/inputs.hpp"
#include "files/convert.hpp"
#include "files/pictures/picture.hpp"
#include "files/print.hpp"

#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::cli {

namespace {

using detail::image_form;

/// Every device with images takes rows of this many pixels.
constexpr std::size_t safe_width = 8192;

/// How the numbers of a file become channels.
struct channel_choice {
  pixel_use use;
  element_type in_file;
  channel_type channels;
  element_type on_device = in_file;
};

std::span<const channel_choice> channel_choices() {
  using enum pixel_use;
  using enum channel_type;
  using namespace std;
  static const array<channel_choice, 16> choices{
      {{real, element_type_of<float>, real32},
       {real, element_type_of<uint8_t>, unorm8},
       {real, element_type_of<uint16_t>, unorm16},
       {real, element_type_of<half>, real16},
       {real, element_type_of<double>, real32, element_type_of<float>},
       {unsigned_integer, element_type_of<uint32_t>, unsigned32},
       {unsigned_integer, element_type_of<uint8_t>, unsigned8},
       {unsigned_integer, element_type_of<uint16_t>, unsigned16},
       {unsigned_integer, element_type_of<int64_t>, unsigned32, element_type_of<uint32_t>},
       {unsigned_integer, element_type_of<uint64_t>, unsigned32, element_type_of<uint32_t>},
       {signed_integer, element_type_of<int32_t>, signed32},
       {signed_integer, element_type_of<int8_t>, signed8},
       {signed_integer, element_type_of<int16_t>, signed16},
       {signed_integer, element_type_of<uint8_t>, signed16, element_type_of<int16_t>},
       {signed_integer, element_type_of<uint16_t>, signed32, element_type_of<int32_t>},
       {signed_integer, element_type_of<int64_t>, signed32, element_type_of<int32_t>}}};
  return choices;
}

/// Any other type gets the first choice, if its values fit that.
const channel_choice& choice_for(pixel_use use, const element_type& in_file) {
  const auto all = channel_choices();
  const auto own = std::ranges::find_if(
      all, [&](const channel_choice& x) { return x.use == use && x.in_file == in_file; });
  return own != all.end() ? *own : *std::ranges::find(all, use, &channel_choice::use);
}

bool is_array_path(const std::string& path) {
  return path == "-" || path.ends_with(".npy");
}

std::size_t axes_of(const run_parameter& parameter) {
  const auto form = detail::image_form_of(parameter);
  return form == image_form::line || form == image_form::line_buffer
             ? 1
             : detail::image_dimensions_of(parameter);
}

/// `lengths` are the axes of the pixels, the outermost first.
run_data describe(const run_parameter& parameter, const channel_choice& choice,
                  std::span<const std::size_t> lengths, std::optional<std::size_t> channels) {
  run_data result{choice.on_device, {lengths.begin(), lengths.end()}};
  result.pixels = lengths.size() == 1   ? dims{lengths[0]}
                  : lengths.size() == 2 ? dims{lengths[1], lengths[0]}
                                        : dims{lengths[2], lengths[1], lengths[0]};
  auto width = result.pixels[0];
  // The rows of a buffer's image are joined, so that it can be longer than a row can.
  if (detail::image_form_of(parameter) == image_form::line_buffer && width > safe_width)
    for (width = safe_width; lengths[0] % width != 0;)
      --width;
  constexpr std::array orders{channel_order::gray, channel_order::rg, channel_order::rgba,
                              channel_order::rgba};
  result.image = {lengths.size() > 1 ? result.pixels
                                     : dims{width, width == lengths[0] ? 1 : lengths[0] / width},
                  {orders.at(channels.value_or(1) - 1), choice.channels}};
  if (channels)
    result.shape.push_back(*channels);
  result.file_type = choice.in_file;
  result.size_in_bytes =
      detail::checked_multiply(detail::checked_product(result.pixels), result.image.format.size());
  return result;
}

std::optional<std::size_t> channels_of(const run_data& data) {
  return data.shape.size() > data.pixels.size() ? std::optional{data.shape.back()} : std::nullopt;
}

files::array read_pixels(const std::string& path, std::size_t axes) {
  // A pipe can only be known by its name.
  if (const array_place place{path};
      place.format() != files::array_format::other ||
      (is_array_path(path) && !std::filesystem::is_regular_file(path)))
    return place.read();
  auto [shape, bytes] = files::read_picture(path);
  const auto& [size, format] = shape;
  files::array values{format.type == channel_type::unorm8 ? element_type_of<std::uint8_t>
                                                          : element_type_of<std::uint16_t>,
                      {size[1], size[0]},
                      std::move(bytes)};
  if (axes == 1)
    values.shape = {size[0] * size[1]};
  if (axes == 3)
    values.shape.insert(values.shape.begin(), 1);
  if (format.channels() > 1)
    values.shape.push_back(format.channels());
  return values;
}

/// Gives pixels of three channels a fourth, which is opaque.
std::vector<std::byte> with_alpha(const std::vector<std::byte>& bytes,
                                  const channel_choice& choice) {
  const auto size = choice.on_device.size;
  auto result = respace(bytes, 3 * size, 4 * size);
  const bool is_scaled = choice.channels <= channel_type::unorm16;
  const auto opaque = is_scaled ? std::vector(size, std::byte{0xff})
                                : files::parse_values("1", choice.on_device).bytes;
  for (auto at = 3 * size; at < result.size(); at += 4 * size)
    std::ranges::copy(opaque, &result[at]);
  return result;
}

bool fits_picture(const run_data& data) {
  return (data.file_type == element_type_of<std::uint8_t> ||
          data.file_type == element_type_of<std::uint16_t>)&&channels_of(data) != 2U &&
         data.pixels.value_or(2, 1) == 1;
}

} // namespace

run_data load_image(const std::string& path, const run_parameter& parameter) {
  const auto axes = axes_of(parameter);
  auto values = read_pixels(path, axes);
  const auto shape = values.shape;
  const auto channels = shape.size() == axes + 1 ? std::optional{shape.back()} : std::nullopt;
  if (shape.size() != axes && (channels.value_or(0) == 0 || channels > 4U))
    throw std::runtime_error{fmt::format("{}: '{}' is an {}, which needs {} {}, and perhaps a last "
                                         "one of 1 to 4 channels; the shape "
                                         "is {}",
                                         path, parameter.name, parameter.type_name, axes,
                                         axes == 1 ? "axis" : "axes", files::shape_text(shape))};
  const auto& choice = choice_for(parameter.use, values.type);
  auto result = describe(parameter, choice, std::span{shape}.first(axes), channels);
  result.bytes = with_type(std::move(values), choice.on_device, parameter, path).bytes;
  if (channels == 3U)
    result.bytes = with_alpha(result.bytes, choice);
  return result;
}

run_data describe_image(const std::string& path, const run_parameter& parameter, const dims& range,
                        const run_data* model) {
  const auto axes = axes_of(parameter);
  if (range.size() != axes)
    throw usage_error{fmt::format("the output image '{}' needs a range of {}", parameter.name,
                                  axes == 1   ? "one dimension"
                                  : axes == 2 ? "two dimensions"
                                              : "three dimensions")};
  std::vector<std::size_t> lengths(range.data(), range.data() + axes);
  std::ranges::reverse(lengths);
  const bool is_picture = !is_array_path(path);
  const bool follows = model != nullptr && (!is_picture || fits_picture(*model));
  const auto in_file = follows      ? model->file_type
                       : is_picture ? element_type_of<std::uint8_t>
                                    : element_type{};
  return describe(parameter, choice_for(parameter.use, in_file), lengths,
                  follows ? channels_of(*model) : 4);
}

void check_image_path(const std::string& path, const run_data& data) {
  if (!is_array_path(path) && !fits_picture(data))
    throw usage_error{fmt::format("{}: a picture cannot hold a {} {} image; a .npy file can", path,
                                  to_string(data.pixels), to_string(data.image.format))};
}

void save_image(const std::string& path, run_data data) {
  const auto channels = channels_of(data).value_or(1);
  if (is_array_path(path)) {
    if (channels == 3)
      data.bytes = respace(data.bytes, 4 * data.type.size, 3 * data.type.size);
    save_array(path, {data.type, std::move(data.shape), std::move(data.bytes)});
    return;
  }
  const auto count = data.bytes.size() / data.type.size;
  auto values = files::convert({data.type, {count}, std::move(data.bytes)}, data.file_type, path);
  files::write_picture(path,
                       {{{data.pixels[0], data.pixels.value_or(1, 1)},
                         {data.image.format.order,
                          data.file_type.size == 1 ? channel_type::unorm8 : channel_type::unorm16}},
                        std::move(values.bytes)});
}

} // namespace compute::cli
