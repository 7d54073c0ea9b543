#include "files/convert.hpp"

#include "files/number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <clocale>
#include <cstdlib>

namespace compute::files {

namespace {

// Returns nothing on overflow. Unlike `from_chars`, `strtod` tells that from underflow.
template <std::floating_point T>
std::optional<T> parse_float(const std::string& word) {
  static const locale_t plain = ::newlocale(LC_ALL_MASK, "C", nullptr);
  char* end = nullptr;
  T value = 0;
  errno = 0;
  if constexpr (std::same_as<T, float>)
    value = ::strtof_l(word.c_str(), &end, plain);
  else
    value = ::strtod_l(word.c_str(), &end, plain);
  if (word.empty() || word.front() <= ' ' || end != word.c_str() + word.size())
    throw std::runtime_error{fmt::format("{:?} is not a number", word)};
  if (errno == ERANGE && std::isinf(value))
    return std::nullopt;
  return value;
}

std::optional<std::uint64_t> parse_digits(std::string_view digits, int base) {
  std::uint64_t value = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error != std::errc{} || end != digits.data() + digits.size())
    return std::nullopt;
  return value;
}

// Moves the point in the text, because a double would lose digits of a 64-bit integer.
std::optional<std::uint64_t> parse_decimal(const std::string& word) {
  constexpr long far = 1L << 30;
  const auto mark = std::min(word.find_first_of("eE"), word.size());
  auto exponent = mark < word.size() ? std::strtol(&word[mark + 1], nullptr, 10) : 0;
  exponent = std::clamp(exponent, -far, far);
  auto digits = word.substr(0, mark);
  if (const auto point = digits.find('.'); point != std::string::npos)
    exponent -= static_cast<long>(digits.erase(point, 1).size() - point);
  for (; digits.ends_with('0'); digits.pop_back())
    ++exponent;
  if (digits.empty())
    return 0;
  if (exponent < 0 || exponent > std::numeric_limits<std::uint64_t>::digits10)
    return std::nullopt;
  return parse_digits(digits.append(static_cast<std::size_t>(exponent), '0'), 10);
}

// Takes a word that is known to be a number.
template <std::integral T>
std::optional<T> parse_integer(const std::string& word) {
  const auto body = word.substr(word.find_first_not_of("+-"));
  const auto magnitude = body.starts_with("0x") || body.starts_with("0X")
                             ? parse_digits(body.substr(2), 16)
                             : parse_decimal(body);
  if (!magnitude)
    return std::nullopt;
  if (word.front() != '-')
    return exact_cast<T>(*magnitude);
  if (*magnitude > std::uint64_t{1} << 63)
    return std::nullopt;
  return exact_cast<T>(static_cast<std::int64_t>(0 - *magnitude));
}

template <class T>
std::optional<T> parse(const std::string& word) {
  if constexpr (std::floating_point<T>) {
    return parse_float<T>(word);
  } else {
    const auto wide = parse_float<double>(word);
    if (!wide)
      return std::nullopt;
    if constexpr (std::integral<T>)
      return parse_integer<T>(word);
    else
      return rounding_cast<T>(*wide);
  }
}

std::string trim(std::string_view word) {
  word.remove_prefix(std::min(word.find_first_not_of(' '), word.size()));
  return std::string{word.substr(0, word.find_last_not_of(' ') + 1)};
}

} // namespace

array parse_values(std::string_view text, const element_type& scalar) {
  const auto count = static_cast<std::size_t>(std::count(text.begin(), text.end(), ',')) + 1;
  array result{scalar, {count}, std::vector<std::byte>(count * scalar.size)};
  for (std::size_t i = 0; i < count; ++i) {
    const auto comma = text.find(',');
    const auto word = trim(text.substr(0, comma));
    text.remove_prefix(comma == std::string_view::npos ? text.size() : comma + 1);
    visit(scalar, [&]<class T>(std::type_identity<T>) {
      const auto value = parse<T>(word);
      if (!value)
        throw std::runtime_error{fmt::format("{} does not fit in {}", word, dtype_name(scalar))};
      store(&result.bytes[i * sizeof(T)], *value);
    });
  }
  return result;
}

} // namespace compute::files
