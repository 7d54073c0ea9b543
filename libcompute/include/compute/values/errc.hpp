#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace compute {

/// The category of every error that libcompute reports. The numbers are stable.
enum class errc : std::uint8_t {
  no_device = 1,      ///< No OpenCL device exists, or none matches the selector.
  not_set_up,         ///< `setup` was not called, or a message type is not registered.
  invalid_source,     ///< A source file cannot be read, or a build option is malformed.
  build_failed,       ///< The compiler refused the program. The text holds its log.
  unknown_kernel,     ///< The program has no kernel of that name, or a node no such actor.
  signature_mismatch, ///< The roles or types do not fit the kernel, algorithm or remote actor.
  unexpected_message, ///< The actor does not take a message of this type.
  invalid_argument,   ///< An argument is too short, out of range or of another device.
  invalid_range,      ///< The device or the kernel cannot run this range.
  out_of_memory,      ///< The work needs more global, constant, local or host memory than exists.
  unsupported,        ///< The device lacks a feature, such as fp64 or a pixel format.
  overloaded,         ///< Too many requests or bytes wait at the actor.
  function_failed,    ///< A mapping or another function of the application threw.
  cancelled,          ///< The request's ticket or gate was cancelled.
  deadline_exceeded,  ///< The request had not started, or not finished, by its deadline.
  shut_down,          ///< The actor or its manager has ended.
  driver_error,       ///< An OpenCL call failed. The text names the call and its status.
  invalid_expression, ///< An expression has a syntax error, fails a check or is too large.
  too_many_steps,     ///< The loops of an expression went past their step limit.
  unreachable,        ///< Another node cannot be reached or was lost, or a port cannot be opened.
  not_permitted,      ///< Another node does not allow this.
  out_of_bounds,      ///< In the checking mode, a kernel wrote outside a buffer.
  device_lost,        ///< The device's context has failed for good, with all its memory.
};

/// Returns the enumerator's name.
std::string to_string(errc code);

} // namespace compute

namespace compute::detail {

/// An error on its way out of the library. Every public entry turns it into a `caf::error`.
class failure : public std::runtime_error {
public:
  failure(errc code, const std::string& text) : std::runtime_error{text}, code_{code} {}

  errc code() const noexcept { return code_; }

  /// Returns the same error with `context` in front of its text.
  failure within(const std::string& context) const { return {code_, context + ": " + what()}; }

private:
  errc code_;
};

/// Returns the exception being handled as a failure. Foreign exceptions get the code `fallback`.
failure current_failure(errc fallback = errc::driver_error);

} // namespace compute::detail
