#pragma once

#include "actors/manager/manager_core.hpp"
#include "algorithms/descriptor.hpp"
#include "algorithms/tuning.hpp"

namespace compute::detail {

/// Returns `x / y`, rounded up.
constexpr std::size_t divide_up(std::size_t x, std::size_t y) noexcept {
  return x / y + (x % y == 0 ? 0 : 1);
}

/// Returns the unsigned integer type of `size` bytes.
constexpr element_type unsigned_type(std::size_t size) noexcept {
  return {element_kind::unsigned_integer, size};
}

/// Returns the OpenCL C type that holds such an element in memory.
inline std::string stored_name(const element_type& type) {
  return is_narrow(type) ? "ushort" : to_string(type);
}

/// One of the library's own kernels. Each has one dimension and a fixed local size, and assumes no
/// more than 16 bytes of alignment.
class own_kernel {
public:
  own_kernel() = default;

  /// `has_atomics` is only needed if it calls them on other memory than scratch.
  own_kernel(const std::shared_ptr<const built_program>& program, const std::string& name,
             bool has_atomics = false);

  std::size_t group_size() const { return object_->info.required_local_size[0]; }

  const kernel_info& info() const { return object_->info; }

  /// Adds a launch of `groups` work groups. For a kernel that is SLICED, it adds that argument, and
  /// `wave` is as in `cutting`.
  void launch(job_plan& plan, std::size_t groups, std::vector<argument> arguments,
              std::size_t wave = 0) const;

private:
  std::shared_ptr<kernel_object> object_;
};

/// Collects the source of a built-in actor for one device, and builds it.
class program_builder {
public:
  /// Returns what `make` gives with a builder. If a built kernel turns out not to fit the device,
  /// it tries again with less local memory, and at last with work groups of one item. `forced`
  /// replaces tuned values.
  static std::shared_ptr<planner>
  fitting(manager_core& core, target where, const tuning& forced,
          const std::function<std::shared_ptr<planner>(program_builder&)>& make);

  family_key key(std::size_t element_size) const {
    return {owner->info(), kernels, element_size, spared_bytes_, uses_hopper(core_, owner->info())};
  }

  /// Returns the tuning values that the actor was spawned with.
  const tuning& forced() const noexcept { return forced_; }

  /// Turns the kernels for Hopper off for this manager. The first call prints a notice.
  void give_up_hopper(std::string_view reason) const;

  /// Throws if the device lacks the type.
  void require(const element_type& type) const;

  /// Adds code of the application's or generated code. It comes before all that the other members
  /// add, and so sees none of it.
  void add_foreign(const std::string& code);

  void add(std::string_view code);

  /// Defines or redefines a macro for the code that is added after it.
  void define(std::string_view name, std::string_view value);
  void define(std::string_view name, std::size_t value);

  /// Defines the macros of a family's knobs, and returns their values.
  tuning tune(const kernel_family& family);

  /// Builds the program or takes it from a cache. It blocks.
  std::shared_ptr<const built_program> build() const;

  const std::shared_ptr<engine> owner;
  const strategy kernels;
  build_options options{};

private:
  program_builder(manager_core& core, target where, tuning forced, strategy chosen,
                  std::size_t spared_bytes);

  manager_core& core_;
  std::size_t spared_bytes_;
  tuning forced_;
  std::vector<source> foreign_;
  std::string own_;
};

/// A planner that has one kind of input and one kind of result.
class algorithm_planner : public planner {
protected:
  algorithm_planner(const program_builder& builder, const algorithm_spec& what)
      : planner{builder.owner, what.name}, input_{what.types[0]}, result_{what.types[1]} {}

  /// Returns the number of elements in an input. Throws for a null handle.
  std::size_t length_of(const operand& array) const;

  region place(job_plan& plan, operand input, usage how = usage::read) const {
    return place_input(plan, std::move(input), input_.where, how);
  }

  /// Tells whether requests may merge, as their arrays come from the host and go there.
  bool may_merge(const job_plan& plan) const noexcept {
    return plan.may_merge && !input_.where.resident && !result_.where.resident;
  }

  const array_type input_;
  const array_type result_;
};

/// Returns new memory for `count` elements of an output in the form `where`.
region place_array(job_plan& plan, form where, std::size_t count, std::size_t element_size,
                   output& result);

/// Completes an output whose memory the steps so far have written.
output deliver(job_plan& plan, form where, region memory, output result);

} // namespace compute::detail
