#include "data/inputs.hpp"

#include "files/archive.hpp"
#include "files/npy.hpp"

#include <fmt/core.h>

namespace compute::cli {

array_place::array_place(const std::string& word) : path{word} {
  std::error_code ignored;
  if (std::filesystem::exists(word, ignored))
    return;
  for (auto colon = word.rfind(':'); colon != 0 && colon != std::string::npos;
       colon = word.rfind(':', colon - 1)) {
    if (std::filesystem::is_regular_file(word.substr(0, colon), ignored)) {
      path = word.substr(0, colon);
      name = word.substr(colon + 1);
      return;
    }
  }
}

files::array_format array_place::format() const {
  return files::naming_errors(path, [&] { return files::format_of(path); });
}

files::array array_place::read(bool takes_compounds) const {
  if (!name && !is_archive())
    return files::read_npy(path, takes_compounds);
  const auto archive = files::open_archive(path);
  return files::naming_errors(path, [&] {
    if (!name)
      throw std::runtime_error{
          fmt::format("is a {} archive, not a .npy array; FILE:NAME picks one of {}",
                      format() == files::array_format::npz ? ".npz or zip" : "safetensors",
                      archive->listing())};
    return archive->read(*name, takes_compounds);
  });
}

} // namespace compute::cli
