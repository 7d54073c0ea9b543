#pragma once

#include "compute/actors/tasks.hpp"
#include "engine/mover.hpp"

namespace compute::detail {

/// What a manager keeps besides its own devices, such as a connection.
class attachment {
public:
  virtual ~attachment() = default;

  /// Refuses new work, and fails what waits for a gate. Does not block.
  virtual void refuse_more() {}

  /// Waits for the rest.
  virtual void close() {}
};

struct algorithm_spec;

/// A target that is not one of the manager's own devices: a group, or a device of another node.
/// The calls may block, and throw `failure`.
class placement : public attachment {
public:
  virtual program build(manager_core& core, const source& code, const build_options& options) = 0;

  virtual caf::actor spawn(manager_core& core, const kernel_description& kernel,
                           const std::shared_ptr<message_adapter>& typed) = 0;

  virtual caf::actor spawn(manager_core& core, const algorithm_spec& algorithm,
                           const std::shared_ptr<message_adapter>& typed) = 0;

  /// Returns a buffer or image of the size of `values`. It holds zeros if they have no data.
  virtual operand make_resident(manager_core& core, const operand& values, bool is_image) = 0;
};

/// What a `buffer` or `image` asks of memory that is on another node. It has been checked.
struct memory_request {
  enum class action : std::uint8_t { write, fill, copy, clone, read, ready };

  action what;
  selection to{};
  selection from{};
  /// The values to write, or the pattern to fill with.
  operand values{};
  read_options options{};
  /// Gets the result of `read` and `ready`.
  std::shared_ptr<completion> done{};
  /// Is set by `clone`.
  device_memory result{};
};

} // namespace compute::detail
