#pragma once

#include "compute/values/kernel_info.hpp"
#include "driver/context.hpp"
#include "driver/kernel_stock.hpp"
#include "driver/launch_turns.hpp"

#include <span>
#include <string>

namespace compute::driver {

/// A kernel object. Its arguments are state, so one thread at a time may use it.
class kernel {
public:
  kernel(std::shared_ptr<_cl_kernel> object, std::shared_ptr<launch_turns> turns)
      : object_{std::move(object)}, turns_{std::move(turns)} {}

  kernel(kernel&&) = default;
  kernel& operator=(kernel&&) = default;

  _cl_kernel* native() const noexcept { return object_.get(); }

  /// Returns null if its launches may overlap freely.
  launch_turns* turns() const noexcept { return turns_.get(); }

  /// Sets a value, or reserves local memory if `value` is null. Both forms leave an argument alone
  /// that already has that value, as a change slows the next launch on NVIDIA.
  void set(std::size_t index, const void* value, std::size_t bytes);

  void set(std::size_t index, memory_ref object);

private:
  struct known_argument {
    /// Zero if the value is not known.
    std::size_t bytes = 0;
    std::uint64_t value = 0;
    std::uint64_t generation = 0;

    bool operator==(const known_argument&) const = default;
  };

  void set(std::size_t index, const void* value, std::size_t bytes, std::uint64_t generation);

  std::shared_ptr<_cl_kernel> object_;
  std::shared_ptr<launch_turns> turns_;
  std::vector<known_argument> known_;
};

/// A program built for one device.
class program {
public:
  /// Stands in where the code is on another device.
  program() = default;

  /// Compiles `source`. A failure carries the log.
  static program from_source(const context& where, const std::string& source,
                             const std::string& options);

  /// Loads the result of `binary`. Damaged input can crash the driver.
  static program from_binary(const context& where, std::span<const unsigned char> binary);

  std::vector<unsigned char> binary() const;

  std::string log() const;

  /// Describes the kernels of a program from source that was built with `-cl-kernel-arg-info`. Only
  /// built-in type names are resolved.
  std::vector<kernel_info> kernels() const;

  /// Has the kernels that are made from now on take turns with those of the programs of this name.
  void take_turns_as(std::string name) { turns_name_ = std::move(name); }

  kernel make_kernel(const std::string& name) const;

private:
  program(_cl_program* object, _cl_device_id* device)
      : object_{object}, device_{device}, stock_{std::make_shared<kernel_stock>()} {}

  void build(const char* options);

  handle<_cl_program> object_;
  _cl_device_id* device_ = nullptr;
  std::shared_ptr<kernel_stock> stock_;
  std::string turns_name_;
};

} // namespace compute::driver
