#include "language/routine/arithmetic.hpp"

#include "language/builtins.hpp"

#include <cmath>
#include <cstring>

namespace compute::detail::lang {

namespace {

using std::int64_t;
using std::uint64_t;

template <class Integer>
int64_t saturate(double x) {
  using range = std::numeric_limits<Integer>;
  constexpr auto least = static_cast<double>(range::min());
  if (std::isnan(x))
    return 0;
  return x >= -least ? range::max() : x <= least ? range::min() : static_cast<Integer>(x);
}

/// Some values of each operand, and where their results go.
struct batch {
  template <class F>
  void each(F f) const {
    for (std::size_t i = 0; i < count; ++i)
      results[i] = f(operands[0][i], operands[1][i], operands[2][i]);
  }

  /// Floats are computed as doubles. Rounding twice is harmless for + - * / and `sqrt`.
  template <class F>
  void reals(F f) const {
    each([f, single = step.result == type::float32](cell x, cell y, cell z) {
      const double exact = f(x.real, y.real, z.real);
      return cell{.real = single ? static_cast<float>(exact) : exact};
    });
  }

  /// `f` takes `T`. Its result wraps around.
  template <class T = uint64_t, class F>
  void integers(F f) const {
    each([f, narrow = step.result == type::int32](cell x, cell y, cell) {
      const auto wide = static_cast<int64_t>(f(static_cast<T>(x.whole), static_cast<T>(y.whole)));
      return cell{.whole = narrow ? static_cast<std::int32_t>(wide) : wide};
    });
  }

  template <class F>
  void numbers(F f) const {
    if (is_real(step.result))
      reals([f](double x, double y, double) { return f(x, y); });
    else
      integers(f);
  }

  template <class F>
  void compare(F f) const {
    each([f, real = is_real(step.from)](cell x, cell y, cell) {
      return cell{.whole = (real ? f(x.real, y.real) : f(x.whole, y.whole)) ? 1 : 0};
    });
  }

  const instruction& step;
  const std::array<const cell*, 3>& operands;
  cell* results;
  std::size_t count;
};

int64_t quotient(int64_t x, int64_t y) {
  return y == 0 ? 0 : y == -1 ? static_cast<int64_t>(0 - static_cast<uint64_t>(x)) : x / y;
}

double fma_of_floats(double x, double y, double z) {
  return std::fma(static_cast<float>(x), static_cast<float>(y), static_cast<float>(z));
}

/// Calls `f` with a value of the C++ type that arrays of `stored` hold, and the cell's member.
template <class F>
void with_storage(type stored, F f) {
  switch (stored) {
  case type::boolean:
    return f(std::uint8_t{}, &cell::whole);
  case type::int32:
    return f(std::int32_t{}, &cell::whole);
  case type::int64:
    return f(int64_t{}, &cell::whole);
  case type::float32:
    return f(float{}, &cell::real);
  default:
    return f(double{}, &cell::real);
  }
}

} // namespace

void execute(const instruction& step, const std::array<const cell*, 3>& operands, cell* results,
             std::size_t count) noexcept {
  const batch all{step, operands, results, count};
  const int shift_mask = step.result == type::int32 ? 31 : 63;
  switch (step.code) {
  case op::cast:
    return all.each([&](cell x, cell, cell) { return convert(x, step.from, step.result); });
  case op::builtin: {
    const auto& function = builtins()[step.subject];
    const bool rounds_once = step.result == type::float32 && function.name == "fma";
    return all.reals(rounds_once ? fma_of_floats : function.on_host);
  }
  case op::select:
    return all.each([](cell x, cell y, cell z) { return x.whole != 0 ? y : z; });
  case op::negate:
    return all.numbers([](auto x, auto) { return -x; });
  case op::logical_not:
    return all.integers([](auto x, auto) { return x ^ 1; });
  case op::bit_not:
    return all.integers([](auto x, auto) { return ~x; });
  case op::multiply:
    return all.numbers([](auto x, auto y) { return x * y; });
  case op::divide:
    return is_real(step.result) ? all.reals([](double x, double y, double) { return x / y; })
                                : all.integers<int64_t>(quotient);
  case op::remainder:
    return is_real(step.result)
               ? all.reals([](double x, double y, double) { return std::fmod(x, y); })
               : all.integers<int64_t>(
                     [](auto x, auto y) { return y == 0 || y == -1 ? 0 : x % y; });
  case op::add:
    return all.numbers([](auto x, auto y) { return x + y; });
  case op::subtract:
    return all.numbers([](auto x, auto y) { return x - y; });
  case op::shift_left:
    return all.integers<int64_t>([=](auto x, auto y) { return x << (y & shift_mask); });
  case op::shift_right:
    return all.integers<int64_t>([=](auto x, auto y) { return x >> (y & shift_mask); });
  case op::less:
    return all.compare([](auto x, auto y) { return x < y; });
  case op::less_equal:
    return all.compare([](auto x, auto y) { return x <= y; });
  case op::greater:
    return all.compare([](auto x, auto y) { return x > y; });
  case op::greater_equal:
    return all.compare([](auto x, auto y) { return x >= y; });
  case op::equal:
    return all.compare([](auto x, auto y) { return x == y; });
  case op::not_equal:
    return all.compare([](auto x, auto y) { return x != y; });
  case op::bit_and:
  case op::logical_and:
    return all.integers([](auto x, auto y) { return x & y; });
  case op::bit_xor:
    return all.integers([](auto x, auto y) { return x ^ y; });
  default:
    return all.integers([](auto x, auto y) { return x | y; });
  }
}

cell convert(cell value, type from, type to) noexcept {
  const bool real = is_real(from);
  switch (to) {
  case type::boolean:
    return {.whole = (real ? value.real != 0 : value.whole != 0) ? 1 : 0};
  case type::int32:
    return {.whole =
                real ? saturate<std::int32_t>(value.real) : static_cast<std::int32_t>(value.whole)};
  case type::int64:
    return {.whole = real ? saturate<int64_t>(value.real) : value.whole};
  case type::float32:
    return {.real = real ? static_cast<float>(value.real) : static_cast<float>(value.whole)};
  default:
    return {.real = real ? value.real : static_cast<double>(value.whole)};
  }
}

void load(type stored, const std::byte* from, cell* to, std::size_t count) noexcept {
  with_storage(stored, [&](auto value, auto member) {
    for (std::size_t i = 0; i < count; ++i) {
      std::memcpy(&value, from + i * sizeof value, sizeof value);
      to[i].*member = sizeof value == 1 ? value != 0 : value;
    }
  });
}

void store(type stored, const cell* from, std::byte* to, std::size_t count) noexcept {
  with_storage(stored, [&]<class T>(T value, auto member) {
    for (std::size_t i = 0; i < count; ++i) {
      value = static_cast<T>(from[i].*member);
      std::memcpy(to + i * sizeof value, &value, sizeof value);
    }
  });
}

cell load_as(type wanted, type stored, const std::byte* from) noexcept {
  cell value;
  load(stored, from, &value, 1);
  return convert(value, stored, wanted);
}

} // namespace compute::detail::lang
