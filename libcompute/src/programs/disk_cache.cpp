#include "programs/disk_cache.hpp"

#include "support/output_file.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace compute::detail {

namespace fs = std::filesystem;

namespace {

constexpr std::size_t key_size = 32;
constexpr std::uintmax_t max_entry_bytes = std::uintmax_t{1} << 30;
constexpr auto extension = ".program";

fs::path from_environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path default_folder() {
  if (auto chosen = from_environment("COMPUTE_CACHE_DIR"); !chosen.empty())
    return chosen;
  if (const auto base = from_environment("XDG_CACHE_HOME"); base.is_absolute())
    return base / "libcompute";
  const auto home = from_environment("HOME");
  return home.empty() ? home : home / ".cache" / "libcompute";
}

} // namespace

disk_cache::disk_cache(const std::string& folder, std::size_t max_bytes)
    : folder_{folder.empty() ? default_folder() : fs::path{folder}}, max_bytes_{max_bytes} {}

std::optional<cache_entry> disk_cache::read(const fs::path& path) {
  std::error_code error;
  const auto size = fs::file_size(path, error);
  if (error || size > max_entry_bytes)
    return std::nullopt;
  // If the file is replaced meanwhile, the checksum fails.
  std::string bytes(size, '\0');
  std::ifstream{path, std::ios::binary}.read(bytes.data(), static_cast<std::streamsize>(size));
  return decode(bytes);
}

std::optional<cache_entry> disk_cache::load(const std::string& key) const {
  const auto path = folder_ / (key + extension);
  auto entry = enabled() ? read(path) : std::nullopt;
  if (!entry || entry->key != key)
    return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return entry;
}

void disk_cache::store(const cache_entry& entry) const {
  const auto bytes = encode(entry);
  if (!enabled() || bytes.size() > max_bytes_)
    return;
  try {
    output_file output{folder_ / (entry.key + extension)};
    output.write(std::as_bytes(std::span{bytes}));
    output.commit();
  } catch (const std::system_error&) {
    return; // The next process builds again.
  }
  const auto abandoned = fs::file_time_type::clock::now() - std::chrono::hours{1};
  std::uintmax_t total = 0;
  for (const auto& next : files()) {
    total += next.finished ? next.bytes : 0;
    std::error_code ignored;
    if (next.finished ? total > max_bytes_ : next.last_used < abandoned)
      fs::remove(next.path, ignored);
  }
}

std::vector<disk_cache::file> disk_cache::files() const {
  std::vector<file> result;
  std::error_code error;
  for (fs::directory_iterator next{folder_, error}; !error && next != fs::directory_iterator{};
       next.increment(error)) {
    const auto name = next->path().filename().string();
    if (name.find_first_not_of("0123456789abcdef") != key_size)
      continue;
    const auto rest = name.substr(key_size);
    if (rest != extension &&
        !rest.starts_with(std::string{extension} + output_file::temporary_suffix))
      continue;
    std::error_code gone;
    const auto bytes = next->file_size(gone);
    if (!gone)
      result.push_back({next->path(), bytes, next->last_write_time(gone), rest == extension});
  }
  std::sort(result.begin(), result.end(),
            [](const file& x, const file& y) { return x.last_used > y.last_used; });
  return result;
}

} // namespace compute::detail
