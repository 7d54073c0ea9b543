#include "cluster/wire/protocol.hpp"

#include "values/checked.hpp"

namespace compute::detail::wire {

namespace {

bool is_whole_image(const value& given) {
  const auto& size = given.shape.size;
  const auto row = checked_multiply(size[0], given.shape.format.size());
  const auto pitch = given.buffer != 0 ? row : std::max(given.pitch, row);
  return given.bytes == checked_multiply(pitch, checked_multiply(size[1], size.value_or(2, 1)));
}

} // namespace

value on_host(operand given) {
  return {0, 0, given.host.bytes, given.shape, given.pitch, std::move(given.host)};
}

void check_value(const value& given, const value_form& expected) {
  if (expected.where.resident != (given.buffer != 0))
    malformed("a value is on the host where it should be resident, or the reverse");
  const auto layout = expected.layout;
  if (layout >= value_layout::matrix ? given.shape.size.size() < 2 : !given.shape.size.empty())
    malformed("a value has the wrong number of dimensions");
  if (layout == value_layout::image    ? !is_whole_image(given)
      : layout == value_layout::single ? given.bytes != expected.type.size
                                       : given.bytes % expected.type.size != 0)
    malformed("the size of a value does not fit its type");
}

} // namespace compute::detail::wire
