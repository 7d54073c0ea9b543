#include "programs/type_probe.hpp"

#include "compute/values/errc.hpp"
#include "driver/queue.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace compute::detail {

namespace {

std::vector<std::string> built_in_names(const device& info) {
  std::vector<std::string> names{"signed char", "half"};
  for (const std::string scalar :
       {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"})
    for (const auto* lanes : {"", "2", "3", "4", "8", "16"})
      if (scalar != "double" || info.fp64)
        names.push_back(scalar + lanes);
  return names;
}

/// What the kernel writes for one type. A place is 1 plus that in the built-in names, or 0.
struct probe_answer {
  /// Zero for a pointer.
  std::uint64_t size;
  std::uint64_t place;
  /// That of its elements if it is an array or an atomic of 32 bits, however its name spells that.
  std::uint64_t element_place;
  /// As `__builtin_classify_type` has it.
  std::uint64_t category;
};

std::string probe_kernel(std::span<const std::string> types,
                         const std::vector<std::string>& names) {
  const auto place_of = [&](std::string_view type, std::string_view suffix) {
    std::string choices;
    for (std::size_t i = 0; i < names.size(); ++i)
      if (suffix.empty() || names[i] != "half")
        choices += fmt::format("COMPUTE_PROBE_IS({}, {}{}) ? {} : ", type, names[i], suffix, i + 1);
    return choices + '0';
  };
  std::string atomics;
  for (const auto* const name : {"int", "uint", "float"})
    atomics += fmt::format("COMPUTE_PROBE_IS(T, atomic_{}) ? {} : ", name,
                           std::ranges::find(names, name) - names.begin() + 1);
  auto text = fmt::format("enum compute_probe_enum {{ compute_probe_enumerator }};\n"
                          "#define COMPUTE_PROBE_IS __builtin_types_compatible_p\n"
                          "#if __OPENCL_C_VERSION__ >= 200\n"
                          "#define COMPUTE_PROBE_ATOMIC(T) {}\n"
                          "#else\n"
                          "#define COMPUTE_PROBE_ATOMIC(T)\n"
                          "#endif\n"
                          "__kernel void compute_probe(__global ulong* compute_probe_out) {{\n",
                          atomics);
  for (const auto& type : types) {
    const auto own = fmt::format("__typeof__({})", type);
    const auto value = fmt::format("*({}*)0", own);
    const auto base = type.substr(0, type.find('['));
    // An array has the category of a pointer, and becomes one after a comma, where an atomic may
    // not stand. An enum passes for `uint` but not for another enum. Like a struct, it has only a
    // size.
    text += fmt::format(
        "*compute_probe_out++ = COMPUTE_PROBE_IS({0}, __typeof__((0, __builtin_choose_expr("
        "__builtin_classify_type({1}) == 5, {1}, (void)0)))) ? 0 : sizeof({0});\n"
        "*compute_probe_out++ = COMPUTE_PROBE_IS({0}, uint) && "
        "!COMPUTE_PROBE_IS({0}, enum compute_probe_enum) ? 0 : {2};\n"
        "*compute_probe_out++ = COMPUTE_PROBE_ATOMIC({0}) {3};\n"
        "*compute_probe_out++ = __builtin_classify_type({1});\n",
        own, value, place_of(own, ""), base != type ? place_of(base, "") : place_of(own, "[]"));
  }
  return text + "}\n";
}

probed_type interpret_answer(const std::string& name, const probe_answer& answer,
                             const std::vector<std::string>& names) {
  const auto named = [&](std::uint64_t place) {
    return place > 0 && place <= names.size()
               ? parse_element_type(names[place - 1]).value_or(element_type{})
               : element_type{};
  };
  if (answer.place > 0 || answer.size == 0)
    return {named(answer.place)};
  probed_type result{{element_kind::structure, answer.size}, named(answer.element_place)};
  if (answer.element_place > 0)
    return result;
  constexpr std::uint64_t integer = 1;
  constexpr std::uint64_t boolean = 4;
  constexpr std::uint64_t real = 8;
  // The atomics of 64 bits may be undeclared, so no code compares with them. NVIDIA's are structs.
  if (constexpr std::string_view prefix = "atomic_"; name.starts_with(prefix))
    if (const auto plain = parse_element_type(name.substr(prefix.size()));
        plain && plain->size == answer.size)
      return {result.type, *plain};
  const bool is_unsigned = answer.size == 1 || name.starts_with("atomic_u");
  if (answer.category == real)
    result.numbers = {element_kind::floating_point, answer.size};
  else if (answer.category >= integer && answer.category <= boolean)
    result.numbers = {is_unsigned ? element_kind::unsigned_integer : element_kind::signed_integer,
                      answer.size};
  return result;
}

std::vector<probe_answer> run_probe(const driver::context& context, const std::string& text,
                                    const std::string& flags, std::size_t count) {
  std::vector<probe_answer> answers(count);
  const auto bytes = count * sizeof(probe_answer);
  auto kernel =
      driver::program::from_source(context, text, flags + " -w").make_kernel("compute_probe");
  const auto buffer = context.make_buffer(bytes);
  driver::queue queue{context};
  driver::event done;
  kernel.set(0, buffer.get());
  queue.launch(kernel, {.global = {1}, .local = {1}});
  queue.read({buffer.get(), 0}, answers.data(), bytes, &done);
  queue.wait(done);
  return answers;
}

} // namespace

std::map<std::string, probed_type> probe_types(const std::set<std::string>& names,
                                               const driver::context& context,
                                               const std::string& text, const std::string& flags) {
  std::vector<std::string> types;
  // No code can name a struct or an enum that its driver describes in words.
  std::ranges::copy_if(names, std::back_inserter(types), [](const std::string& name) {
    return name.find("unnamed ") == std::string::npos &&
           name.find("anonymous ") == std::string::npos;
  });
  const auto known = built_in_names(context.info());
  std::map<std::string, probed_type> result;
  const auto probe = [&](std::span<const std::string> some) {
    try {
      const auto answers = run_probe(context, text + probe_kernel(some, known), flags, some.size());
      for (std::size_t i = 0; i < some.size(); ++i)
        result[some[i]] = interpret_answer(some[i], answers[i], known);
      return true;
    } catch (const failure& error) {
      return error.code() != errc::build_failed;
    }
  };
  // One type that is declared and never defined must not cost the others their checks.
  if (!types.empty() && !probe(types) && types.size() > 1)
    for (const auto& type : types)
      probe({&type, 1});
  return result;
}

void resolve_parameter_types(std::vector<kernel_info>& kernels, const driver::context& context,
                             const std::string& text, const std::string& flags) {
  std::set<std::string> names;
  std::vector<parameter_info*> unknown;
  for (auto& kernel : kernels) {
    for (auto& parameter : kernel.parameters) {
      if (parameter.type.kind == element_kind::unknown &&
          parameter.kind <= parameter_kind::local_pointer) {
        names.insert(parameter.type_name);
        unknown.push_back(&parameter);
      }
    }
  }
  auto types = probe_types(names, context, text, flags);
  for (auto* parameter : unknown)
    parameter->type = types[parameter->type_name].type;
}

} // namespace compute::detail
