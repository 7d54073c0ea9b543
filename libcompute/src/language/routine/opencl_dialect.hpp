#pragma once

#include "language/routine/routine.hpp"

namespace compute::detail::lang {

/// An expression in OpenCL C.
struct phrase {
  std::string text;
  /// Its outermost operator, or `call` if it never needs parentheses.
  op outer = op::call;
};

/// Spells operations in OpenCL C with the meaning that arithmetic.hpp gives them.
///
/// With several lanes every value is a vector, and a bool is an `int` of 0 or -1 in each lane.
class opencl_dialect {
public:
  explicit opencl_dialect(std::size_t lanes) : lanes_{lanes} {}

  std::size_t lanes() const noexcept { return lanes_; }

  /// Changes the lanes of the phrases that follow. The helpers stay.
  void use_lanes(std::size_t lanes) noexcept { lanes_ = lanes; }

  std::string type_name(type of) const;

  /// Returns the type of inputs and results.
  std::string stored_name(type of) const { return to_string(storage_of(of).vector(lanes_)); }

  phrase constant(type of, cell value) const;

  /// Turns a value as it is stored into one to compute with.
  phrase from_stored(type of, std::string stored) const;

  std::string to_stored(type of, const phrase& value) const;

  /// Reads from the array `name`, whose length is in `length`.
  phrase element(type stored, const std::string& name, const std::string& length,
                 const phrase& index);

  /// Spells an instruction that has operands and is no `element`.
  phrase apply(const instruction& step, std::span<const phrase> operands);

  /// Returns the functions that the phrases so far call.
  const std::string& helpers() const noexcept { return helpers_; }

private:
  phrase convert(type from, type to, const phrase& value);
  phrase as_bool(type compared, phrase comparison) const;
  phrase wrapping(const instruction& step, std::span<const phrase> operands);
  phrase call_builtin(std::string_view name, type of, std::span<const phrase> operands);
  void define(const std::string& result, const std::string& name, const std::string& parameters,
              const std::string& body);

  std::size_t lanes_;
  std::vector<std::string> defined_;
  std::string helpers_;
};

} // namespace compute::detail::lang
