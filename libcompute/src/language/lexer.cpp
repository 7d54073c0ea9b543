#include "language/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <tuple>

namespace compute::detail::lang {

namespace {

constexpr auto keywords = std::to_array<std::string_view>(
    {"bool", "break", "continue", "double", "else", "false", "float", "for", "if", "inf", "int",
     "long", "nan", "pi", "real", "return", "true", "while"});

/// Each stands before those that it starts with.
constexpr auto punctuation = std::to_array<std::string_view>(
    {"<<=", ">>=", "**=", "...", "@=", "@",  ".",  "<<", ">>", "<=", ">=", "==", "!=",
     "&&",  "||",  "++",  "--",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", ":=",
     "**",  "(",   ")",   "[",   "]",  "{",  "}",  ",",  ";",  "?",  ":",  "=",  "+",
     "-",   "*",   "/",   "%",   "<",  ">",  "!",  "~",  "&",  "|",  "^"});

constexpr std::string_view greek_pi = "\xCF\x80";
constexpr std::string_view no_break_space = "\xC2\xA0";

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_word_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_control(char c) {
  return static_cast<unsigned char>(c) < 0x20 || c == 0x7F;
}

/// Tells whether a byte belongs to the UTF-8 character before it.
bool is_continuation(char c) {
  return (static_cast<unsigned char>(c) & 0xC0) == 0x80;
}

bool is_hexadecimal(std::string_view number) {
  return number.starts_with("0x") || number.starts_with("0X");
}

token_kind classify(std::string_view word) {
  if (word == "_1" || word == "_2" || word == "_3")
    return token_kind::placeholder;
  return std::binary_search(keywords.begin(), keywords.end(), word) ? token_kind::keyword
                                                                    : token_kind::name;
}

/// Reads all of `digits`.
template <class T, class... Base>
std::errc read_digits(std::string_view digits, T& value, Base... base) {
  const auto* const end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, value, base...);
  return result.ptr == end ? result.ec : std::errc::invalid_argument;
}

class scanner {
public:
  explicit scanner(std::string_view text) : text_{text}, rest_{text} {}

  token next() {
    // The end stands right behind the last token, which is where something can be missing.
    const auto end = rest_.substr(0, 0);
    skip_blanks();
    if (rest_.empty())
      return {token_kind::end, end};
    const auto first = rest_[0];
    if (is_digit(first) || (first == '.' && rest_.size() > 1 && is_digit(rest_[1])))
      return take(token_kind::number, number_length());
    if (is_word_character(first))
      return take(classify(rest_.substr(0, word_end(0))), word_end(0));
    if (first == '$' && word_end(1) > 1)
      return take(token_kind::label, word_end(1));
    if (first == '`')
      return take(token_kind::quoted_name, quoted_length());
    if (rest_.starts_with(greek_pi))
      return take(token_kind::keyword, greek_pi.size());
    for (const auto symbol : punctuation)
      if (rest_.starts_with(symbol))
        return take(token_kind::symbol, symbol.size());
    std::size_t length = 1;
    while (length < std::min<std::size_t>(rest_.size(), 4) && is_continuation(rest_[length]))
      ++length;
    fail(0, "unexpected character " + mention(rest_.substr(0, length)));
  }

private:
  [[noreturn]] void fail(std::size_t offset, const std::string& reason) const {
    syntax_error(text_, rest_.data() + offset, reason);
  }

  token take(token_kind kind, std::size_t length) {
    const token result{kind, rest_.substr(0, length)};
    rest_.remove_prefix(length);
    return result;
  }

  void skip_blanks() {
    while (!rest_.empty()) {
      if (rest_[0] == ' ' || (rest_[0] >= '\t' && rest_[0] <= '\r')) {
        rest_.remove_prefix(1);
      } else if (rest_.starts_with(no_break_space)) {
        rest_.remove_prefix(no_break_space.size());
      } else if (rest_.starts_with("//") || rest_[0] == '#') {
        rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
      } else if (rest_.starts_with("/*")) {
        const auto end = rest_.find("*/", 2);
        if (end == std::string_view::npos)
          fail(0, "this comment is never closed");
        rest_.remove_prefix(end + 2);
      } else {
        return;
      }
    }
  }

  std::size_t word_end(std::size_t from) const {
    while (from < rest_.size() && is_word_character(rest_[from]))
      ++from;
    return from;
  }

  std::size_t number_length() const {
    auto length = word_end(0);
    while (length < rest_.size() && !is_hexadecimal(rest_)) {
      const bool is_sign = rest_[length] == '+' || rest_[length] == '-';
      if (rest_[length] != '.' && !(is_sign && (rest_[length - 1] | 0x20) == 'e'))
        break;
      length = word_end(length + 1);
    }
    return length;
  }

