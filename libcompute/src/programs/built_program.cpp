#include "programs/built_program.hpp"

#include "compute/values/errc.hpp"
#include "driver/loop_watch.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

const kernel_info& find_kernel(const built_program& program, const std::string& name) {
  std::string names;
  for (const auto& kernel : program.kernels) {
    if (kernel.name == name)
      return kernel;
    names += (names.empty() ? "" : ", ") + kernel.name;
  }
  throw failure{errc::unknown_kernel, fmt::format("the program has no kernel '{}'; it has: {}",
                                                  name, names.empty() ? "none" : names)};
}

} // namespace

kernel_object::kernel_object(std::shared_ptr<const built_program> from, const std::string& name)
    : program{std::move(from)}, info{find_kernel(*program, name)},
      object{
          program->object.make_kernel(program->is_watched ? driver::watching_name(name) : name)} {}

} // namespace compute::detail
