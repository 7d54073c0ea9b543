#pragma once

#include "driver/program.hpp"

#include <array>
#include <span>

namespace compute::driver {

/// A place in a buffer.
struct address {
  memory_ref object = nullptr;
  std::size_t offset = 0;
};

/// The distances in bytes between the rows and between the slices of a block.
struct pitches {
  std::size_t row = 0;
  std::size_t slice = 0;
};

/// An in-order command queue. Commands return at once, and give their event if `done` is not null.
/// Several threads may use one queue.
class queue {
public:
  explicit queue(const context& where);

  _cl_command_queue* native() const noexcept { return queue_.get(); }

  void write(address to, const void* from, std::size_t bytes, event* done = nullptr);

  void read(address from, void* to, std::size_t bytes, event* done = nullptr);

  void copy(address from, address to, std::size_t bytes, event* done = nullptr);

  /// Copies a block whose first size is in bytes.
  void copy_block(address from, pitches from_pitches, address to, pitches to_pitches,
                  const dims& size, event* done = nullptr);

  void copy_to_image(address from, memory_ref image, const dims& size, event* done = nullptr);

  void copy_from_image(memory_ref image, address to, const dims& size, event* done = nullptr);

  void copy_image(memory_ref from, memory_ref to, const dims& size, event* done = nullptr);

  /// Copies between a 2D image and an array of lines, which NVIDIA takes only line by line.
  void copy_lines(memory_ref from, memory_ref to, const dims& size, event* done = nullptr);

  /// Repeats `pattern`, whose size is a power of two up to 128 that divides the offset and `bytes`.
  void fill(address to, std::span<const std::byte> pattern, std::size_t bytes,
            event* done = nullptr);

  void launch(const kernel& code, const nd_range& range, event* done = nullptr);

  /// Returns an event that completes after all earlier commands.
  event marker();

  /// Makes the driver allocate `object` now, and waits for that.
  void touch(memory_ref object);

  /// Maps a whole buffer for reading and writing, and waits for that.
  std::byte* map(memory_ref object, std::size_t bytes);

  /// Undoes `map`, and waits for that.
  void unmap(memory_ref object, void* data) noexcept;

  void flush();

  /// Waits for one of its commands. If that fails, waits for all, so that none still uses memory,
  /// and throws.
  void wait(const event& command, const char* name = "a command on the device");

  /// Waits for all commands, whether or not they succeed.
  void finish() noexcept;

private:
  handle<_cl_command_queue> queue_;
};

/// While it lives, it gets the event of each command that this thread enqueues.
class command_log {
public:
  explicit command_log(std::vector<event>& into) noexcept;

  command_log(const command_log&) = delete;
  command_log& operator=(const command_log&) = delete;

  ~command_log();

  /// Adds a reference to `command` here and to the logs around this one.
  void add(_cl_event* command);

private:
  std::vector<event>& events_;
  command_log* outer_;
};

/// Nanoseconds on the device's clock.
struct command_times {
  std::uint64_t queued;
  std::uint64_t start;
  std::uint64_t end;
};

/// Returns the times of a finished command of a timed context.
command_times times_of(const event& command);

enum class progress : std::uint8_t { under_way, complete, failed };

/// Looks at a flushed command, without waiting.
progress progress_of(const event& command) noexcept;

} // namespace compute::driver
