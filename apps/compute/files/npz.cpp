#include "files/npz.hpp"

#include "files/npy.hpp"
#include "files/signature.hpp"

#include <zip.h>

namespace compute::files {

npz_reader::npz_reader(const std::filesystem::path& path) {
  input_file file{path};
  if (auto start = file.read(2); as_text(start) != "PK")
    refuse_format(file, std::move(start), "a .npz archive");
  int code = 0;
  auto* const opened = zip_open(path.c_str(), ZIP_RDONLY, &code);
  if (opened == nullptr) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string cause =
        code == ZIP_ER_NOZIP ? "its end is missing" : zip_error_strerror(&error);
    zip_error_fini(&error);
    throw std::runtime_error{"cannot be opened as a .npz archive: " + cause};
  }
  archive_ = {opened, zip_discard};
}

bool npz_reader::contains(const std::string& name) const {
  return zip_name_locate(archive_.get(), (name + ".npy").c_str(), 0) >= 0;
}

template <class Read>
auto npz_reader::with_member(const std::string& name, Read take) const {
  return naming_errors(name + ".npy", [&] {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member{
        zip_fopen(archive_.get(), (name + ".npy").c_str(), 0), zip_fclose};
    if (!member)
      throw std::runtime_error{zip_strerror(archive_.get())};
    input_file file{[&](std::span<std::byte> to) {
      const auto got = zip_fread(member.get(), to.data(), to.size());
      if (got < 0)
        throw std::runtime_error{std::string{"is damaged: "} + zip_file_strerror(member.get())};
      return static_cast<std::size_t>(got);
    }};
    auto result = take(file);
    // The checksum is compared at the end.
    if (!file.read(1).empty())
      throw std::runtime_error{"has more bytes than its header says"};
    return result;
  });
}

array npz_reader::read(const std::string& name) const {
  return with_member(name, [](input_file& file) { return read_npy(file); });
}

std::string npz_reader::read_word(const std::string& name) const {
  return with_member(name, read_npy_word);
}

} // namespace compute::files
