// Any tuning file, even with the right checksum, gives values that the kernels allow, and keeps
// them when another family is stored.
//
// An input is the file. If it ends with a line end, it gets the checksum.

#include "support/fuzz_input.hpp"

#include "algorithms/descriptor.hpp"
#include "algorithms/tuning_file.hpp"
#include "programs/cache_entry.hpp"
#include "programs/snapshot.hpp"

#include <fstream>

namespace {

using namespace compute;
using namespace compute::detail;

struct tuned_device {
  tuned_device() {
    options.cache_dir = *folder;
    info.name = "d";
    info.driver_version = "1";
    info.local_memory = std::size_t{48} << 10;
    info.vector_width = 8;
    for (const auto kernels : {strategy::cpu, strategy::gpu, strategy::ptx})
      for (const auto& algorithm : all_descriptors())
        if (algorithm.tuning_cases != nullptr)
          for (const auto& next : algorithm.tuning_cases({info, kernels, 4}))
            families.push_back(next.family);
    path = read().path();
  }

  tuning_file read() const { return {options, info}; }

  void write(std::string text) const {
    if (text.ends_with('\n'))
      text += "checksum " + digest(text) + '\n';
    std::filesystem::remove(path);
    std::ofstream{path, std::ios::binary} << text;
  }

  std::shared_ptr<const std::filesystem::path> folder = make_private_folder();
  settings options;
  device info;
  std::vector<kernel_family> families;
  std::filesystem::path path;
};

const std::string heading = "libcompute tuning 1\ndevice d\ndriver 1\n";

} // namespace

std::vector<std::string> seeds() {
  const tuned_device subject;
  std::vector texts{heading + "cpu.sort.32 waves=8\n"};
  subject.write(texts.front());
  require(subject.read().values_for(subject.families[2]).at("waves") == 8);
  for (const auto& family : subject.families)
    texts.push_back(heading + family.name + ' ' + to_text(family.presets()) + '\n');
  return texts;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const tuned_device subject;
  subject.write(std::string{as_text(data, size)});
  auto file = subject.read();
  std::filesystem::remove(subject.path); // Some file systems flush a file that replaces another.
  file.store({"other", {}}, {{"x", 1}});
  const auto again = subject.read();
  for (const auto& family : subject.families) {
    const auto values = file.values_for(family);
    require(family.allows(values) && again.values_for(family) == values);
  }
  return 0;
}
