#include "files/npy_header.hpp"

#include "files/array.hpp"
#include "files/signature.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <map>
#include <set>

namespace compute::files {

namespace {

constexpr std::size_t max_rank = 64;
constexpr std::size_t max_record_size = std::size_t{1} << 20;
constexpr std::size_t max_record_depth = 32;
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

  /// Returns the text that has not been taken yet.
  std::string_view rest() {
    at_end();
    return rest_;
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

/// Returns a type in the form `f4`, from any of NumPy's spellings. C's types are those of Linux on
/// 64 bits, where NumPy reads them so.
std::string_view usual_code(std::string_view code) {
  // clang-format off
  static const std::map<std::string_view, std::string_view> codes{
      {"?", "b1"}, {"bool", "b1"}, {"bool_", "b1"},
      {"b", "i1"}, {"int8", "i1"}, {"byte", "i1"}, {"B", "u1"}, {"uint8", "u1"}, {"ubyte", "u1"},
      {"h", "i2"}, {"int16", "i2"}, {"short", "i2"}, {"H", "u2"}, {"uint16", "u2"}, {"ushort", "u2"},
      {"i", "i4"}, {"int32", "i4"}, {"intc", "i4"}, {"I", "u4"}, {"uint32", "u4"}, {"uintc", "u4"},
      {"l", "i8"}, {"q", "i8"}, {"p", "i8"}, {"int64", "i8"}, {"int", "i8"}, {"int_", "i8"},
      {"long", "i8"}, {"longlong", "i8"}, {"intp", "i8"},
      {"L", "u8"}, {"Q", "u8"}, {"P", "u8"}, {"uint64", "u8"}, {"uint", "u8"}, {"ulong", "u8"},
      {"ulonglong", "u8"}, {"uintp", "u8"},
      {"e", "f2"}, {"float16", "f2"}, {"half", "f2"}, {"f", "f4"}, {"float32", "f4"}, {"single", "f4"},
      {"d", "f8"}, {"float64", "f8"}, {"double", "f8"}, {"float", "f8"}, {"g", "f16"},
      {"F", "c8"}, {"complex64", "c8"}, {"csingle", "c8"},
      {"D", "c16"}, {"complex128", "c16"}, {"cdouble", "c16"}, {"complex", "c16"}};
  // clang-format on
  if (code.find_first_of("<>|=") == 0)
    code.remove_prefix(1);
  const auto found = codes.find(code);
  return found != codes.end() ? found->second : code;
}

/// Returns the bytes of a record, or of one of its fields.
std::size_t record_size(scanner& input, std::size_t depth) {
  if (depth > max_record_depth)
    damaged("its records are nested too deeply");
  std::size_t size = 0;
  if (!input.rest().starts_with('[')) {
    const auto spelled = input.string();
    const auto code = usual_code(spelled);
    if (spelled.starts_with(foreign_order))
      throw std::runtime_error{"holds records in another byte order than this machine's"};
    if (code.find_first_of("biufcVSaUMm") != 0 ||
        std::from_chars(code.data() + 1, code.data() + code.size(), size).ec != std::errc{})
      unsupported(name_dtype(code));
    return code[0] == 'U' ? 4 * std::min(size, max_record_size)
                          : std::min(size, max_record_size + 1);
  }
  input.list("[", "]", [&] {
    input.expect("(");
    // A name may come with a title.
    if (input.rest().starts_with('('))
      input.list("(", ")", [&] { input.string(); });
    else
      input.string();
    input.expect(",");
    auto field = record_size(input, depth + 1);
    if (input.accept(",") && input.rest().starts_with('('))
      input.list("(", ")", [&] {
        field =
            std::min(field * std::min(input.length(), max_record_size + 1), max_record_size + 1);
      });
    input.expect(")");
    size = std::min(size + field, max_record_size + 1);
  });
  return size;
}

void parse_record(scanner& input, npy_header& header) {
  const auto start = input.rest();
  header.type = {element_kind::structure, record_size(input, 0)};
  if (header.type.size == 0 || header.type.size > max_record_size)
    throw std::runtime_error{fmt::format("a record must have from 1 to {} bytes", max_record_size)};
  header.compound = start.substr(0, start.size() - input.rest().size());
}

void parse_dtype(scanner& input, npy_header& header, bool takes_compounds) {
  if (takes_compounds && (input.rest().starts_with('[') || input.rest().starts_with("'|V")))
    return parse_record(input, header);
  if (input.accept("[") || input.accept("{") || input.accept("("))
    unsupported("structured data");
  const auto spelled = input.string();
  auto code = usual_code(spelled);
  header.swapped = spelled.starts_with(foreign_order);
  if (takes_compounds && (code == "c8" || code == "c16")) {
    header.type = (code == "c8" ? element_type_of<float> : element_type_of<double>).vector(2);
    header.compound = complex_of(header.type.scalar());
    return;
  }
  header.boolean = code == "b1";
  if (header.boolean)
    code = "u1";
  if (code.size() != 2 || code.find_first_of("iuf") != 0 || code.find_first_of("1248", 1) != 1 ||
      code == "f1")
    unsupported(name_dtype(code));
  header.type = {code[0] == 'f'   ? element_kind::floating_point
                 : code[0] == 'i' ? element_kind::signed_integer
                                  : element_kind::unsigned_integer,
                 static_cast<std::size_t>(code[1] - '0')};
}

} // namespace

npy_header parse_npy_header(std::string_view text, bool takes_compounds) {
  scanner input{text};
  npy_header header;
  std::set<std::string_view> keys;
  input.list("{", "}", [&] {
    const auto key = input.string();
    if (!keys.insert(key).second)
      damaged(fmt::format("the key {:?} is repeated", key));
    input.expect(":");
    if (key == "descr")
      parse_dtype(input, header, takes_compounds);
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

std::string format_npy_header(const element_type& type, std::span<const std::size_t> shape,
                              std::string_view compound) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t first_axis_digits = 21; // NumPy leaves room for this axis to grow.
  check_rank(shape.size());
  const auto order = type.size == 1 ? '|' : native_order;
  const auto descr = !compound.empty() ? std::string{compound}
                     : type.kind == element_kind::structure
                         ? fmt::format("'|V{}'", type.size)
                         : fmt::format("'{}{}{}'", order, dtype_name(type).front(), type.size);
  auto text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}", descr,
                          shape_text(shape));
  if (!shape.empty())
    text.append(first_axis_digits - fmt::formatted_size("{}", shape.front()), ' ');
  // Only version 3 takes UTF-8 and a long header. Its length has four bytes.
  const bool is_plain = text.size() + alignment <= UINT16_MAX &&
                        std::ranges::all_of(text, [](unsigned char c) { return c < 128; });
  const std::size_t digits = is_plain ? 2 : 4;
  text.append(alignment - (npy_signature.size() + 2 + digits + text.size() + 1) % alignment, ' ') +=
      '\n';
  std::string start{is_plain ? '\1' : '\3', '\0'};
  for (std::size_t i = 0; i < digits; ++i)
    start += static_cast<char>(text.size() >> 8 * i & 0xff);
  return std::string{npy_signature} + start + text;
}

} // namespace compute::files
