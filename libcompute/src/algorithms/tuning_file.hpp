#pragma once

#include "algorithms/tuning.hpp"
#include "support/settings.hpp"

#include <filesystem>

namespace compute::detail {

/// The tuned parameters of one device, in the cache folder. docs/algorithms.md has the format.
class tuning_file {
public:
  /// Reads the file. One that is damaged or outdated counts as empty, with a notice.
  tuning_file(const settings& options, const device& info);

  /// Returns an empty path if the environment names no place for a cache.
  const std::filesystem::path& path() const noexcept { return path_; }

  /// Returns the family's tuned values, or else its presets.
  tuning values_for(const kernel_family& family) const;

  /// Replaces one family's values and writes the file, or throws.
  void store(const kernel_family& family, const tuning& values);

private:
  /// Fills `families_`, or returns what is wrong with the text.
  std::optional<std::string> parse(std::string_view text);

  void notify(const std::string& fault) const;

  std::filesystem::path path_;
  /// The lines that name the device and its driver.
  std::string origin_;
  std::map<std::string, tuning> families_;
};

/// Returns text such as `depth=16 rows=8`.
std::string to_text(const tuning& values);

} // namespace compute::detail