  std::size_t quoted_length() const {
    for (std::size_t i = 1; i < rest_.size() && rest_[i] != '\n'; ++i) {
      if (rest_[i] == '`')
        return i + 1;
      if (rest_[i] != '\\')
        continue;
      const auto escape = rest_.substr(i + 1, 3);
      unsigned char code = 0;
      if (escape.starts_with('`') || escape.starts_with('\\'))
        ++i;
      else if (escape.size() < 3 || escape[0] != 'x' ||
               read_digits(escape.substr(1), code, 16) != std::errc{})
        fail(i, R"(the escapes in a name are \\, \` and \x with two hexadecimal digits)");
    }
    fail(0, "this name lacks its closing backquote");
  }

  std::string_view text_;
  std::string_view rest_;
};

} // namespace

std::vector<token> tokenize(std::string_view text) {
  scanner source{text};
  std::vector<token> tokens{source.next()};
  while (tokens.back().kind != token_kind::end) {
    if (tokens.size() > max_tokens)
      syntax_error(text, tokens.back().text.data(),
                   fmt::format("the text is past the limit of {} tokens", max_tokens));
    tokens.push_back(source.next());
  }
  return tokens;
}

void syntax_error(std::string_view text, const char* at, const std::string& reason) {
  refuse(with_caret(text, at, reason));
}

std::string with_caret(std::string_view text, const char* at, const std::string& reason) {
  constexpr std::size_t reach = 60;
  const auto offset = static_cast<std::size_t>(at - text.data());
  const auto before = text.substr(0, offset);
  const auto line_start = before.rfind('\n') + 1;
  const auto line_end = std::min(text.find_first_of("\r\n", offset), text.size());
  const auto characters = [&](std::size_t from) {
    return static_cast<std::size_t>(std::count_if(text.data() + from, at, //
                                                  [](char c) { return !is_continuation(c); }));
  };
  auto first = offset - std::min(offset - line_start, reach);
  auto last = std::min(line_end, offset + reach);
  while (first < offset && is_continuation(text[first]))
    ++first;
  while (last > offset && last < line_end && is_continuation(text[last]))
    --last;
  std::string shown{text.substr(first, last - first)};
  std::replace_if(shown.begin(), shown.end(), is_control, ' ');
  const std::string lead = first > line_start ? "  ..." : "  ";
  return fmt::format("line {}, column {}: {}\n{}{}{}\n{}^",
                     std::count(before.begin(), before.end(), '\n') + 1, characters(line_start) + 1,
                     reason, lead, shown, last < line_end ? "..." : "",
                     std::string(lead.size() + characters(first), ' '));
}

term_ptr read_number(std::string_view text, std::string_view number) {
  const auto check = [&](std::errc status) {
    if (status != std::errc{})
      syntax_error(text, number.data(),
                   status == std::errc::result_out_of_range ? "this number is out of range"
                                                            : "this number is malformed");
  };
  if (is_hexadecimal(number)) {
    std::uint64_t bits = 0;
    check(read_digits(number.substr(2), bits, 16));
    return make_literal(static_cast<std::int64_t>(bits));
  }
  if (std::int64_t whole = 0; read_digits(number, whole) == std::errc{}) {
    if (number[0] == '0' && whole > 7)
      syntax_error(text, number.data(), "C would read this number as octal: drop the leading zero");
    return make_literal(whole);
  }
  if (number.ends_with('f') || number.ends_with('F')) {
    float single = 0;
    check(read_digits(number.substr(0, number.size() - 1), single));
    return make_term({op::cast, {make_literal(double{single})}, type::float32});
  }
  double real = 0;
  check(read_digits(number, real));
  return make_literal(real);
}

std::string read_name(const token& name) {
  if (name.kind != token_kind::quoted_name)
    return std::string{name.text};
  std::string result;
  for (std::size_t i = 1; i + 1 < name.text.size(); ++i) {
    const bool escaped = name.text[i] == '\\';
    auto code = static_cast<unsigned char>(name.text[escaped ? ++i : i]);
    if (escaped && code == 'x') {
      // The scanner has checked the digits.
      std::ignore = read_digits(name.text.substr(i + 1, 2), code, 16);
      i += 2;
    }
    result += static_cast<char>(code);
  }
  return result;
}

bool is_identifier(std::string_view name) noexcept {
  return !name.empty() && !is_digit(name[0]) &&
         std::all_of(name.begin(), name.end(), is_word_character);
}

std::string backquote(std::string_view name) {
  std::string result = "`";
  for (const auto c : name) {
    if (c == '`' || c == '\\')
      result += '\\';
    result += is_control(c) ? fmt::format("\\x{:02x}", int{c}) : std::string{c};
  }
  return result + '`';
}

std::string spell(std::string_view name) {
  return is_identifier(name) && classify(name) == token_kind::name ? std::string{name}
                                                                   : backquote(name);
}

std::string mention(std::string_view name) {
  auto result = backquote(name);
  result.front() = result.back() = '\'';
  return result;
}

std::optional<type> type_named(std::string_view word) {
  for (const auto known :
       {type::boolean, type::int32, type::int64, type::float32, type::float64, type::real})
    if (to_string(known) == word)
      return known;
  return std::nullopt;
}

} // namespace compute::detail::lang
