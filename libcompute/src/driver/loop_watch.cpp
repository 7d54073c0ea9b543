#include "driver/loop_watch.hpp"

#include "compute/values/errc.hpp"
#include "driver/opencl.hpp"

#include <fmt/format.h>

namespace compute::driver {

namespace {

/// A flag, and the turns of the short loop, which the compiler must not know.
using witness_words = std::array<cl_uint, 2>;

std::string watched_parameter(parameter_info parameter, const std::string& name) {
  parameter.name = name;
  if (parameter.kind > parameter_kind::value && parameter.kind <= parameter_kind::local_pointer)
    parameter.type_name = "void";
  return to_string(parameter);
}

} // namespace

std::string watching_name(const std::string& name) {
  return "compute_watching_" + name;
}

std::string watching_kernels(std::span<const kernel_info> kernels) {
  std::string text = "\n";
  for (const auto& next : kernels) {
    std::string parameters;
    std::vector<std::string> names;
    for (const auto& parameter : next.parameters)
      parameters += watched_parameter(parameter,
                                      names.emplace_back(fmt::format("compute_{}", names.size()))) +
                    ", ";
    const auto& size = next.required_local_size;
    text += fmt::format(
        "#undef {0}\n__kernel {1} void {2}({3}volatile __global uint* compute_witness) {{\n"
        "{0}({4});\nuint compute_turns = 0;\n"
        "while (compute_turns < compute_witness[1]) ++compute_turns;\n"
        "if (compute_turns != compute_witness[1]) compute_witness[0] = 1;\n}}\n",
        next.name,
        size.empty() ? ""
                     : fmt::format("__attribute__((reqd_work_group_size({}, {}, {})))", size[0],
                                   size[1], size[2]),
        watching_name(next.name), parameters, fmt::join(names, ", "));
  }
  return text;
}

loop_witness::loop_witness(const context& where) {
  witness_words start{0, 3};
  object_.reset(create(COMPUTE_CL(clCreateBuffer), where.native(),
                       cl_mem_flags{CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR}, sizeof start,
                       static_cast<void*>(start.data())));
}

void loop_witness::check(queue& reader) const {
  witness_words found{};
  event done;
  reader.read({object(), 0}, found.data(), sizeof found, &done);
  reader.wait(done);
  if (found[0] != 0)
    throw detail::failure{
        errc::unsupported,
        fmt::format(
            "the driver ends a work item's loops after {} turns in all, and this work needs "
            "more; use smaller work items or another driver",
            most_loop_turns)};
}

} // namespace compute::driver
