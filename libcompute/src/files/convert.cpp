#include "files/convert.hpp"

#include "files/number.hpp"
#include "files/print.hpp"

#include <fmt/format.h>

namespace compute::files {

namespace {

[[noreturn]] void refuse(const array& values, std::size_t position, const element_type& to,
                         std::string_view name, std::string_view cause) {
  const auto value = format_value(values.type, &values.bytes[position * values.type.size]);
  auto index = values.shape;
  for (auto axis = index.size(); axis-- > 0; position /= values.shape[axis])
    index[axis] = position % values.shape[axis];
  throw std::runtime_error{fmt::format("{}: the {} value {} at index [{}] {} {}", name,
                                       dtype_name(values.type), value, fmt::join(index, ", "),
                                       cause, dtype_name(to))};
}

// Stops at the first value that `cast` refuses, and returns how many came before it.
template <class From, class To, class Cast>
std::size_t cast_each(const std::byte* from, std::byte* to, std::size_t count, Cast cast) {
  for (std::size_t i = 0; i < count; ++i) {
    const std::optional<To> value = cast(load<From>(from + i * sizeof(From)));
    if (!value)
      return i;
    store(to + i * sizeof(To), *value);
  }
  return count;
}

array change_type(array values, const element_type& to, std::string_view name, bool round) {
  if (values.type == to)
    return values;
  const auto count = values.size();
  array result{to, values.shape, std::vector<std::byte>(count * to.size)};
  const auto* source = values.bytes.data();
  auto* target = result.bytes.data();
  const auto done = visit(values.type, [&]<class From>(std::type_identity<From>) {
    return visit(to, [&]<class To>(std::type_identity<To>) {
      if constexpr (!std::integral<From> && !std::integral<To>) {
        if (round)
          return cast_each<From, To>(source, target, count,
                                     [](From x) { return rounding_cast<To>(to_double(x)); });
      }
      return cast_each<From, To>(source, target, count, [](From x) { return exact_cast<To>(x); });
    });
  });
  if (done < count)
    refuse(values, done, to, name, round ? "is too large for" : "does not fit exactly in");
  return result;
}

} // namespace

array convert(array values, const element_type& to, std::string_view name) {
  return change_type(std::move(values), to, name, false);
}

array round_to(array values, const element_type& to, std::string_view name) {
  const bool round = is_float(values.type) && is_float(to);
  return change_type(std::move(values), to, name, round);
}

element_type product_type(const element_type& x, const element_type& y) {
  if (is_float(x) != is_float(y))
    return element_type_of<double>;
  const auto is_wide = [](const element_type& type) {
    return type.size == 8 || type == element_type_of<std::uint32_t>;
  };
  return {is_float(x) ? element_kind::floating_point : element_kind::signed_integer,
          is_wide(x) || is_wide(y) ? 8U : 4U};
}

} // namespace compute::files
