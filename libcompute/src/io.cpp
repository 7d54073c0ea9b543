#include "compute/io.hpp"

#include "files/archive.hpp"
#include "files/convert.hpp"
#include "files/npy.hpp"
#include "files/pictures/picture.hpp"

namespace compute {

namespace {

template <class Function>
caf::expected<std::invoke_result_t<Function>> attempt_file(Function function) {
  detail::prepare_errors();
  return detail::attempt([&] {
    try {
      return function();
    } catch (const std::runtime_error& error) {
      throw detail::failure{errc::invalid_argument, error.what()};
    }
  });
}

detail::host_memory copy_of(std::span<const std::byte> bytes, detail::host_factory make) {
  auto memory = make != nullptr ? make(bytes.size()) : detail::allocate_host(bytes.size(), {});
  std::ranges::copy(bytes, memory.data);
  return memory;
}

detail::operand operand_from(files::array values, const element_type& type,
                             detail::host_factory make, const std::string& name) {
  if (values.type.kind == element_kind::structure)
    throw std::runtime_error{name + ": holds records, and not numbers"};
  if (values.is_complex() != (type.lanes > 1))
    throw std::runtime_error{name + (values.is_complex()
                                         ? ": holds complex numbers, which need std::complex"
                                         : ": holds no complex numbers")};
  std::vector shape(values.stored_shape().begin(), values.stored_shape().end());
  return {.host = copy_of(files::round_to(std::move(values), type.scalar(), name).bytes, make),
          .axes = std::move(shape)};
}

files::array array_from(const element_type& type, std::span<const std::size_t> shape,
                        std::span<const std::byte> bytes) {
  files::array values{type.scalar(), {shape.begin(), shape.end()}, {bytes.begin(), bytes.end()}};
  if (type.lanes > 1) {
    values.shape.push_back(type.lanes);
    values.compound = files::complex_of(values.type);
  }
  return values;
}

} // namespace

caf::expected<detail::operand> detail::read_npy_as(const std::filesystem::path& path,
                                                   const element_type& type, host_factory make) {
  return attempt_file([&] { return operand_from(files::read_npy(path, true), type, make, path); });
}

caf::expected<void> detail::write_npy_of(const std::filesystem::path& path,
                                         const element_type& type,
                                         std::span<const std::size_t> shape,
                                         std::span<const std::byte> bytes) {
  return attempt_file([&] {
    if (files::has_extension(path, ".npz") || files::has_extension(path, ".safetensors"))
      throw std::runtime_error{path.string() + ": write_tensor writes .npy; use archive_writer"};
    files::write_npy(path, array_from(type, shape, bytes));
  });
}

namespace io {

caf::expected<archive> archive::open(const std::filesystem::path& path) {
  return attempt_file([&] { return archive{path, files::open_archive(path)}; });
}

const std::vector<std::string>& archive::names() const noexcept {
  return file_->names();
}

caf::expected<detail::operand> archive::read_as(std::string_view name, const element_type& type,
                                                detail::host_factory make) const {
  return attempt_file([&] {
    return files::naming_errors(path_, [&] {
      return operand_from(file_->read(name, true), type, make, files::quoted_name(name));
    });
  });
}

archive_writer::archive_writer() = default;
archive_writer::archive_writer(const archive_writer&) = default;
archive_writer& archive_writer::operator=(const archive_writer&) = default;
archive_writer::~archive_writer() = default;

void archive_writer::add_bytes(std::string name, const element_type& type,
                               std::span<const std::size_t> shape,
                               std::span<const std::byte> bytes) {
  arrays_.push_back({std::move(name), array_from(type, shape, bytes)});
}

caf::expected<void> archive_writer::write(const std::filesystem::path& path,
                                          compression how) const {
  return attempt_file([&] { files::write_archive(path, arrays_, how == compression::deflate); });
}

caf::expected<host_image> read_image(const std::filesystem::path& path) {
  return attempt_file([&] {
    const auto [shape, pixels] = files::read_picture(path);
    return detail::carrier<host_image>::unpack({.host = copy_of(pixels, nullptr), .shape = shape});
  });
}

caf::expected<void> write_image(const std::filesystem::path& path, const host_image& picture) {
  return attempt_file([&] {
    files::picture tight{picture.shape(), {}};
    for (std::size_t y = 0; y < picture.shape().size.value_or(1, 0); ++y)
      tight.pixels.insert(tight.pixels.end(), picture.row(y).begin(), picture.row(y).end());
    files::write_picture(path, tight);
  });
}

} // namespace io

} // namespace compute
