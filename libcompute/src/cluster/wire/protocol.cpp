#include "cluster/wire/protocol.hpp"

#include "actors/shapes.hpp"
#include "values/checked.hpp"

namespace compute::detail::wire {

namespace {

/// A shape begins with its number of dimensions, up to 3. This plus n says that n axes follow.
constexpr std::size_t first_axes_code = 4;

bool is_whole_image(const value& given) {
  const auto& size = given.shape.size;
  const auto row = checked_multiply(size[0], given.shape.format.size());
  const auto pitch = given.buffer != 0 ? row : std::max(given.pitch, row);
  return given.bytes == checked_multiply(pitch, checked_multiply(size[1], size.value_or(2, 1)));
}

} // namespace

void fields(writer& f, const value& x) {
  f(x.buffer, x.offset, x.bytes);
  if (!x.axes) {
    f(x.shape, x.pitch);
    return;
  }
  f(static_cast<std::byte>(first_axes_code + x.axes->size()));
  f.append(x.axes->data(), x.axes->size() * sizeof(std::size_t));
}

void fields(reader& f, value& x) {
  f(x.buffer, x.offset, x.bytes);
  if (f.peek() < first_axes_code) {
    f(x.shape, x.pitch);
    return;
  }
  const auto count = static_cast<std::size_t>(f.take(1)[0]) - first_axes_code;
  if (count > max_tensor_axes)
    malformed("a tensor has too many axes");
  for (auto& length : x.axes.emplace(count))
    f(length);
}

value on_host(operand given) {
  return {0,
          0,
          given.host.bytes,
          given.shape,
          given.pitch,
          std::move(given.axes),
          std::move(given.host)};
}

void check_value(const value& given, const value_form& expected) {
  if (expected.where.resident != (given.buffer != 0))
    malformed("a value is on the host where it should be resident, or the reverse");
  const auto layout = expected.layout;
  const bool has_rows = layout == value_layout::matrix || layout == value_layout::image ||
                        layout == value_layout::sparse;
  if ((has_rows ? given.shape.size.size() < 2 : !given.shape.size.empty()) ||
      given.axes.has_value() != (layout == value_layout::tensor))
    malformed("a value has the wrong number of dimensions");
  if (layout == value_layout::image    ? !is_whole_image(given)
      : layout == value_layout::single ? given.bytes != expected.type.size
                                       : given.bytes % expected.type.size != 0)
    malformed("the size of a value does not fit its type");
  if (given.axes)
    check_axes(*given.axes, given.bytes / expected.type.size);
}

} // namespace compute::detail::wire
