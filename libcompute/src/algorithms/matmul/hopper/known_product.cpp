#include "algorithms/matmul/hopper/known_product.hpp"

#include "actors/manager/direct_request.hpp"
#include "values/narrow.hpp"

namespace compute::detail {

namespace {

/// It has several tiles with edges, and goes around the ring of stages.
constexpr product_sizes known_sizes{.m = 264,
                                    .n = 136,
                                    .k = 456,
                                    .a = {456, 1},
                                    .b = {1, 136},
                                    .c_row_step = 136,
                                    .c_batch_step = std::uint64_t{264} * 136,
                                    .split_depth = 456};

/// A's rows repeat after 7 and B's columns after 5, so the host needs only 35 sums.
int known_a(std::size_t row, std::size_t k) {
  return static_cast<int>((row % 7 + 1) * (k * k + k + 3) % 11 % 3) - 1;
}

int known_b(std::size_t k, std::size_t column) {
  return static_cast<int>((column % 5 + 2) * (k * k + 1) % 13 % 3) - 1;
}

template <class Element>
std::vector<std::byte> known_matrix(const element_type& type, std::size_t rows, std::size_t columns,
                                    Element element) {
  std::vector<std::byte> bytes(rows * columns * type.size);
  for (std::size_t i = 0; i < rows * columns; ++i) {
    const auto put = [&](auto value) { std::memcpy(&bytes[i * type.size], &value, sizeof value); };
    const double value = element(i / columns, i % columns);
    if (is_narrow(type))
      put(narrow_bits(type, value));
    else if (type == element_type_of<float>)
      put(static_cast<float>(value));
    else
      put(value);
  }
  return bytes;
}

} // namespace

void check_known_product(const std::shared_ptr<engine>& device, const multiplier& kernels,
                         const std::function<void(job_plan&, product)>& add_steps) {
  const auto m = known_sizes.m;
  const auto n = known_sizes.n;
  const auto k = known_sizes.k;
  std::array<std::array<int, 5>, 7> sums{};
  for (std::size_t i = 0; i < 35 * k; ++i)
    sums.at(i % 7).at(i / 7 % 5) += known_a(i % 7, i / 35) * known_b(i / 35, i / 7 % 5);
  const auto& types = kernels.types;
  const auto wanted = known_matrix(types.result, m, n, [&](std::size_t row, std::size_t column) {
    return sums.at(row % 7).at(column % 5);
  });
  const auto done = std::make_shared<completion>();
  submit_direct(
      device, "the known product",
      [&](job_plan& plan, output& result) {
        const auto a = plan.upload(to_operand(known_matrix(types.a, m, k, known_a)).host);
        const auto b = plan.upload(to_operand(known_matrix(types.b, k, n, known_b)).host);
        // Memory from the pool may hold the right result of an earlier trial.
        const auto c = plan.scratch({wanted.size()});
        plan.zero(c);
        add_steps(plan, {known_sizes, a, b, c, kernels.constant(plan, true),
                         kernels.constant(plan, false)});
        result.slot = fetch(plan, c, {});
      },
      done);
  const auto outcome = done->take();
  if (!outcome)
    throw failure_of(outcome.error());
  const auto& given = std::any_cast<const operand&>(*outcome).host;
  if (!std::ranges::equal(std::span{given.data, given.bytes}, wanted))
    throw failure{errc::build_failed, "they gave a wrong result for a known product"};
}

} // namespace compute::detail
