#pragma once

#include "compute/actors/pending.hpp"
#include "compute/values/array_block.hpp"

#include <span>

/// What `buffer` and `image` do, untyped. Each call admits its work and returns without waiting.
namespace compute::detail {

/// Elements of a buffer: a run of them, or a block.
struct selection {
  device_memory memory;
  std::size_t element_size = 1;
  std::size_t first = 0;
  std::size_t count = 0;
  std::optional<array_block> block{};
  /// For an image, its shape.
  image_shape shape{};
};

/// Selects all of a buffer or image.
inline selection whole(const device_memory& memory, const image_shape& shape = {}) {
  return {.memory = memory, .count = memory.bytes, .shape = shape};
}

caf::expected<device_memory> slice(const selection& part);

caf::expected<device_memory> reinterpret(const device_memory& memory, std::size_t element_size);

caf::expected<void> write(const selection& to, operand values);

caf::expected<void> fill(const device_memory& to, std::span<const std::byte> pattern);

caf::expected<void> copy(const selection& from, const selection& to);

caf::expected<device_memory> clone(const device_memory& memory);

struct new_contents {
  operand target;
  operand values;
  std::size_t element_size;
  /// Whether `values` should be resident.
  bool is_copy;
};

/// Makes all changes in one step, or none.
caf::expected<void> replace(std::vector<new_contents> changes);

struct read_options {
  /// The container to create. Null for pooled host memory.
  host_factory make = nullptr;
  /// The caller's memory, in place of a container.
  host_memory into{};
  bool ordered = true;
};

/// The result is an `operand`.
std::shared_ptr<completion> read(const selection& from, const read_options& options);

/// Has its result only once nothing can write to `into` any more.
std::shared_ptr<completion> read_into(const selection& from, std::span<std::byte> into);

std::shared_ptr<completion> ready(const device_memory& memory);

} // namespace compute::detail
