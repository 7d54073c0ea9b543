// Any body of a message is refused with an error, or can be described and written again.
//
// The first byte of an input chooses the type, and the rest is the body. Unlike wire.cpp, this
// needs no device, and its lists and texts can grow.

#include "support/fuzz_input.hpp"
#include "support/sample_kernels.hpp"

#include "actors/kernel/role_checks.hpp"
#include "algorithms/descriptor.hpp"
#include "cluster/wire/version_1.hpp"
#include "compute/algorithms/transform.hpp"
#include "language/parser.hpp"
#include "programs/compiler_input.hpp"

namespace {

using namespace compute;
using namespace compute::detail;

using any_body = std::variant<wire::spawn_order, wire::built, wire::spawned, wire::welcome,
                              wire::call_order, wire::create_order, wire::memory_order, wire::news,
                              wire::v1::algorithm_order, wire::amendment, wire::supply_order>;

// Each of these does what the receiver does first.

void use(const auto&) {}

void use(const wire::kernel_order& order) {
  static const auto kernels = sample_kernels();
  translate(order.code.options, {});
  check_roles(order.roles, kernels[order.code.device % kernels.size()]);
  forms_of(order.roles);
}

void use(const wire::algorithm_order& order) {
  const auto& what = order.what;
  for (const auto& array : what.types)
    wire::check_type(array.type);
  const auto& algorithm = descriptor_of(what);
  algorithm.signature(what);
  if (algorithm.changed_input != nullptr)
    algorithm.changed_input(what);
  require_no_source(what);
}

void use(const wire::v1::algorithm_order& order) {
  use(wire::v1::upgrade(order));
}

void use(const wire::spawn_order& order) {
  std::visit([](const auto& chosen) { use(chosen); }, order);
}

void use(const wire::built& program) {
  for (const auto& kernel : program.kernels)
    for (const auto& parameter : kernel.parameters)
      to_string(parameter.type);
}

bool survives_writing(const any_body& body) noexcept {
  try {
    const auto written = wire::encode(body);
    return wire::encode(wire::decode<any_body>(written)) == written;
  } catch (const std::exception&) {
    return false;
  }
}

} // namespace

std::vector<std::string> seeds() {
  const wire::kernel_order scale{{0, {"text"}, {.macros = {{"A", "1"}}, .raw = "-DB"}},
                                 "scale",
                                 {in<std::int32_t>{4}.description,
                                  out<std::int32_t>{}.trimmed_by(0).description,
                                  scalar<std::int64_t>{}.description,
                                  fixed{std::uint8_t{1}}.description, local<float3>{8}.description},
                                 {nd_range{{8}, {8}}}};
  const wire::kernel_order blur{{1},
                                "blur",
                                {in<image>{}.description, out<image>{}.description,
                                 fixed{sampler{}}.description, scratch<float>{3}.description,
                                 scalar<float>{}.description},
                                computed_rule()};
  const auto transform = spec_of({lang::parse("_1 * k"),
                                  {{in<float>{}.description},
                                   {scalar<float>{}.description, "k"},
                                   {out<float>{}.description}}});
  std::vector<any_body> bodies{
      wire::spawn_order{scale},
      wire::spawn_order{blur},
      wire::spawn_order{wire::algorithm_order{0, transform}},
      wire::spawn_order{wire::published_order{"name", forms_of(scale.roles)}},
      wire::built{sample_kernels(), "log"},
      wire::spawned{0, {usage::read}},
      wire::welcome{{device{}}},
      wire::call_order{{std::size_t{1}, nd_range{{4}}, image_shape{{2, 2}}}, true, true, 5},
      wire::create_order{},
      wire::amendment{true, 1, 2},
      wire::supply_order{wire::problem{}},
      wire::memory_order{{4, 0, 0, array_block{{4, 4}, {1, 1}, {2, 2}}}},
      wire::news{true, true, false, wire::problem{}}};
  bodies.emplace_back(wire::v1::downgrade({0, transform}));
  const array_type type{element_type_of<float>};
  for (const auto* name : {"gemm", "reduce", "dot", "scan", "transpose", "filter", "sort"}) {
    const wire::algorithm_order order{0, {name, {type, type}}};
    bodies.emplace_back(wire::spawn_order{order});
    bodies.emplace_back(wire::v1::downgrade(order));
  }
  std::vector<std::string> texts;
  for (const auto& body : bodies) {
    require(survives_writing(body));
    const auto raw = wire::encode(body);
    texts.emplace_back(reinterpret_cast<const char*>(raw.data()), raw.size());
  }
  return texts;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const auto body = wire::decode<any_body>(std::as_bytes(std::span{data, size}));
    require(survives_writing(body));
    std::visit([](const auto& chosen) { use(chosen); }, body);
  } catch (const failure&) {
    return 0;
  }
  return 0;
}
