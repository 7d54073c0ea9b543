#include "algorithms/tuning_file.hpp"

#include "programs/disk_cache.hpp"
#include "support/output_file.hpp"

#include <fmt/core.h>

#include <charconv>
#include <fstream>
#include <set>
#include <sstream>

namespace compute::detail {

namespace {

constexpr std::string_view file_magic = "libcompute tuning ";
/// The number rises whenever the kernels change so that old winners no longer hold.
constexpr std::string_view file_heading = "libcompute tuning 1\n";
constexpr std::size_t max_file_bytes = std::size_t{64} << 10;

std::string checksum_line(std::string_view text) {
  return fmt::format("checksum {}\n", digest(text));
}

std::optional<tuning> parse_knobs(std::istream& words) {
  tuning values;
  for (std::string word; words >> word;) {
    const auto equals = word.find('=');
    if (equals == std::string::npos)
      return std::nullopt;
    const auto* const last = word.c_str() + word.size();
    const auto [end, error] =
        std::from_chars(word.c_str() + equals + 1, last, values[word.substr(0, equals)]);
    if (error != std::errc{} || end != last)
      return std::nullopt;
  }
  return values;
}

} // namespace

tuning_file::tuning_file(const settings& options, const device& info)
    : origin_{fmt::format("device {}\ndriver {}\n", info.name, info.driver_version)} {
  const auto folder = disk_cache{options.cache_dir, options.cache_size}.folder();
  if (folder.empty())
    return;
  const auto identity =
      fmt::format("{}\n{}\n{}", info.platform.name, info.name, info.compute_units);
  path_ = folder / (digest(identity).substr(0, 16) + ".tuning");
  if (std::error_code ignored; !std::filesystem::is_regular_file(path_, ignored))
    return;
  std::string text(max_file_bytes, '\0');
  std::ifstream file{path_, std::ios::binary};
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (const auto fault = parse(text)) {
    families_.clear();
    notify(*fault);
  }
}

std::optional<std::string> tuning_file::parse(std::string_view text) {
  if (text.starts_with(file_magic) && !text.starts_with(file_heading))
    return "it is of another version";
  auto body = text.substr(0, text.rfind("checksum "));
  if (!body.starts_with(file_heading) || text.substr(body.size()) != checksum_line(body))
    return "it is damaged";
  body.remove_prefix(file_heading.size());
  if (!body.starts_with(origin_))
    return "it is for another driver";
  std::istringstream lines{std::string{body.substr(origin_.size())}};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words{line};
    std::string name;
    words >> name;
    const auto values = parse_knobs(words);
    if (!values)
      return "it is damaged";
    families_[name] = *values;
  }
  return std::nullopt;
}

void tuning_file::notify(const std::string& fault) const {
  static std::mutex mutex;
  static std::set<std::string> given;
  const auto notice = fmt::format("libcompute: ignoring {}: {}. `compute tune` writes a new one.\n",
                                  path_.string(), fault);
  const std::lock_guard lock{mutex};
  if (given.insert(notice).second)
    std::fputs(notice.c_str(), stderr);
}

tuning tuning_file::values_for(const kernel_family& family) const {
  const auto stored = families_.find(family.name);
  if (stored == families_.end())
    return family.fitted_presets();
  if (family.allows(stored->second))
    return stored->second;
  notify(fmt::format("its values for {} do not suit these kernels", family.name));
  return family.fitted_presets();
}

void tuning_file::store(const kernel_family& family, const tuning& values) {
  families_[family.name] = values;
  auto text = std::string{file_heading} + origin_;
  for (const auto& [name, stored] : families_)
    text += fmt::format("{} {}\n", name, to_text(stored));
  text += checksum_line(text);
  std::filesystem::create_directories(path_.parent_path());
  output_file file{path_};
  file.write(std::as_bytes(std::span{text}));
  file.commit();
}

std::string to_text(const tuning& values) {
  std::string text;
  for (const auto& [name, value] : values)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
  return text;
}

} // namespace compute::detail
