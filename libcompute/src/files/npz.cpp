#include "files/npz.hpp"

#include "files/npy.hpp"

#include <fmt/core.h>
#include <zip.h>

#include <array>
#include <deque>

namespace compute::files {

namespace {

constexpr std::string_view member_extension = ".npy";
/// Deflate needs at least two bits for 258 bytes.
constexpr std::size_t most_deflation = 1032;

using zip_source_ptr = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;

std::shared_ptr<zip> open_zip(const std::filesystem::path& path) {
  int code = 0;
  if (auto* const opened = zip_open(path.c_str(), ZIP_RDONLY, &code))
    return {opened, zip_discard};
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string cause =
      code == ZIP_ER_NOZIP ? "its end is missing" : zip_error_strerror(&error);
  zip_error_fini(&error);
  throw std::runtime_error{"cannot be opened as a .npz archive: " + cause};
}

void check_member(const zip_stat_t& member, std::size_t file_size) {
  const bool is_stored = member.comp_method == ZIP_CM_STORE;
  if (!is_stored && member.comp_method != ZIP_CM_DEFLATE)
    throw std::runtime_error{fmt::format("{} has compression method {}; only deflate can be read",
                                         quoted_name(member.name), member.comp_method)};
  const auto held = std::min<std::size_t>(member.comp_size, file_size);
  if (member.size > held * (is_stored ? 1 : most_deflation))
    throw std::runtime_error{fmt::format("is damaged: {} claims {} bytes, which {} cannot hold",
                                         quoted_name(member.name), member.size, held)};
}

/// Returns the archive in memory, since libzip would leave a file of its own behind after a signal.
zip_source_ptr pack(std::span<const named_array> arrays, bool compresses) {
  zip_source_ptr packed{zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free};
  std::unique_ptr<zip, decltype(&zip_discard)> open{
      packed ? zip_open_from_source(packed.get(), ZIP_TRUNCATE, nullptr) : nullptr, zip_discard};
  if (!open)
    throw std::bad_alloc{};
  zip_source_keep(packed.get());
  const auto check = [&](bool worked) {
    if (!worked)
      throw std::runtime_error{zip_strerror(open.get())};
  };
  std::deque<std::string> headers;
  for (const auto& next : arrays) {
    naming_errors(quoted_name(next.name), [&] {
      if (next.name.find('\0') != std::string::npos)
        throw std::runtime_error{"a name must not have a zero byte"};
      const auto fragment = [](const auto& bytes) {
        return zip_buffer_fragment_t{
            static_cast<zip_uint8_t*>(const_cast<void*>(static_cast<const void*>(bytes.data()))),
            bytes.size()};
      };
      const std::array parts{fragment(headers.emplace_back(npy_header_of(next.values))),
                             fragment(next.values.bytes)};
      zip_source_ptr source{zip_source_buffer_fragment(open.get(), parts.data(), parts.size(), 0),
                            zip_source_free};
      const auto index = zip_file_add(open.get(), (next.name + member_extension.data()).c_str(),
                                      source.get(), ZIP_FL_ENC_UTF_8);
      check(index >= 0);
      std::ignore = source.release();
      constexpr unsigned level = 6;
      check(zip_set_file_compression(open.get(), static_cast<zip_uint64_t>(index),
                                     compresses ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                     compresses ? level : 0) == 0);
    });
  }
  check(zip_close(open.get()) == 0);
  std::ignore = open.release();
  return packed;
}

} // namespace

npz_reader::npz_reader(const std::filesystem::path& path, std::size_t file_size)
    : zip_{open_zip(path)} {
  std::size_t unpacked = 0;
  const auto count = static_cast<std::size_t>(zip_get_num_entries(zip_.get(), 0));
  for (std::size_t i = 0; i < count; ++i) {
    zip_stat_t entry;
    if (zip_stat_index(zip_.get(), i, 0, &entry) != 0)
      throw std::runtime_error{zip_strerror(zip_.get())};
    std::string_view name = entry.name;
    if (name.ends_with("/data.pkl"))
      throw std::runtime_error{
          "is a PyTorch checkpoint; safetensors.torch.save_file writes one that can be read"};
    if (!name.ends_with(member_extension))
      continue;
    check_member(entry, file_size);
    if (unpacked += entry.size; unpacked > file_size + most_npz_growth)
      throw std::runtime_error{
          fmt::format("unpacks to over {} GiB more than its own size, which is the limit",
                      most_npz_growth >> 30)};
    name.remove_suffix(member_extension.size());
    names_.emplace_back(name);
    members_.push_back({i, entry.size});
  }
}

template <class Read>
auto npz_reader::with_member(std::size_t index, Read take) const {
  const std::scoped_lock lock{mutex_};
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream{
      zip_fopen_index(zip_.get(), members_[index].index, 0), zip_fclose};
  if (!stream)
    throw std::runtime_error{zip_strerror(zip_.get())};
  const auto read = [&](std::span<std::byte> to) {
    const auto got = zip_fread(stream.get(), to.data(), to.size());
    if (got < 0)
      throw std::runtime_error{std::string{"is damaged: "} + zip_file_strerror(stream.get())};
    return static_cast<std::size_t>(got);
  };
  input_file file{read, members_[index].size};
  auto result = take(file);
  // The checksum is compared at the end.
  if (std::array<std::byte, 1> more{}; read(more) > 0)
    throw std::runtime_error{"has more bytes than its header says"};
  return result;
}

array npz_reader::read_member(std::size_t index, bool takes_compounds) const {
  return with_member(index, [&](input_file& file) { return read_npy(file, takes_compounds); });
}

std::string npz_reader::read_word(std::string_view name) const {
  return naming_errors(quoted_name(name),
                       [&] { return with_member(index_of(name), read_npy_word); });
}

void write_npz(const std::filesystem::path& path, std::span<const named_array> arrays,
               bool compresses) {
  // libzip writes nothing for an archive without members: this is its closing record alone.
  constexpr std::array<char, 22> empty{'P', 'K', 5, 6};
  if (arrays.empty())
    return write_file(path, {std::as_bytes(std::span{empty})});
  const auto packed = pack(arrays, compresses);
  if (zip_source_open(packed.get()) != 0)
    throw std::bad_alloc{};
  std::vector<std::byte> part(std::size_t{1} << 20);
  write_file(path, [&]() -> std::span<const std::byte> {
    const auto got = zip_source_read(packed.get(), part.data(), part.size());
    if (got < 0)
      throw std::runtime_error{zip_error_strerror(zip_source_error(packed.get()))};
    return std::span{part}.first(static_cast<std::size_t>(got));
  });
}

} // namespace compute::files
