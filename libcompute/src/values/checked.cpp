#include "values/checked.hpp"

#include "compute/values/errc.hpp"

namespace compute::detail {

namespace {

[[noreturn]] void overflow(std::size_t x, const char* operation, std::size_t y) {
  throw failure{errc::invalid_argument,
                "the size " + std::to_string(x) + operation + std::to_string(y) + " overflows"};
}

} // namespace

std::size_t checked_add(std::size_t x, std::size_t y) {
  std::size_t sum = 0;
  if (__builtin_add_overflow(x, y, &sum))
    overflow(x, " + ", y);
  return sum;
}

std::size_t checked_multiply(std::size_t x, std::size_t y) {
  std::size_t product = 0;
  if (__builtin_mul_overflow(x, y, &product))
    overflow(x, " * ", y);
  return product;
}

std::size_t checked_product(const dims& values) {
  std::size_t product = 1;
  for (std::size_t i = 0; i < values.size(); ++i)
    if (values[i] == 0)
      return 0;
  for (std::size_t i = 0; i < values.size(); ++i)
    product = checked_multiply(product, values[i]);
  return product;
}

std::size_t round_up(std::size_t value, std::size_t unit) {
  return checked_add(value, (unit - value % unit) % unit);
}

} // namespace compute::detail
