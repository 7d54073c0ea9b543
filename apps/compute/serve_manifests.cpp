#include "serve_manifests.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <set>

namespace compute::cli {

namespace {

using document = nlohmann::json;

/// Version 2 adds `independent` and the role `element_count`.
constexpr int latest_version = 2;
constexpr int max_depth = 16;

/// Refuses a repeated key, which would replace a check, and deep nesting, since values are copied
/// and printed by recursion.
document parse_strictly(std::istream& file) {
  using event = document::parse_event_t;
  std::vector<std::set<std::string>> keys;
  return document::parse(file, [&](int depth, event what, const document& parsed) {
    if (depth > max_depth)
      throw std::runtime_error{
          fmt::format("its manifest is nested deeper than {} levels", max_depth)};
    if (what == event::object_start)
      keys.emplace_back();
    else if (what == event::object_end)
      keys.pop_back();
    else if (what == event::key && !keys.back().insert(parsed.get<std::string>()).second)
      throw std::runtime_error{
          fmt::format("its manifest repeats the key '{}'", parsed.get<std::string>())};
    return true;
  });
}

/// A misspelt key must not switch a check off, so each is known or an error.
void require_keys(const document& object, const std::string& what,
                  const std::set<std::string>& needed, const std::set<std::string>& optional = {}) {
  if (!object.is_object())
    throw std::runtime_error{what + " must be an object"};
  for (const auto& key : needed)
    if (!object.contains(key))
      throw std::runtime_error{fmt::format("{} lacks '{}'", what, key)};
  for (const auto& entry : object.items())
    if (!needed.contains(entry.key()) && !optional.contains(entry.key()))
      throw std::runtime_error{fmt::format("{} has the unknown key '{}'", what, entry.key())};
}

/// Returns the elements of a list, the value itself if it is no list, or nothing if it is absent.
document list_at(const document& object, const char* key) {
  const auto value = object.value(key, document::array());
  return value.is_array() ? value : document::array({value});
}

detail::size_bounds read_bounds(const document& range, const char* key) {
  detail::size_bounds bounds;
  for (const auto& pair : list_at(range, key)) {
    if (!pair.is_array() || pair.size() != 2 || !pair[0].is_number_unsigned() ||
        !pair[1].is_number_unsigned())
      throw std::runtime_error{fmt::format("'{}' needs [least, most] for each dimension", key)};
    bounds.push_back({pair[0], pair[1]});
  }
  return bounds;
}

std::vector<std::string> read_expressions(const document& object, const char* key) {
  std::vector<std::string> texts;
  for (const auto& next : list_at(object, key)) {
    if (!next.is_string() && !next.is_number())
      throw std::runtime_error{fmt::format("'{}' takes expressions, as strings", key)};
    texts.push_back(next.is_string() ? next.get<std::string>() : next.dump());
  }
  return texts;
}

detail::manifest_text read_manifest(const document& kernel, bool is_version_1) {
  require_keys(kernel, "it", {"range", "parameters"}, {"requires", "independent"});
  const auto& range = kernel["range"];
  require_keys(range, "'range'", {"global"}, {"local", "offset"});
  detail::manifest_text result{read_bounds(range, "global"), read_bounds(range, "local"),
                               read_bounds(range, "offset")};
  for (const auto& next : list_at(kernel, "parameters")) {
    require_keys(next, "a parameter", {"name", "role"}, {"length"});
    result.parameters.push_back({next["name"], next["role"], read_expressions(next, "length")});
  }
  result.conditions = read_expressions(kernel, "requires");
  const auto independent = kernel.value("independent", document(false));
  if (!independent.is_boolean())
    throw std::runtime_error{"'independent' must be true or false"};
  result.independent = independent;
  const auto is_count = [](const auto& parameter) { return parameter.role == "element_count"; };
  if (is_version_1 && (kernel.contains("independent") ||
                       std::any_of(result.parameters.begin(), result.parameters.end(), is_count)))
    throw std::runtime_error{"'independent' and 'element_count' need a manifest of version 2"};
  return result;
}

} // namespace

std::map<std::string, detail::manifest_text> read_manifests(std::istream& file) {
  const auto all = parse_strictly(file);
  if (all.is_object() && all.contains("version") && all["version"] != 1 &&
      all["version"] != latest_version)
    throw std::runtime_error{
        fmt::format("its manifest is of version {}, and this program reads 1 to {}",
                    all["version"].dump(), latest_version)};
  require_keys(all, "its manifest", {"version", "kernels"});
  if (!all["kernels"].is_object())
    throw std::runtime_error{"'kernels' must be an object"};
  std::map<std::string, detail::manifest_text> manifests;
  for (const auto& entry : all["kernels"].items()) {
    try {
      manifests[entry.key()] = read_manifest(entry.value(), all["version"] == 1);
    } catch (const std::exception& error) {
      throw std::runtime_error{fmt::format("the manifest of '{}': {}", entry.key(), error.what())};
    }
  }
  return manifests;
}

void register_kernels(detail::catalog& offered, const std::string& folder) {
  std::error_code error;
  std::set<std::filesystem::path> sources;
  for (const auto& entry : std::filesystem::directory_iterator{folder, error})
    if (entry.path().extension() == ".cl")
      sources.insert(entry.path());
  if (error)
    throw std::runtime_error{fmt::format("cannot read the folder {}: {}", folder, error.message())};
  for (const auto& path : sources) {
    const auto beside = std::filesystem::path{path}.replace_extension("json");
    try {
      std::ifstream file{beside};
      if (!file)
        throw std::runtime_error{
            fmt::format("it has no manifest: cannot read {}", beside.string())};
      offered.add_file(path, read_manifests(file));
    } catch (const std::exception& cause) {
      throw std::runtime_error{fmt::format("cannot register {} with {}: {}", path.string(),
                                           beside.filename().string(), cause.what())};
    }
  }
}

} // namespace compute::cli
