#pragma once

#include "compute/values/pixel_format.hpp"

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

/// The untyped forms of what travels in requests and replies.
namespace compute::detail {

class allocation;
class memory_pool;

struct host_memory;

/// Creates the container for a result.
using host_factory = host_memory (*)(std::size_t bytes);

/// Bytes on the host.
struct host_memory {
  /// Keeps `data` alive. It points to the `std::vector` if that is what holds the bytes.
  std::shared_ptr<void> owner{};
  std::byte* data = nullptr;
  std::size_t bytes = 0;
  /// The pool that the memory came from, if any.
  std::weak_ptr<memory_pool> pool{};
  /// Whether nobody else can see the bytes, so that they may be changed in place.
  bool exclusive = false;
  /// What makes containers like the owner, if that is a `std::vector`.
  host_factory make = nullptr;
};

/// Returns uninitialized memory from `pool`, or from the heap if it is small or the pool is gone.
host_memory allocate_host(std::size_t bytes, const std::weak_ptr<memory_pool>& pool);

/// Tells whether nobody else holds `memory`.
bool is_unshared(const host_memory& memory) noexcept;

/// Replaces `memory` with a copy if someone else holds it too.
void unshare(host_memory& memory);

/// Asks for huge pages, which makes the first touch of a large block several times quicker.
void prefer_huge_pages(void* data, std::size_t bytes) noexcept;

template <class T>
host_memory make_vector(std::size_t bytes);

template <class T>
host_memory share_vector(std::shared_ptr<std::vector<T>> values) {
  auto* data = reinterpret_cast<std::byte*>(values->data());
  const auto bytes = values->size() * sizeof(T);
  return {.owner = std::move(values),
          .data = data,
          .bytes = bytes,
          .exclusive = true,
          .make = make_vector<T>};
}

template <class T>
host_memory make_vector(std::size_t bytes) {
  auto values = std::make_shared<std::vector<T>>();
  values->reserve(bytes / sizeof(T));
  prefer_huge_pages(values->data(), bytes);
  values->resize(bytes / sizeof(T));
  return share_vector(std::move(values));
}

/// Takes the vector out of memory that `share_vector` or `make_vector` returned.
template <class T>
std::vector<T> take_vector(host_memory&& memory) {
  auto values = std::move(*static_cast<std::vector<T>*>(memory.owner.get()));
  values.resize(memory.bytes / sizeof(T));
  return values;
}

/// A part of an allocation on a device.
struct device_memory {
  std::shared_ptr<allocation> root{};
  std::size_t offset = 0;
  std::size_t bytes = 0;

  friend bool operator==(const device_memory&, const device_memory&) = default;
};

constexpr std::size_t max_tensor_axes = 8;

/// One value of a request or reply: an array, a scalar, an image, a matrix or a tensor.
struct operand {
  host_memory host{};
  device_memory resident{};
  /// An image's size and format, or the columns and rows of a matrix.
  image_shape shape{};
  /// The distance between rows, in bytes for an image and in elements for a matrix. A sparse matrix
  /// has the number of its entries here.
  std::size_t pitch = 0;
  /// A tensor's lengths, outermost first. Without any, it has one element.
  std::optional<std::vector<std::size_t>> axes{};

  std::size_t bytes() const noexcept { return resident.root ? resident.bytes : host.bytes; }
};

/// Where a value lives, and what holds it there.
struct form {
  bool resident = false;
  bool image = false;
  /// Null for pooled host memory.
  host_factory make = nullptr;
};

} // namespace compute::detail
