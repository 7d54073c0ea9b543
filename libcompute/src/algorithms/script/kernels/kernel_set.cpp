#include "algorithms/script/kernels/kernel_set.hpp"

#include <bit>

namespace compute::detail::script {

kernel_set::kernel_set(program_builder& builder) : for_gpu{builder.kernels != strategy::cpu} {
  builder.add(
#include "algorithms/script/kernels/basics.cl.inc"
  );
}

void kernel_set::add(program_builder& builder, std::initializer_list<std::string> names,
                     const std::string& suffix, std::string_view text, bool has_atomics) {
  if (kernels_.contains(*names.begin() + suffix))
    return;
  for (const auto& name : names)
    kernels_.emplace(name + suffix, entry{has_atomics});
  builder.define("GROUP", group_size_for(builder));
  builder.define("NAMED(name)", "name##" + suffix);
  builder.add(text);
}

void kernel_set::load(const std::shared_ptr<const built_program>& program) {
  for (auto& [name, own] : kernels_)
    own.kernel = {program, name, own.has_atomics};
}

void kernel_set::launch(job_plan& plan, const std::string& name, std::size_t items, std::size_t run,
                        std::vector<argument> arguments) const {
  const auto& kernel = (*this)[name];
  kernel.launch(plan, divide_up(items, for_gpu ? kernel.group_size() : run), std::move(arguments));
}

std::size_t group_size_for(const program_builder& builder) {
  return builder.kernels == strategy::cpu ? 1
                                          : std::bit_floor(std::clamp<std::size_t>(
                                                builder.owner->info().max_group_size, 1, 256));
}

} // namespace compute::detail::script
