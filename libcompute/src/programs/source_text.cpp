#include "programs/source_text.hpp"

#include "compute/values/errc.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <system_error>

#include <iconv.h>

namespace compute::detail {

namespace {

constexpr std::size_t max_source_bytes = std::size_t{64} << 20;

[[noreturn]] void refuse_text(const std::string& name, const std::string& reason) {
  throw failure{errc::invalid_source, fmt::format("cannot read {}: {}", name, reason)};
}

std::string from_utf16(std::string bytes, const std::string& name) {
  auto* const converter = ::iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    refuse_text(name, "this system cannot convert UTF-16");
  std::string text(bytes.size() * 2, '\0');
  auto *in = bytes.data(), *out = text.data();
  auto in_left = bytes.size(), out_left = text.size();
  ::iconv(converter, &in, &in_left, &out, &out_left);
  ::iconv_close(converter);
  if (in_left > 0)
    refuse_text(name, "it is not valid UTF-16");
  text.resize(text.size() - out_left);
  return text;
}

/// Returns the end of the string or character literal that starts at `start`, or of its line.
std::size_t end_of_literal(const std::string& text, std::size_t start) {
  auto i = start + 1;
  while (i < text.size() && text[i] != text[start] && text[i] != '\n')
    i += text[i] == '\\' ? 2U : 1U;
  return i + 1;
}

} // namespace

std::string normalize_source(std::string bytes, const std::string& name) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    bytes = from_utf16(std::move(bytes), name);
  if (bytes.starts_with("\xef\xbb\xbf"))
    bytes.erase(0, 3);
  // An embedded C array ends in a zero, and a DOS file may end in Ctrl-Z.
  bytes.erase(bytes.find_last_not_of(std::string_view{"\0\x1a", 2}) + 1);
  if (bytes.find('\0') != std::string::npos)
    refuse_text(name, "it holds zero bytes, so it is not text (UTF-16 needs a byte order mark)");
  std::size_t end = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    if (bytes[i] != '\r' || bytes[i + 1] != '\n')
      bytes[end++] = bytes[i] == '\r' ? '\n' : bytes[i];
  bytes.resize(end);
  return bytes;
}

std::string read_source(const std::filesystem::path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path.c_str(), "rbe"),
                                                             std::fclose};
  std::string bytes;
  std::array<char, 16384> chunk{};
  while (file && bytes.size() <= max_source_bytes) {
    const auto count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (count == 0)
      break;
    bytes.append(chunk.data(), count);
  }
  if (!file || std::ferror(file.get()) != 0)
    refuse_text(path.string(), std::generic_category().message(errno));
  if (bytes.size() > max_source_bytes)
    refuse_text(path.string(), "it is larger than the limit of 64 MiB");
  return normalize_source(std::move(bytes), path.string());
}

std::string blank_comments(std::string text) {
  for (std::size_t i = 0; (i = text.find_first_of("/\\\"'", i)) < text.size();) {
    auto end = i;
    if (text[i] == '"' || text[i] == '\'') {
      i = end_of_literal(text, i);
      continue;
    }
    if (text.compare(i, 2, "\\\n") == 0) {
      end = i + 2;
    } else if (text.compare(i, 2, "/*") == 0) {
      end = std::min(text.find("*/", i + 2), text.size()) + 2;
    } else if (text.compare(i, 2, "//") == 0) {
      do
        end = text.find('\n', end + 1);
      while (end != std::string::npos && text[end - 1] == '\\');
    }
    end = std::min(end, text.size());
    std::fill_n(&text[i], end - i, ' ');
    i = std::max(end, i + 1);
  }
  return text;
}

std::string c_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    // A question mark could start a trigraph.
    const auto code = static_cast<unsigned char>(c);
    if (code < ' ' || code > '~' || c == '"' || c == '\\' || c == '?')
      result += fmt::format("\\{:03o}", code);
    else
      result += c;
  }
  return result + '"';
}

} // namespace compute::detail
