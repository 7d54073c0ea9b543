#pragma once

#include "compute/values/access.hpp"
#include "compute/values/device.hpp"
#include "compute/values/kernel_info.hpp"

#include <memory>
#include <string>
#include <vector>

namespace compute {

namespace detail {
struct built_program;
} // namespace detail

/// A program built for one device. Copies share it. A default-constructed one has no kernels.
class program {
public:
  /// Returns the kernels, sorted by name.
  const std::vector<kernel_info>& kernels() const noexcept;

  /// Returns what the compiler said, also if the program came from a cache.
  const std::string& log() const noexcept;

  /// Returns the device that it was built for.
  const compute::device& device() const noexcept;

private:
  friend detail::access;

  std::shared_ptr<const detail::built_program> state_;
};

/// What a kernel is made from: OpenCL C text, files, or a program that is already built.
class source {
public:
  /// Takes OpenCL C text.
  source(std::string text) { state_.parts.push_back({std::move(text), false}); }

  source(const char* text) : source{std::string{text}} {}

  /// Takes a program, which is not built again.
  source(program built) {
    state_.built = std::move(built);
    state_.is_built = true;
  }

  /// Names a file, which is read at each build. A relative path starts at the working directory.
  static source file(std::string path);

  /// Stands for the kernels that the operator of another node has registered there.
  static source registered() { return {}; }

  /// Joins texts and files, in order, into one program.
  static source join(const std::vector<source>& parts);

private:
  friend detail::access;

  source() = default;

  struct part {
    std::string text_or_path;
    bool is_file;
  };

  struct {
    std::vector<part> parts;
    program built;
    bool is_built = false;
  } state_;
};

} // namespace compute
