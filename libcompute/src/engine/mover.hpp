#pragma once

#include "engine/plan/job_plan.hpp"

#include <mutex>

/// How resident memory follows its users from one device to another.
///
/// A use brings a copy to its device. Readers leave the other copies good, and a writer drops them.
/// A move is ordinary work on both devices, so it keeps its place among the uses and nobody waits.
namespace compute::detail {

using allocation_ptr = std::shared_ptr<allocation>;

/// Takes the contents of an allocation, or why there are none. It is called once, on any thread.
using contents_sink = std::function<void(host_memory, const std::optional<failure>&)>;

class remote_node;

/// A copy on another node, which is freed with this object.
class remote_memory {
public:
  explicit remote_memory(std::shared_ptr<remote_node> holder) : node{std::move(holder)} {}

  remote_memory(const remote_memory&) = delete;
  remote_memory& operator=(const remote_memory&) = delete;

  virtual ~remote_memory() = default;

  /// Tells whether the copy never got its contents, or went with its node.
  virtual bool is_lost() const noexcept = 0;

  /// Tells whether its contents wait for a gate.
  virtual bool waits_for_gate() = 0;

  /// Reads all of it, after the uses so far.
  virtual void download(contents_sink to) = 0;

  const std::shared_ptr<remote_node> node;
};

/// Where a copy is or should be: a device of this process, or a device of another node.
struct location {
  std::shared_ptr<engine> device{};
  std::shared_ptr<remote_node> node{};
  /// The index on `node`. That node moves memory among its own devices.
  std::size_t node_device = 0;
};

struct memory_request;

/// Another node, as a holder of resident memory. No member blocks or calls back at once.
class remote_node {
public:
  virtual ~remote_node() = default;

  /// Returns a new copy of `root`, and sets `fill` to what gives it its contents. If these
  /// are `gated`, the work that needs them must hold up no other.
  virtual std::shared_ptr<remote_memory> receive(const allocation& root, std::size_t device,
                                                 bool gated, contents_sink& fill) = 0;

  /// Does what handles ask for memory that is on this node. No other use comes between them.
  virtual void perform(std::span<memory_request> requests) = 0;
};

/// While it lives, no other thread moves memory. Bring what work needs, and then admit that work.
class mover {
public:
  mover();

  mover(const mover&) = delete;
  mover& operator=(const mover&) = delete;

  /// Starts the moves.
  ~mover();

  /// Returns the copy of `root` that work at `to` must use.
  allocation_ptr bring(const allocation_ptr& root, usage how, const location& to);

private:
  allocation_ptr copy_to(const allocation_ptr& from, bool with_contents, const location& to);
  void download(const allocation_ptr& from, contents_sink to);
  void drop_original(const allocation_ptr& root);

  std::unique_lock<std::mutex> lock_;
  std::vector<std::shared_ptr<engine>> to_flush_;
  std::vector<std::function<void()>> afterwards_;
};

/// Admits the job that writes all of `copy`, which is in this process, and returns what gives that
/// job the contents. If they are `gated`, so is the work that follows.
contents_sink upload_later(const allocation_ptr& copy, bool gated);

/// Tells whether the contents of `root` wait for a gate.
bool waits_for_gate(const allocation_ptr& root);

/// Returns where a good copy of `memory` is, in this process if possible. Throws for a null handle.
location home_of(const device_memory& memory);

/// Tells whether work at `place` finds `root` there.
bool is_at(const allocation_ptr& root, const location& place);

/// Returns a number that grows whenever work that may change one of `values` is admitted.
std::uint64_t count_changes(std::span<const operand> values);

/// Tells whether the contents of `root` are gone with a node or a context.
bool is_lost(const allocation_ptr& root);

/// Returns a handle to memory that exists on another node alone.
device_memory remote_handle(std::shared_ptr<remote_memory> copy, const block_kind& kind);

} // namespace compute::detail
