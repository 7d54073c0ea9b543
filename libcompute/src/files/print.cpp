#include "files/print.hpp"

#include "files/number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace compute::files {

namespace {

constexpr std::size_t most_unabridged = 1000;
constexpr std::size_t edge = 3;

template <class T>
std::string shortest(T value) {
  return std::isnan(to_double(value)) ? "nan" : fmt::to_string(value);
}

template <class T>
requires(detail::is_narrow(element_type_of<T>)) std::string shortest(T value) {
  const double exact = to_double(value);
  // What rounds to a power of two reaches twice as far above it as below.
  const double middle = exact * (1 + (std::is_same_v<T, half> ? 0x1p-13 : 0x1p-10));
  for (int decimals = 0; decimals < 5; ++decimals) {
    for (const double aim : {exact, middle}) {
      const auto text = fmt::format("{:.{}e}", aim, decimals);
      double rounded = 0;
      std::from_chars(text.data(), text.data() + text.size(), rounded);
      if (T{rounded} == value)
        return shortest(rounded);
    }
  }
  return shortest(exact);
}

// Goes through what is shown of `axis` and the axes after it, in the order of printing.
template <class OnValue, class OnText>
void walk(const array& values, bool abridge, std::size_t axis, std::size_t position,
          const OnValue& on_value, const OnText& on_text) {
  const auto axes_left = values.shape.size() - axis;
  if (axes_left == 0)
    return on_value(format_value(values.type, &values.bytes[position * values.type.size]));
  const std::string_view separator = axes_left == 1 ? " " : axes_left == 2 ? "\n" : "\n\n";
  const auto length = values.shape[axis];
  for (std::size_t i = 0; i < length; ++i) {
    if (i > 0)
      on_text(separator);
    if (abridge && i == edge && length > 2 * edge) {
      on_text("...");
      on_text(separator);
      i = length - edge;
    }
    walk(values, abridge, axis + 1, position * length + i, on_value, on_text);
  }
}

} // namespace

std::string format_value(const element_type& type, const std::byte* value) {
  return visit(type, [value]<class T>(std::type_identity<T>) { return shortest(load<T>(value)); });
}

void print(std::FILE* file, const array& values, bool abridge) {
  if (values.size() == 0)
    return;
  abridge = abridge && values.size() > most_unabridged;
  std::size_t width = 0;
  walk(
      values, abridge, 0, 0, [&](std::string_view text) { width = std::max(width, text.size()); },
      [](std::string_view) {});
  walk(
      values, abridge, 0, 0,
      [&](std::string_view text) { fmt::print(file, "{:>{}}", text, width); },
      [&](std::string_view text) { fmt::print(file, "{}", text); });
  fmt::print(file, "\n");
}

} // namespace compute::files
