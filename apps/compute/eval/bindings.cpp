#include "eval/bindings.hpp"

#include "files/archive.hpp"
#include "files/convert.hpp"
#include "terminal/arguments.hpp"

#include "language/lexer.hpp"
#include "language/parser.hpp"

#include <fmt/core.h>

namespace compute::cli {

namespace {

bool is_list(std::string_view text) {
  int depth = 0;
  for (const auto c : text) {
    depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    if (c == ',' && depth == 0)
      return true;
  }
  return text.starts_with('[');
}

bool is_constant(const std::string& text) try {
  if (is_list(text) && !text.starts_with('['))
    return files::parse_values(text, element_type_of<double>).size() > 0;
  const auto code = lang::parse(text);
  return lang::check_names(code).variables.empty();
} catch (const std::runtime_error&) {
  return false;
}

/// A number, a formula or a list keeps its meaning, whatever files there are.
std::optional<array_place> file_named(const std::string& text) {
  array_place place{text};
  const auto has = [&](const std::string& extension) {
    return text.ends_with(extension) || text.find(extension + ':') != std::string::npos;
  };
  std::error_code ignored;
  if (has(".npy") || has(".npz") || has(".safetensors") ||
      (std::filesystem::exists(place.path, ignored) && !is_constant(text)))
    return place;
  return std::nullopt;
}

void add_archive(std::vector<let_option>& all, std::size_t lets, const std::string& path,
                 const lang::symbols& names) {
  const auto archive = files::naming_errors("--load", [&] { return files::open_archive(path); });
  bool is_used = false;
  for (const auto& [name, use] : names.variables) {
    if (!archive->contains(name))
      continue;
    is_used = true;
    const auto earlier = std::ranges::find(all, name, &let_option::name);
    if (earlier == all.end())
      all.push_back({"--load",
                     std::string{name},
                     {},
                     use,
                     names.bare.contains(name),
                     array_place{path, std::string{name}}});
    else if (earlier->file && static_cast<std::size_t>(earlier - all.begin()) >= lets)
      throw std::runtime_error{fmt::format("--load: both {} and {} have {}; --let chooses one",
                                           earlier->file->path, path, lang::mention(name))};
  }
  if (!is_used)
    notify(fmt::format("--load: the script names no array of {}, which has {}", path,
                       archive->listing()));
}

} // namespace

bool let_option::is_array() const {
  return file || !is_bare || is_list(text);
}

std::vector<let_option> bindings_of(const eval_options& options, const lang::symbols& names) {
  std::vector<let_option> result;
  for (const auto& let : options.lets) {
    const auto equals = let.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw terminal::usage_error{"--let takes NAME=VALUE, not " + lang::mention(let)};
    auto name = let.substr(0, let.find_last_not_of(' ', equals - 1) + 1);
    if (!names.variables.contains(name))
      name = variable_named(name);
    const auto text = let.substr(equals + 1);
    if (const auto use = names.variables.find(name); use != names.variables.end())
      result.push_back(
          {"--let " + name, name, text, use->second, names.bare.contains(name), file_named(text)});
    else
      notify("--let: the script has no variable " + lang::mention(name));
  }
  const auto lets = result.size();
  for (const auto& path : options.loads)
    add_archive(result, lets, path, names);
  return result;
}

std::string advice_on_names(const eval_options& options, std::string_view script) {
  for (const auto& path : options.loads) {
    const auto archive = files::open_archive(path);
    for (const auto& name : archive->names())
      if (const auto spelled = lang::spell(name); spelled != name && name.size() > 1 &&
                                                  script.find(name) != std::string_view::npos &&
                                                  script.find(spelled) == std::string_view::npos)
        return fmt::format("\nAn array of {} needs backquotes: {}", path, spelled);
  }
  return {};
}

std::string variable_named(const std::string& word) {
  const bool is_quoted = word.size() > 1 && word.starts_with('`') && word.ends_with('`');
  return is_quoted ? lang::read_name(lang::tokenize(word).front()) : word;
}

} // namespace compute::cli
