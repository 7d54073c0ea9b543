#pragma once

#include <filesystem>
#include <string>

/// OpenCL C as text: reading it, and looking past its comments.
namespace compute::detail {

/// Returns `bytes` as the compiler wants them: UTF-16 recoded, no byte order mark, LF line ends.
std::string normalize_source(std::string bytes, const std::string& name);

std::string read_source(const std::filesystem::path& path);

/// Returns `text` with its comments and line continuations replaced by as many spaces.
std::string blank_comments(std::string text);

/// Returns `text` as a C string literal.
std::string c_string(std::string_view text);

inline bool is_identifier_character(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

} // namespace compute::detail
