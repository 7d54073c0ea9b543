#pragma once

#include "cluster/group/actor_spec.hpp"
#include "cluster/wire/protocol.hpp"

/// How programs and actors are described to another node.
namespace compute::detail::wire {

/// The body of `build`.
struct source_order {
  std::size_t device = 0;
  /// As from `snapshot::portable_texts`. None stands for the registered kernels.
  std::vector<std::string> texts{};
  build_options options{};
};

struct built {
  std::vector<kernel_info> kernels{};
  std::string log{};
};

struct kernel_order {
  source_order code{};
  std::string name{};
  std::vector<role> roles{};
  rule range{};
};

struct algorithm_order {
  std::size_t device = 0;
  algorithm_spec what{};
};

struct published_order {
  std::string name{};
  actor_forms forms{};
};

/// What `spawn` asks for. versions.hpp makes its body.
using spawn_order = std::variant<kernel_order, algorithm_order, published_order>;

/// How the actor's requests are to be scheduled. These travel as named options.
struct spawn_hints {
  priority_level priority = priority_level::normal;
  std::optional<batch_rule> batching{};
  bool independent = false;
};

struct spawned {
  std::size_t device = any_device;
  /// What a call does to each of its values. A kernel's fixed buffers follow its inputs.
  std::vector<usage> uses{};
};

/// Reads the files of `code`. Throws a `failure`.
source_order describe_source(const source& code, build_options options, std::size_t device);

/// Throws unless `type` is one that C++ can have described.
void check_type(const element_type& type);

/// Tells whether `type` can hold an `element_count`.
bool is_integer(const element_type& type);

// clang-format off

constexpr auto last_of(reader&, usage) { return usage::write; }
constexpr auto last_of(reader&, value_layout) { return value_layout::sparse; }
constexpr auto last_of(reader&, element_kind) { return element_kind::brain_float; }
constexpr auto last_of(reader&, parameter_kind) { return parameter_kind::other; }
constexpr auto last_of(reader&, role_kind) { return role_kind::count; }
constexpr auto last_of(reader&, filter_mode) { return filter_mode::linear; }
constexpr auto last_of(reader&, address_mode) { return address_mode::mirrored_repeat; }
constexpr auto last_of(reader&, build_options::warning_mode) { return build_options::warning_mode::as_errors; }

void fields(auto& f, transform_role& x) { f(x.description, x.name); }
void fields(auto& f, element_type& x) { f(x.kind, x.size, x.lanes); }
void fields(auto& f, form& x) { f(x.resident, x.image); }
void fields(auto& f, value_form& x) { f(x.layout, x.type, x.where); }
void fields(auto& f, actor_forms& x) { f(x.inputs, x.results); }
void fields(auto& f, sampler& x) { auto& [filter, address, unit] = x; f(filter, address, unit); }
void fields(auto& f, source_order& x) { f(x.device, x.texts, x.options); }
void fields(auto& f, built& x) { f(x.kernels, x.log); }
void fields(auto& f, kernel_order& x) { f(x.code, x.name, x.roles, x.range); }
void fields(auto& f, array_type& x) { f(x.type, x.where); }
void fields(auto& f, algorithm_order& x) { f(x.device, x.what.name, x.what.types, x.what.options); }
void fields(auto& f, published_order& x) { f(x.name, x.forms); }
void fields(auto& f, spawned& x) { f(x.device, x.uses); }

// clang-format on

void fields(writer& f, const parameter_info& x);
void fields(reader& f, parameter_info& x);

void fields(auto& f, kernel_info& x) {
  f(x.name, x.parameters, x.max_group_size, x.preferred_group_size, x.required_local_size,
    x.local_memory);
}

void fields(auto& f, build_options& x) {
  f(x.macros, x.language_version, x.warnings, x.single_precision_constant, x.denorms_are_zero,
    x.fp32_correctly_rounded_divide_sqrt, x.opt_disable, x.mad_enable, x.no_signed_zeros,
    x.unsafe_math_optimizations, x.finite_math_only, x.fast_relaxed_math, x.nv_verbose, x.raw);
}

template <>
inline expr::script blank() {
  return expr::statement{};
}

/// A script travels as the text that it prints, which has all digits of its constants.
void fields(writer& f, const expr::script& x);
void fields(reader& f, expr::script& x);

void fields(writer& f, const rule& x);
void fields(reader& f, rule& x);

void fields(writer& f, const role& x);
void fields(reader& f, role& x);

/// Of a fixed value, only a number travels. A resident one follows the inputs of each call.
void fields(writer& f, const script_role& x);
void fields(reader& f, script_role& x);

} // namespace compute::detail::wire
