#include "run/pixel_use.hpp"

#include "files/io.hpp"

#include "programs/built_program.hpp"
#include "programs/snapshot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <sstream>

extern "C" {
#include <mcpp_lib.h>
}

namespace compute::cli {

namespace {

/// Returns the macros that the device's compiler defines, as far as the specification names them.
std::string predefined_macros(const device& info, const std::string& flags) {
  const auto number = [](const std::string& text, std::string_view before) {
    const auto at = text.find(before);
    unsigned major = 1;
    unsigned minor = 2;
    char dot = 0;
    if (at != std::string::npos)
      std::istringstream{text.substr(at + before.size())} >> major >> dot >> minor;
    return 100 * major + 10 * minor;
  };
  auto text = fmt::format("#define __OPENCL_VERSION__ {}\n#define __OPENCL_C_VERSION__ {}\n"
                          "#define __IMAGE_SUPPORT__ 1\n#define __ENDIAN_LITTLE__ 1\n",
                          number(info.version, "OpenCL "), number(flags, "-cl-std=CL"));
  for (const auto version : {10, 11, 12, 20, 30})
    text += fmt::format("#define CL_VERSION_{}_{} {}\n", version / 10, version % 10, 10 * version);
  for (const auto& extension : info.extensions)
    text += fmt::format("#define {} 1\n", extension);
  if (flags.find("-cl-fast-relaxed-math") != std::string::npos)
    text += "#define __FAST_RELAXED_MATH__ 1\n";
  return text;
}

std::string preprocessed(const detail::built_program& program) {
  const auto input = program.text->lay_out();
  const auto folder = detail::make_private_folder();
  const auto path = *folder / "program.cl";
  const auto text = predefined_macros(program.info, input.flags) + input.text;
  files::write_file(path, {std::as_bytes(std::span{text})});
  // C99, with none of the host's macros or folders, and no line marks. The text is read as plain
  // bytes, where mcpp would take an encoding from the locale.
  std::vector<std::string> words{"mcpp", "-V199901L", "-N", "-I-", "-P", "-W0", "-e", "c"};
  std::istringstream flags{input.flags};
  for (std::string flag; flags >> flag;)
    if (flag.starts_with("-I"))
      words.push_back(flag);
  words.push_back(path.string());
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (auto& word : words)
    pointers.push_back(word.data());
  pointers.push_back(nullptr);
  mcpp_use_mem_buffers(1);
  // The driver has compiled the text, so what this one complains of is some extension.
  mcpp_lib_main(static_cast<int>(words.size()), pointers.data());
  const auto* const result = mcpp_get_mem_buffer(OUT);
  return result != nullptr ? result : "";
}

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

/// Returns the words and the single signs, without strings and pragmas.
std::vector<std::string> tokens_of(std::string_view text) {
  std::vector<std::string> tokens;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto c = text[i];
    if (c == '#') {
      i = std::min(text.find('\n', i), text.size());
    } else if (c == '"' || c == '\'') {
      while (++i < text.size() && text[i] != c)
        i += text[i] == '\\' ? 1U : 0U;
    } else if (is_word_character(c) && i > 0 && is_word_character(text[i - 1])) {
      tokens.back() += c;
    } else if (std::isspace(static_cast<unsigned char>(c)) == 0) {
      tokens.emplace_back(1, c);
    }
  }
  return tokens;
}

std::optional<pixel_use> use_in_call_of(std::string_view name) {
  if (!name.starts_with("read_image") && !name.starts_with("write_image"))
    return std::nullopt;
  const auto suffix = name.substr(name.find("image") + 5);
  return suffix == "ui"                   ? std::optional{pixel_use::unsigned_integer}
         : suffix == "i"                  ? std::optional{pixel_use::signed_integer}
         : suffix == "f" || suffix == "h" ? std::optional{pixel_use::real}
                                          : std::nullopt;
}

bool opens(const std::string& token) {
  return token == "(" || token == "{" || token == "[";
}

bool closes(const std::string& token) {
  return token == ")" || token == "}" || token == "]";
}

} // namespace

