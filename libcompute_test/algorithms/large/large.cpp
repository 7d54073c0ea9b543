// Arrays of more than 2^31 elements. They are made and checked on the device, which needs 40 GiB.

#include "support/fixture.hpp"

namespace test {

namespace {

using words = buffer<std::uint32_t>;

constexpr std::size_t wide = 46'349;
constexpr std::size_t huge = wide * wide;
static_assert(huge > std::size_t{1} << 31);

/// Returns a kernel that runs `statement` for each `i` below `n`, with a fixed number of items.
std::string each_element(const std::string& parameters, const std::string& statement) {
  return "#define WIDE " + std::to_string(wide) + "ul\nkernel void each(ulong n, " + parameters +
         ") { for (ulong i = get_global_id(0); i < n; i += get_global_size(0)) " + statement +
         "; }";
}

const nd_range some_items{.global = {1 << 20}};

/// Returns the values of an expression of `i`.
words generate(std::size_t count, const std::string& element) {
  const auto actor = must(mgr().spawn(each_element("global uint* x", "x[i] = " + element), "each",
                                      some_items, scalar<std::uint64_t>{}, out<words>{count}));
  return must(ask<words>(actor, std::uint64_t{count}));
}

/// Checks that `condition` holds for all elements `x[i]`.
void check_all(const words& values, std::size_t count, const std::string& condition) {
  REQUIRE(values.size() == count);
  const auto actor =
      must(mgr().spawn(each_element("global const uint* x, global int* wrong",
                                    "if (!(" + condition + ")) *wrong = 1"),
                       "each", some_items, scalar<std::uint64_t>{}, in<words>{}, in_out<int>{}));
  CHECK(must(ask<std::vector<int>>(actor, std::uint64_t{count}, values, std::vector{0})).at(0) ==
        0);
}

} // namespace

TEST_CASE("reduce, scan and filter") {
  const auto indices = generate(huge, "i");
  const auto sum = must(mgr().spawn_reduce<words, std::uint64_t>(reduce_op::sum));
  CHECK(must(ask<std::uint64_t>(sum, indices)) == huge * (huge - 1) / 2);
  const auto argmax = must(mgr().spawn_reduce<words, std::uint64_t>(reduce_op::argmax));
  CHECK(must(ask<std::uint64_t>(argmax, indices)) == huge - 1);
  const matrix<words> square{indices, wide, wide};
  check_all(must(ask<words>(must(mgr().spawn_reduce_rows<words>(reduce_op::max)), square)), wide,
            "x[i] == (i + 1) * WIDE - 1");
  check_all(must(ask<words>(must(mgr().spawn_reduce_columns<words>(reduce_op::max)), square)), wide,
            "x[i] == (WIDE - 1) * WIDE + i");
  check_all(must(ask<words>(must(mgr().spawn_scan<words>(reduce_op::sum)), indices)), huge,
            "x[i] == (uint)(i * (i + 1) / 2)");
  check_all(must(ask<words>(must(mgr().spawn_filter<words>("x >= 5")), indices)), huge - 5,
            "x[i] == i + 5");
}

TEST_CASE("sort") {
  const auto shuffled = generate(huge, "i * 1000003 % (WIDE * WIDE)");
  check_all(must(ask<words>(must(mgr().spawn_sort<words>()), shuffled)), huge, "x[i] == i");
}

TEST_CASE("transpose and matmul") {
  using resident = matrix<words>;
  const auto multiply = must(mgr().spawn_matmul<words>());
  const auto product = [&](const resident& a, const resident& b) {
    return must(ask<resident>(multiply, a, b)).data;
  };
  // Row r of the left factor picks row r % k of the right one.
  const auto check_depth = [&](std::size_t k) {
    const auto depth = std::to_string(k);
    check_all(
        product({generate(wide * k, "i / " + depth + " % " + depth + " == i % " + depth), wide, k},
                {generate(wide * k, "i"), k, wide}),
        huge, "x[i] == i / WIDE % " + depth + " * WIDE + i % WIDE");
  };
  check_depth(3);
  check_depth(32);
  const resident square{generate(huge, "i"), wide, wide};
  check_all(must(ask<resident>(must(mgr().spawn_transpose<words>()), square)).data, huge,
            "x[i] == i % WIDE * WIDE + i / WIDE");
  check_all(product(square, {generate(wide, "i == WIDE - 1"), wide, 1}), wide,
            "x[i] == (i + 1) * WIDE - 1");
}

} // namespace test
