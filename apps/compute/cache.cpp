#include "command.hpp"
#include "host.hpp"

#include "actors/manager/options.hpp"
#include "programs/disk_cache.hpp"

#include <fmt/core.h>

namespace compute::cli {

namespace {

void manage(const host& on, bool clear) {
  const auto settings = detail::read_settings(on.config());
  const detail::disk_cache cache{settings.cache_dir, settings.cache_size};
  if (cache.folder().empty())
    throw std::runtime_error{"there is no cache folder: set COMPUTE_CACHE_DIR or HOME"};
  std::size_t count = 0;
  std::uintmax_t bytes = 0;
  for (const auto& file : cache.files()) {
    const auto key = file.path.stem().string();
    if (clear)
      std::filesystem::remove(file.path);
    if (!file.finished)
      continue;
    ++count;
    bytes += file.bytes;
    if (clear)
      continue;
    const auto entry = detail::disk_cache::read(file.path);
    if (!entry) {
      fmt::print("{}  {:>9}  damaged, or of another version\n", key, file.bytes);
      continue;
    }
    std::string kernels;
    for (const auto& kernel : entry->kernels)
      kernels += (kernels.empty() ? "" : ", ") + kernel.name;
    fmt::print("{}  {:>9}  {}  {}: {}\n", key, file.bytes, entry->device, entry->origin, kernels);
  }
  fmt::print(stderr, "{}{} program{}, {} bytes, in {}\n", clear ? "removed " : "", count,
             count == 1 ? "" : "s", bytes, cache.folder().string());
}

action declare_cache(arguments& line) {
  const auto verb = std::make_shared<std::string>();
  line.option("ACTION", *verb, "What to do", {"list", "clear"});
  line.require("ACTION");
  return [verb](host& on) { manage(on, *verb == "clear"); };
}

const command cache_command{"cache", "List or clear the cache of built programs", declare_cache};

} // namespace

} // namespace compute::cli
