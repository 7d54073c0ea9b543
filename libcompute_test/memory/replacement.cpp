#include "support/replacing.hpp"

#include "compute/tensor.hpp"

namespace test {

namespace {

using whole_numbers = std::vector<int>;

TEST_CASE("a replacement takes values in every form") {
  for (const std::size_t size : {0U, 6U, 300'006U}) {
    const auto fresh = [&] { return must(mgr().make_buffer<int>(size)); };
    const auto wide = must(mgr().make_buffer<int>(size + 2));
    const tensor<buffer<int>> shaped{fresh(), {size / 2, 2}};
    const matrix<buffer<int>> table{fresh(), size / 2, 2};
    const auto plain = fresh();
    auto pinned = must(mgr().make_host_array<int>(size));
    std::iota(pinned.begin(), pinned.end(), 1);
    replacement next;
    next.add(plain, pinned);
    next.add(must(wide.slice(1, size)), must(mgr().make_buffer(iota<int>(size, 2))));
    next.add(shaped, {iota<int>(size, 3), shaped.shape});
    next.add(table, matrix<int>{iota<int>(size + 5, 4), size / 2, 2});
    must(next.commit());
    auto framed = iota<int>(size + 2, 1);
    framed.front() = framed.back() = 0;
    CHECK((must(plain.read()) == iota<int>(size, 1)));
    CHECK((must(wide.read()) == framed));
    CHECK((must(shaped.data.read()) == iota<int>(size, 3)));
    CHECK((must(table.data.read()) == iota<int>(size, 4)));
  }
  must(replacement{}.commit());
}

TEST_CASE("a replacement with one mistake changes nothing") {
  const auto first = must(mgr().make_buffer<int>(4));
  const auto second = must(mgr().make_buffer<int>(4));
  const auto refuses = [&](const auto& target, auto values, std::string_view text) {
    replacement next;
    next.add(first, {1, 2, 3, 4}).add(target, std::move(values));
    fails(next.commit(), errc::invalid_argument, {"replacement", text});
    CHECK((must(first.read()) == whole_numbers(4)));
    CHECK((must(second.read()) == whole_numbers(4)));
  };
  const whole_numbers ones(4, 1);
  refuses(second, whole_numbers(3, 1), "change 2");
  refuses(buffer<int>{}, whole_numbers{}, "null");
  refuses(second, buffer<int>{}, "null");
  refuses(must(first.slice(3, 1)), whole_numbers{1}, "overlaps");
  refuses(second, first, "overlaps");
  refuses(tensor<buffer<int>>{second, {2, 2}}, tensor<int>{ones, {4, 1}}, "(4, 1)");
  refuses(tensor<buffer<int>>{second, {2, 2}}, tensor<int>{{1}, {2, 2}}, "needs 4");
  refuses(matrix<buffer<int>>{second, 2, 1, 2}, matrix<int>{ones, 2, 1, 2}, "gaps");
  const test_system other;
  refuses(must(other.mgr.make_buffer<int>(4)), ones, "another manager");
}

TEST_CASE("requests see all old or all new contents") {
  using held = buffer<int>;
  const buffer_pair weights{mgr(), {}, {}};
  const whole_numbers zeros(64);
  const auto bound = must(
      mgr().spawn(pair_kernel, "pair", in<int>{}, fixed{weights.a}, fixed{weights.b}, out<int>{}));
  const auto open =
      must(mgr().spawn(pair_kernel, "pair", in<int>{}, in<held>{}, in<held>{}, out<int>{}));
  const auto high = must(mgr().spawn(transform{expr::_1 * 10000, in<held>{}, out<int>{}}));
  const auto low = must(mgr().spawn(
      transform{expr::_1 + expr::_2 + expr::_3, in<int>{}, in<int>{}, in<held>{}, out<int>{}}));
  pipeline_builder<whole_numbers> builder;
  const auto fused = must(mgr().spawn(builder.finish(builder.add(
      "low", low, std::get<0>(builder.inputs()),
      builder.add("high", high, builder.constant(weights.a)), builder.constant(weights.b)))));
  check_under_replacement(weights, 3000, 20, [&] { return post<whole_numbers>(bound, zeros); });
  check_under_replacement(weights, 3000, 20, [&] { return post<whole_numbers>(fused, zeros); });
  check_under_replacement(weights, 3000, 20,
                          [&] { return post<whole_numbers>(open, zeros, weights.a, weights.b); });
}

} // namespace

} // namespace test
