#include "files/archive.hpp"

#include "files/npz.hpp"
#include "files/safetensors.hpp"
#include "files/signature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace compute::files {

bool archive::contains(std::string_view name) const {
  return std::ranges::find(names_, name) != names_.end();
}

std::size_t archive::index_of(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  if (found == names_.end())
    throw std::runtime_error{
        fmt::format("has no array {}; it has {}", quoted_name(name), listing())};
  return static_cast<std::size_t>(found - names_.begin());
}

array archive::read(std::string_view name, bool takes_compounds) const {
  const auto index = index_of(name);
  return naming_errors(quoted_name(name), [&] { return read_member(index, takes_compounds); });
}

std::string archive::listing() const {
  constexpr std::size_t most = 12;
  std::string text = names_.empty() ? "none" : "";
  for (std::size_t i = 0; i < std::min(names_.size(), most); ++i)
    text += (i > 0 ? ", " : "") + quoted_name(names_[i]);
  return names_.size() > most ? fmt::format("{} and {} more", text, names_.size() - most) : text;
}

std::shared_ptr<const archive> open_archive(const std::filesystem::path& path) {
  return naming_errors(path, [&]() -> std::shared_ptr<const archive> {
    const random_file file{path};
    const auto format = format_of(path);
    if (format == array_format::npz)
      return std::make_shared<npz_reader>(path, file.size());
    if (format == array_format::safetensors)
      return open_safetensors(file);
    auto start = file.from(0);
    refuse_format(start, {}, "a .npz or safetensors archive");
  });
}

void check_archive_path(const std::filesystem::path& path) {
  if (!has_extension(path, ".npz") && !has_extension(path, ".safetensors"))
    throw std::runtime_error{path.string() +
                             ": an archive's name must end in .npz or .safetensors"};
}

void write_archive(const std::filesystem::path& path, std::span<const named_array> arrays,
                   bool compresses) {
  check_archive_path(path);
  naming_errors(path, [&] {
    std::set<std::string_view> names;
    for (const auto& next : arrays)
      if (!names.insert(next.name).second)
        throw std::runtime_error{"two arrays have the name " + quoted_name(next.name)};
    if (has_extension(path, ".npz"))
      write_npz(path, arrays, compresses);
    else if (compresses)
      throw std::runtime_error{"safetensors has no compression; .npz has"};
    else
      write_safetensors(path, arrays);
  });
}

} // namespace compute::files
