#pragma once

#include "driver/queue.hpp"

namespace compute::driver {

/// Commands that the driver keeps and replays in order: `cl_khr_command_buffer`.
class command_buffer {
public:
  /// Tells whether the device has a revision from 0.9.0 to 1.x, and lets several replays be
  /// pending.
  static bool is_supported(const context& where);

  command_buffer(const context& where, queue& target);

  command_buffer(const command_buffer&) = delete;
  command_buffer& operator=(const command_buffer&) = delete;

  ~command_buffer();

  /// The kernel's arguments must stay as they are: PoCL reads them at each replay.
  void launch(const kernel& code, const nd_range& range);

  void copy(address from, address to, std::size_t bytes);

  void fill(address to, std::span<const std::byte> pattern, std::size_t bytes);

  void finalize();

  void enqueue(event* done);

private:
  struct state;

  std::unique_ptr<state> state_;
};

} // namespace compute::driver
