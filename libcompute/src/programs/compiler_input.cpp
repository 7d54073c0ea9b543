#include "programs/compiler_input.hpp"

#include "compute/values/errc.hpp"
#include "programs/source_text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace compute::detail {

namespace {

[[noreturn]] void refuse(const std::string& reason) {
  throw failure{errc::invalid_source, "bad build option: " + reason};
}

/// Tells whether `name` is an identifier, with or without a parameter list.
bool is_macro_name(std::string_view name) {
  const auto* const open = std::find_if_not(name.begin(), name.end(), is_identifier_character);
  if (open == name.begin() || (name[0] >= '0' && name[0] <= '9'))
    return false;
  return open == name.end() ||
         (*open == '(' && name.back() == ')' && std::all_of(open + 1, name.end() - 1, [](char c) {
           return is_identifier_character(c) || c == ',' || c == ' ' || c == '.';
         }));
}

std::string define(const std::string& name, const std::string& value) {
  if (!is_macro_name(name))
    refuse(fmt::format("{} is not a macro name", c_string(name)));
  // The value must end with its line: no line break, no continuation, no open comment.
  const auto trimmed = value.substr(0, value.find_last_not_of(" \t\f\v") + 1);
  if (value.find_first_of(std::string_view{"\r\n\0", 3}) != std::string::npos ||
      trimmed.ends_with("?\?/") || !blank_comments(trimmed + "\n;").ends_with("\n;"))
    refuse(fmt::format("the value of the macro {} must be one whole line", name));
  return fmt::format("#define {} {}\n", name, trimmed);
}

std::vector<std::string> split_words(const std::string& text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = '\0';
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == '\0' && (c == ' ' || c == '\t' || c == '\n' || c == '\r')) {
      in_word = false;
      continue;
    }
    if (!in_word)
      words.emplace_back();
    in_word = true;
    if (c == '\\' && quote != '\'' && i + 1 < text.size() &&
        (quote == '\0' || text[i + 1] == '"' || text[i + 1] == '\\'))
      words.back() += text[++i];
    else if (quote == '\0' && (c == '"' || c == '\''))
      quote = c;
    else if (quote != '\0' && c == quote)
      quote = '\0';
    else
      words.back() += c;
  }
  if (quote != '\0')
    refuse("a quote is not closed in " + text);
  return words;
}

void add_raw(const std::string& raw, compiler_input& result) {
  const auto words = split_words(raw);
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto flag = word->substr(0, 2);
    if (flag != "-D" && flag != "-I") {
      result.flags += ' ' + *word;
      result.reads_other_files = result.reads_other_files || flag == "-i";
      continue;
    }
    if (*word == flag && word + 1 == words.end())
      refuse(flag + " needs a value");
    const auto value = *word == flag ? *++word : word->substr(2);
    const auto equals = value.find('=');
    if (flag == "-I")
      result.include_dirs.push_back(value);
    else
      result.prelude += define(value.substr(0, equals),
                               equals == std::string::npos ? "1" : value.substr(equals + 1));
  }
}

} // namespace

compiler_input translate(const build_options& options, const driver::quirks& quirks) {
  compiler_input result;
  result.include_dirs = options.include_dirs;
  for (const auto& [name, value] : options.macros)
    result.prelude += define(name, value);
  if (const auto& version = options.language_version; !version.empty()) {
    if (version.find_first_not_of("0123456789.") != std::string::npos)
      refuse(fmt::format("the language version {} is not a number such as 1.2", c_string(version)));
    result.flags += " -cl-std=CL" + version;
  }
  using mode = build_options::warning_mode;
  for (const auto& [set, flag] : {
           std::pair{options.warnings == mode::none, " -w"},
           {options.warnings == mode::as_errors, " -Werror"},
           {options.single_precision_constant, " -cl-single-precision-constant"},
           {options.denorms_are_zero, " -cl-denorms-are-zero"},
           {options.fp32_correctly_rounded_divide_sqrt, " -cl-fp32-correctly-rounded-divide-sqrt"},
           {options.opt_disable, " -cl-opt-disable"},
           {options.mad_enable, " -cl-mad-enable"},
           {options.no_signed_zeros, " -cl-no-signed-zeros"},
           {options.unsafe_math_optimizations, " -cl-unsafe-math-optimizations"},
           {options.finite_math_only, " -cl-finite-math-only"},
           {options.fast_relaxed_math, " -cl-fast-relaxed-math"},
           {options.nv_verbose && quirks.nvidia_compiler, " -cl-nv-verbose"},
       })
    if (set)
      result.flags += flag;
  add_raw(options.raw, result);
  return result;
}

} // namespace compute::detail
