#include "files/pictures/orientation.hpp"

#include "files/io.hpp"
#include "files/reorder.hpp"

#include <memory>
#include <utility>

#include <libexif/exif-data.h>

namespace compute::files {

std::optional<int> exif_orientation(std::span<const unsigned char> segment) {
  if (!as_text(std::as_bytes(segment)).starts_with("Exif"))
    return std::nullopt;
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data{
      exif_data_new_from_data(segment.data(), static_cast<unsigned>(segment.size())),
      exif_data_unref};
  if (!data)
    throw std::bad_alloc{};
  const auto* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < sizeof(ExifShort))
    return std::nullopt;
  const int value = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  if (value < 1 || value > 8)
    return std::nullopt;
  return value;
}

picture make_upright(picture image, int orientation) {
  if (orientation == 1)
    return image;
  const auto& [size, format] = image.shape;
  const auto pixel = format.size();
  strided_matrix view{image.pixels.data(), size[1], size[0], static_cast<std::ptrdiff_t>(size[0]),
                      1};
  if (orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8) {
    view.first += (size[0] - 1) * pixel;
    view.column_step = -view.column_step;
  }
  if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) {
    view.first += (size[1] - 1) * size[0] * pixel;
    view.row_step = -view.row_step;
  }
  if (orientation >= 5) {
    std::swap(view.rows, view.columns);
    std::swap(view.row_step, view.column_step);
  }
  picture result{{{view.columns, view.rows}, format}, std::vector<std::byte>(image.pixels.size())};
  gather(view, result.pixels.data(), view.columns, pixel);
  return result;
}

} // namespace compute::files
