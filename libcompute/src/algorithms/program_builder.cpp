#include "algorithms/program_builder.hpp"

#include "algorithms/tuning_file.hpp"
#include "programs/snapshot.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

/// A built kernel needs more than the device gives it. Only `fitting` catches this.
struct misfit : std::exception {
  misfit(bool local_memory, std::string text)
      : lacks_local_memory{local_memory}, reason{std::move(text)} {}

  bool lacks_local_memory;
  std::string reason;
};

void check_fit(const kernel_info& kernel, const engine& device) {
  const auto& info = device.info();
  if (kernel.local_memory > info.local_memory)
    throw misfit{true, fmt::format("its kernel '{}' needs {} bytes of local memory, and the device "
                                   "has {}",
                                   kernel.name, kernel.local_memory, info.local_memory)};
  const auto items = kernel.required_local_size.value_or(0, 1);
  if (items > kernel.max_group_size && !device.quirks().understates_group_size)
    throw misfit{false, fmt::format("its kernel '{}' needs work groups of {} items, and the device "
                                    "runs it with {}",
                                    kernel.name, items, kernel.max_group_size)};
}

} // namespace

own_kernel::own_kernel(const std::shared_ptr<const built_program>& program, const std::string& name,
                       bool has_atomics)
    : object_{std::make_shared<kernel_object>(program, name)} {
  object_->may_use_atomics = has_atomics;
}

void own_kernel::launch(job_plan& plan, std::size_t groups, std::vector<argument> arguments,
                        std::size_t wave) const {
  std::optional<cutting> cut;
  if (object_->info.parameters.back().name == "first_group") {
    if (groups > UINT32_MAX)
      throw failure{errc::unsupported, "the work needs over 2^32 work groups"};
    arguments.push_back(plan.value(std::uint32_t{0}));
    cut = {group_size(), wave, true};
  }
  // The runtime guesses a kernel's need for alignment from its source, and would copy host arrays.
  std::vector<std::size_t> alignments;
  alignments.reserve(plan.slots.size());
  for (const auto& memory : plan.slots)
    alignments.push_back(memory.host_alignment);
  plan.launch(object_, {.global = {checked_multiply(groups, group_size())}}, std::move(arguments),
              cut);
  for (std::size_t i = 0; i < alignments.size(); ++i)
    plan.slots[i].host_alignment = alignments[i];
}

std::shared_ptr<planner>
program_builder::fitting(manager_core& core, target where, const tuning& forced,
                         const std::function<std::shared_ptr<planner>(program_builder&)>& make) {
  const auto room = core.engine_for(where)->info().local_memory;
  const bool is_free = core.options().strategy == "auto";
  auto chosen = choose_strategy(core, where);
  for (std::size_t eighths = 0;;) {
    try {
      program_builder builder{core, where, forced, chosen, room / 8 * eighths};
      return make(builder);
    } catch (const misfit& error) {
      const bool can_spare = error.lacks_local_memory && eighths < 4;
      if (!forced.empty() || (!can_spare && (!is_free || chosen == strategy::cpu)))
        throw failure{errc::unsupported, error.reason};
      eighths = can_spare ? eighths + 1 : 0;
      chosen = can_spare ? chosen : strategy::cpu;
    }
  }
}

program_builder::program_builder(manager_core& core, target where, tuning forced, strategy chosen,
                                 std::size_t spared_bytes)
    : owner{core.engine_for(where)}, kernels{chosen}, core_{core},
      spared_bytes_{spared_bytes}, forced_{std::move(forced)} {
  define("FOR_GPU", kernels == strategy::cpu ? 0U : 1U);
  define("USE_PTX", kernels == strategy::ptx ? 1U : 0U);
  define("CAPABILITY", kernels == strategy::ptx ? capability_of(*owner) : 0U);
  add(
#include "algorithms/common.cl.inc"
  );
}

void program_builder::require(const element_type& type) const {
  if (type.scalar() == element_type_of<double> && !owner->info().fp64)
    throw failure{errc::unsupported,
                  fmt::format("the device '{}' has no fp64 (double)", owner->info().name)};
}

void program_builder::give_up_hopper(std::string_view reason) const {
  if (!core_.hopper_has_failed.exchange(true))
    fmt::print(stderr,
               "libcompute: large products on '{}' take slower kernels, as those for Hopper "
               "have failed: {}\n",
               owner->info().name, reason.substr(0, reason.find('\n', reason.find('\n') + 1)));
}

void program_builder::add_foreign(const std::string& code) {
  foreign_.emplace_back(code);
}

void program_builder::add(std::string_view code) {
  own_ += code;
}

void program_builder::define(std::string_view name, std::string_view value) {
  own_ += fmt::format("#undef {}\n#define {} {}\n", name.substr(0, name.find('(')), name, value);
}

void program_builder::define(std::string_view name, std::size_t value) {
  define(name, std::to_string(value));
}

tuning program_builder::tune(const kernel_family& family) {
  auto values = tuning_file{core_.options(), owner->info()}.values_for(family);
  for (const auto& [name, value] : forced_)
    values[name] = value;
  if (!forced_.empty() && !family.allows(values))
    throw failure{errc::invalid_argument,
                  fmt::format("{} does not allow the tuning {}", family.name, to_text(values))};
  for (const auto& [name, value] : values) {
    auto macro = name;
    for (auto& letter : macro)
      letter = static_cast<char>(letter - 'a' + 'A');
    define(macro, value);
  }
  return values;
}

std::shared_ptr<const built_program> program_builder::build() const {
  auto parts = foreign_;
  if (owner->info().fp64)
    parts.insert(parts.begin(), "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
  if (owner->quirks().widens_wrongly)
    parts.insert(parts.begin(),
#include "algorithms/widening.cl.inc"
    );
  parts.emplace_back(own_);
  // PoCL counts warnings aloud on standard error.
  auto quiet = options;
  quiet.warnings = build_options::warning_mode::none;
  auto program = core_.build(owner, source::join(parts), quiet, true);
  if (owner->quirks().wrong_gamma &&
      (program->text->mentions("tgamma(") || program->text->mentions("lgamma(")))
    throw failure{errc::unsupported, "this driver's tgamma and lgamma give wrong results"};
  for (const auto& kernel : program->kernels)
    check_fit(kernel, *owner);
  return program;
}

std::size_t algorithm_planner::length_of(const operand& array) const {
  if (input_.where.resident)
    owner_of(array.resident);
  return array.bytes() / input_.type.size;
}

region place_array(job_plan& plan, form where, std::size_t count, std::size_t element_size,
                   output& result) {
  const auto bytes = checked_multiply(count, element_size);
  result.element_size = element_size;
  return place_output(plan, where, {bytes}, bytes, result);
}

output deliver(job_plan& plan, form where, region memory, output result) {
  if (!where.resident)
    result.slot = fetch(plan, memory, where);
  return result;
}

} // namespace compute::detail
