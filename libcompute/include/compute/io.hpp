#pragma once

// Arrays and pictures in files. Link `compute::io` for this header.

#include "compute/tensor.hpp"
#include "compute/values/bfloat16.hpp"

#include <complex>
#include <filesystem>

namespace compute::files {
class archive;
struct named_array;
} // namespace compute::files

namespace compute::detail {

template <class T>
inline constexpr element_type element_in_file = element_type_of<T>;

template <class T>
inline constexpr element_type element_in_file<std::complex<T>> = element_type_of<T>.vector(2);

/// Returns the type that a file has for the elements of a `tensor<X>`.
template <class X>
constexpr element_type file_type_of() {
  using own = typename carrier_of<X>::element;
  constexpr auto type = element_in_file<own>;
  static_assert(!carrier_of<X>::where.resident,
                "compute::io: it takes a tensor on the host; see make_tensor and buffer::read");
  static_assert(std::is_arithmetic_v<own> || is_narrow(type) || type != element_type_of<own>,
                "compute::io: a file holds numbers, half, bfloat16 or std::complex");
  return type;
}

caf::expected<operand> read_npy_as(const std::filesystem::path& path, const element_type& type,
                                   host_factory make);

caf::expected<void> write_npy_of(const std::filesystem::path& path, const element_type& type,
                                 std::span<const std::size_t> shape,
                                 std::span<const std::byte> bytes);

template <class X>
caf::expected<tensor<X>> as_tensor(caf::expected<operand> read) {
  if (!read)
    return std::move(read.error());
  return carrier<tensor<X>>::unpack(std::move(*read));
}

} // namespace compute::detail

/// Reads and writes .npy, .npz, safetensors, PNG and JPEG. It needs no manager. A file is known by
/// its contents, and is written whole or not at all. Each error starts with the path.
///
/// An array becomes the element type that is asked for. Floats are rounded to narrower floats, and
/// any other value that would change is an error.
namespace compute::io {

/// Reads a .npy file. `X` is as in `tensor`, on the host.
template <class X>
caf::expected<tensor<X>> read_tensor(const std::filesystem::path& path) {
  return detail::as_tensor<X>(
      detail::read_npy_as(path, detail::file_type_of<X>(), detail::carrier_of<X>::where.make));
}

/// Writes a .npy file. A name that ends in `.npz` or `.safetensors` is an error.
template <class X>
[[nodiscard]] caf::expected<void> write_tensor(const std::filesystem::path& path,
                                               const tensor<X>& values) {
  return detail::write_npy_of(path, detail::file_type_of<X>(), values.shape,
                              std::as_bytes(std::span{values.data}));
}

/// An open .npz or safetensors file. Copies share it, and any threads may read.
class archive {
public:
  /// Reads the list of the arrays, and none of their data.
  static caf::expected<archive> open(const std::filesystem::path& path);

  /// Returns the arrays' names, in the order of the file.
  const std::vector<std::string>& names() const noexcept;

  /// Reads one array, as `read_tensor` does.
  template <class X>
  caf::expected<tensor<X>> read(std::string_view name) const {
    return detail::as_tensor<X>(
        read_as(name, detail::file_type_of<X>(), detail::carrier_of<X>::where.make));
  }

private:
  archive(std::filesystem::path path, std::shared_ptr<const files::archive> file)
      : path_{std::move(path)}, file_{std::move(file)} {}

  caf::expected<detail::operand> read_as(std::string_view name, const element_type& type,
                                         detail::host_factory make) const;

  std::filesystem::path path_;
  std::shared_ptr<const files::archive> file_;
};

/// How the arrays of a .npz file are stored.
enum class compression : std::uint8_t { none, deflate };

/// Collects tensors for one .npz or safetensors file.
class archive_writer {
public:
  archive_writer();
  archive_writer(const archive_writer&);
  archive_writer& operator=(const archive_writer&);
  ~archive_writer();

  /// Adds a copy of `values`.
  template <class X>
  archive_writer& add(std::string name, const tensor<X>& values) {
    add_bytes(std::move(name), detail::file_type_of<X>(), values.shape,
              std::as_bytes(std::span{values.data}));
    return *this;
  }

  /// Writes the format that the extension names: `.npz` or `.safetensors`.
  [[nodiscard]] caf::expected<void> write(const std::filesystem::path& path,
                                          compression how = compression::none) const;

private:
  void add_bytes(std::string name, const element_type& type, std::span<const std::size_t> shape,
                 std::span<const std::byte> bytes);

  std::vector<files::named_array> arrays_;
};

/// Reads a PNG or JPEG file, upright. Opaque gray stays `gray`, and all else becomes `rgba`. Its
/// channels are `unorm8`, or `unorm16` if the file's have 16 bits.
caf::expected<host_image> read_image(const std::filesystem::path& path);

/// Writes such an image in the format that the extension names: `.png`, `.jpg` or `.jpeg`.
[[nodiscard]] caf::expected<void> write_image(const std::filesystem::path& path,
                                              const host_image& picture);

} // namespace compute::io
