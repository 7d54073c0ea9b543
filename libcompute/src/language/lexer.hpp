#pragma once

#include "language/tree.hpp"

#include <optional>

namespace compute::detail::lang {

enum class token_kind : std::uint8_t {
  end,
  symbol,
  keyword,
  name,
  quoted_name,
  placeholder,
  label,
  number,
};

struct token {
  token_kind kind;
  /// A part of the text that was split.
  std::string_view text;
};

/// Splits text into tokens, the last of which is the end.
std::vector<token> tokenize(std::string_view text);

/// Returns `reason` after the line and column of `at`, followed by that line and a caret.
std::string with_caret(std::string_view text, const char* at, const std::string& reason);

/// Throws that as an error.
[[noreturn]] void syntax_error(std::string_view text, const char* at, const std::string& reason);

/// Reads a number token of `text`.
term_ptr read_number(std::string_view text, std::string_view number);

/// Returns the name that a token stands for.
std::string read_name(const token& name);

/// Tells whether a name consists of letters, digits and underscores, and starts with no digit.
bool is_identifier(std::string_view name) noexcept;

/// Returns a name between backquotes, with control characters escaped.
std::string backquote(std::string_view name);

/// Returns a name as text spells it: between backquotes unless it is plain.
std::string spell(std::string_view name);

/// Returns a name as messages show it.
std::string mention(std::string_view name);

std::optional<type> type_named(std::string_view word);

} // namespace compute::detail::lang
