#include "files/npy_header.hpp"

#include "files/array.hpp"
#include "files/signature.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <set>

namespace compute::files {

namespace {

constexpr std::size_t max_rank = 64;
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char foreign_order = native_order == '<' ? '>' : '<';

[[noreturn]] void damaged(std::string_view cause) {
  throw std::runtime_error{fmt::format("has a damaged .npy header: {}", cause)};
}

[[noreturn]] void unsupported(std::string_view data) {
  throw std::runtime_error{
      fmt::format("holds {}; only bools, integers and floats of up to 64 bits can be read", data)};
}

void check_rank(std::size_t rank) {
  if (rank > max_rank)
    throw std::runtime_error{fmt::format("has more than {} axes", max_rank)};
}

// Takes the tokens of a Python literal off the front of a text.
class scanner {
public:
  explicit scanner(std::string_view text) : rest_{text} {}

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }

  bool accept(std::string_view token) {
    if (at_end() || !rest_.starts_with(token))
      return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token))
      damaged(fmt::format("expected '{}'", token));
  }

  std::string_view string() {
    accept("u"); // Python 2 marks Unicode strings.
    const auto end = accept("'") ? rest_.find('\'') : accept("\"") ? rest_.find('"') : rest_.npos;
    if (end == rest_.npos)
      damaged("expected a string");
    const auto result = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return result;
  }

  bool boolean() {
    if (accept("True"))
      return true;
    expect("False");
    return false;
  }

  std::size_t length() {
    std::size_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{})
      damaged("expected the length of an axis");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    accept("L"); // Python 2 marks long integers.
    return value;
  }

  // Calls `item` at the first character of each item between the brackets.
  template <class F>
  void list(std::string_view open, std::string_view close, const F& item) {
    expect(open);
    while (!accept(close)) {
      item();
      if (!accept(","))
        return expect(close);
    }
  }

private:
  std::string_view rest_;
};

std::string name_dtype(std::string_view code) {
  switch (code.empty() ? '\0' : code.front()) {
  case 'O':
    return "pickled Python objects";
  case 'c':
    return "complex numbers";
  case 'V':
    return "structured or raw data";
  case 'S':
  case 'U':
  case 'a':
    return "strings";
  case 'M':
    return "datetimes";
  case 'm':
    return "timedeltas";
  default:
    return code == "f12" || code == "f16"
               ? "long doubles"
               : fmt::format("the unknown dtype {:?}", code.substr(0, 20));
  }
}

void parse_dtype(scanner& input, npy_header& header) {
  if (input.accept("[") || input.accept("{") || input.accept("("))
    unsupported("structured data");
  auto code = input.string();
  header.swapped = code.starts_with(foreign_order);
  if (code.find_first_of("<>|=") == 0)
    code.remove_prefix(1);
  header.boolean = code == "b1" || code == "?";
  if (header.boolean)
    code = "u1";
  if (code.size() != 2 || code.find_first_of("iuf") != 0 || code.find_first_of("1248") != 1 ||
      code == "f1")
    unsupported(name_dtype(code));
  header.type = {code[0] == 'f'   ? element_kind::floating_point
                 : code[0] == 'i' ? element_kind::signed_integer
                                  : element_kind::unsigned_integer,
                 static_cast<std::size_t>(code[1] - '0')};
}

} // namespace

npy_header parse_npy_header(std::string_view text) {
  scanner input{text};
  npy_header header;
  std::set<std::string_view> keys;
  input.list("{", "}", [&] {
    const auto key = input.string();
    if (!keys.insert(key).second)
      damaged(fmt::format("the key {:?} is repeated", key));
    input.expect(":");
    if (key == "descr")
      parse_dtype(input, header);
    else if (key == "fortran_order")
      header.fortran_order = input.boolean();
    else if (key == "shape")
      input.list("(", ")", [&] { header.shape.push_back(input.length()); });
    else
      damaged(fmt::format("the key {:?} is unknown", key.substr(0, 20)));
  });
  if (!input.at_end())
    damaged("text follows the dictionary");
  for (const auto* key : {"descr", "fortran_order", "shape"})
    if (!keys.contains(key))
      damaged(fmt::format("the key \"{}\" is missing", key));
  check_rank(header.shape.size());
  return header;
}

std::string format_npy_header(const element_type& type, std::span<const std::size_t> shape) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t preamble_size = npy_signature.size() + 4;
  constexpr std::size_t first_axis_digits = 21; // NumPy leaves room for this axis to grow.
  check_rank(shape.size());
  auto text = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
                          type.size == 1 ? '|' : native_order, dtype_name(type).front(), type.size,
                          shape_text(shape));
  if (!shape.empty())
    text.append(first_axis_digits - fmt::formatted_size("{}", shape.front()), ' ');
  text.append(alignment - (preamble_size + text.size() + 1) % alignment, ' ') += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size() & 0xff),
                                       static_cast<char>(text.size() >> 8)};
  return std::string{npy_signature} + version_and_length + text;
}

} // namespace compute::files