pixel_uses::pixel_uses(const detail::built_program& program)
    : tokens_{tokens_of(preprocessed(program))} {
  for (std::size_t i = 1; i < tokens_.size(); ++i) {
    if (tokens_[i] == "(" && !tokens_[i - 1].starts_with("__attribute"))
      i = add_function(i);
    else if (opens(tokens_[i]))
      i = partner_of(i);
  }
}

/// Returns the bracket that closes one, or else the end.
std::size_t pixel_uses::partner_of(std::size_t bracket) const {
  for (int depth = 0; bracket < tokens_.size(); ++bracket)
    if ((depth += opens(tokens_[bracket]) ? 1 : closes(tokens_[bracket]) ? -1 : 0) == 0)
      break;
  return bracket;
}

/// Adds the function whose parameters begin at `open`, if it has a body. Returns where it ends.
std::size_t pixel_uses::add_function(std::size_t open) {
  const auto close = partner_of(open);
  auto body = close + 1;
  while (body + 1 < tokens_.size() && tokens_[body].starts_with("__attribute"))
    body = partner_of(body + 1) + 1;
  if (body >= tokens_.size() || tokens_[body] != "{")
    return close;
  // An image's name is the last word of its declaration.
  std::vector<std::string> names(1);
  for (auto i = open + 1; i < close; ++i) {
    if (opens(tokens_[i]))
      i = partner_of(i);
    else if (tokens_[i] == ",")
      names.emplace_back();
    else if (!tokens_[i].starts_with("__attribute"))
      names.back() = tokens_[i];
  }
  functions_.push_back({tokens_[open - 1], std::move(names), body, partner_of(body)});
  return functions_.back().end;
}

/// Returns the function that a token is an argument of, and the argument's place.
std::optional<std::pair<std::string, std::size_t>> pixel_uses::call_around(std::size_t use) const {
  std::size_t place = 0;
  for (int depth = 0; use-- > 1 && tokens_[use] != ";";) {
    const auto& token = tokens_[use];
    depth += closes(token) ? 1 : opens(token) ? -1 : 0;
    place += depth == 0 && token == "," ? 1U : 0U;
    if (depth < 0 && token == "(" && is_word_character(tokens_[use - 1][0]))
      return std::pair{tokens_[use - 1], place};
    if (depth < 0 && (token != "(" || place > 0))
      break;
    depth = std::max(depth, 0);
  }
  return std::nullopt;
}

std::optional<pixel_use> pixel_uses::of(const std::string& kernel, std::size_t parameter) const {
  std::set<pixel_use> uses;
  std::set<std::pair<std::string, std::size_t>> seen;
  for (std::vector open{std::pair{kernel, parameter}}; !open.empty();) {
    const auto [name, place] = open.back();
    open.pop_back();
    bool is_known = !seen.emplace(name, place).second || name.starts_with("get_image_");
    if (is_known)
      continue;
    for (const auto& own : functions_) {
      if (own.name != name || place >= own.parameters.size())
        continue;
      is_known = true;
      for (auto i = own.first + 1; i < own.end; ++i) {
        // A member, or a variable of an inner block, may have the same name.
        if (tokens_[i] != own.parameters[place] ||
            (tokens_[i - 1] != "(" && tokens_[i - 1] != ",") || i + 1 == tokens_.size() ||
            (tokens_[i + 1] != ")" && tokens_[i + 1] != ","))
          continue;
        const auto call = call_around(i);
        if (!call)
          return std::nullopt;
        open.push_back(*call);
      }
    }
    if (const auto use = is_known || place > 0 ? std::nullopt : use_in_call_of(name))
      uses.insert(*use);
    else if (!is_known)
      return std::nullopt;
  }
  return uses.size() > 1 ? std::nullopt
                         : std::optional{uses.empty() ? pixel_use::real : *uses.begin()};
}

} // namespace compute::cli
