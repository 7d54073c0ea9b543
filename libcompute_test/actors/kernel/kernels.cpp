// Kernel actors as an application uses them.

#include "support/fixture.hpp"

#include <thread>

namespace test {

/// An application's own type.
struct square_matrix {
  std::vector<int> cells;
};

template <class Inspector>
detail::inspect_result<Inspector> inspect(Inspector& f, square_matrix& value) {
  return detail::inspect_fields(f, value.cells);
}

} // namespace test

CAF_BEGIN_TYPE_ID_BLOCK(kernel_tests, caf::first_custom_type_id)
CAF_ADD_TYPE_ID(kernel_tests, (test::square_matrix))
CAF_END_TYPE_ID_BLOCK(kernel_tests)

namespace test {
namespace {

using ints = std::vector<int>;

const bool registered = register_test_types<caf::id_block::kernel_tests>();

constexpr auto basics = R"(
  kernel void matrix_square(global const int* m, global int* out) {
    size_t n = get_global_size(0), x = get_global_id(0), y = get_global_id(1);
    int sum = 0;
    for (size_t k = 0; k < n; ++k)
      sum += m[y * n + k] * m[k * n + x];
    out[y * n + x] = sum;
  }
  kernel void copy_if_enabled(global const int* in, global int* out) {
  #ifdef ENABLED
    out[get_global_id(0)] = in[get_global_id(0)];
  #endif
  }
  kernel void group_min(global const int* in, global int* out, local int* tile) {
    size_t me = get_local_id(0);
    tile[me] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me == 0) {
      int least = tile[0];
      for (size_t i = 1; i < get_local_size(0); ++i)
        least = min(least, tile[i]);
      out[get_group_id(0)] = least;
    }
  }
  kernel void spread(constant int* in, global int* out) { out[get_global_id(0)] = in[0]; }
  kernel void add_one(global const int* in, global int* out) {
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
  }
  kernel void scale(global int* data, int factor) { data[get_global_id(0)] *= factor; }
  kernel void keep_even(global const int* in, global int* out, global uint* count) {
    int x = in[get_global_id(0)];
    if (x % 2 == 0)
      out[atomic_inc(count)] = x;
  }
)";

/// A range of one group per element, which spares PoCL a compilation for each size.
template <class Array>
nd_range each(const Array& values) {
  return {.global = {values.size()}, .local = {1}};
}

TEST_CASE("a matrix is squared, from source and from a program, with and without mappings") {
  const ints squared{56, 62, 68, 74, 152, 174, 196, 218, 248, 286, 324, 362, 344, 398, 452, 506};
  const nd_range range{.global = {4, 4}};
  for (const auto& code : {source{basics}, source{must(mgr().build(basics))}}) {
    const actor_of<ints(ints)> plain =
        must(mgr().spawn(code, "matrix_square", range, in<int>{16}, out<int>{}));
    CHECK(must(ask<ints>(plain, iota<int>(16))) == squared);

    const actor_of<square_matrix(square_matrix)> mapped =
        must(mgr().spawn(code, "matrix_square", range, in<int>{16}, out<int>{},
                         map_request{[](square_matrix m) { return std::move(m.cells); }},
                         map_reply{[](ints cells) { return square_matrix{std::move(cells)}; }}));
    CHECK(must(ask<square_matrix>(mapped, square_matrix{iota<int>(16)})).cells == squared);
  }
}

TEST_CASE("a build option sets a macro") {
  const auto run = [](const build_options& options) {
    const auto copy =
        must(mgr().spawn(basics, "copy_if_enabled", options, in<int>{}, out<int>{}.zeroed()));
    return must(ask<ints>(copy, ints{1, 2, 3}));
  };
  CHECK(run({}) == ints{0, 0, 0});
  CHECK(run({.macros = {{"ENABLED", ""}}}) == ints{1, 2, 3});
  CHECK(run({.raw = "-D ENABLED"}) == ints{1, 2, 3});
}

TEST_CASE("each work group finds its minimum") {
  const auto width = std::min<std::size_t>(512, current_device().max_group_size);
  const auto minimum =
      must(mgr().spawn(basics, "group_min", nd_range{.global = {8 * width}, .local = {width}},
                       in<int>{8 * width}, out<int>{8}, local<int>{width}));
  auto values = iota<int>(8 * width);
  std::reverse(values.begin(), values.end());
  const auto w = static_cast<int>(width);
  CHECK(must(ask<ints>(minimum, values)) == ints{7 * w, 6 * w, 5 * w, 4 * w, 3 * w, 2 * w, w, 0});
}

TEST_CASE("a constant input is shorter than the range") {
  const auto spread =
      must(mgr().spawn(basics, "spread", nd_range{.global = {23}}, in<int>{1}, out<int>{}));
  CHECK(must(ask<ints>(spread, ints{23})) == ints(23, 23));
}

TEST_CASE("eight threads each get their own 10,000 answers, in order") {
  const auto add_one = must(mgr().spawn(basics, "add_one", in<int>{}, out<int>{}));
  std::atomic<int> right{0};
  std::vector<std::thread> threads;
  threads.reserve(8);
  for (int thread = 0; thread < 8; ++thread)
    threads.emplace_back([&, first = thread * 1'000'000] {
      caf::scoped_actor self{shared().system};
      for (int i = 0; i < 10'000; ++i)
        detail::send(self, add_one, iota<int>(4, first + i));
      for (int i = 0; i < 10'000; ++i)
        self->receive([&](ints& reply) { right += reply == iota<int>(4, first + i + 1) ? 1 : 0; },
                      [](caf::error&) {});
    });
  for (auto& thread : threads)
    thread.join();
  CHECK(right == 80'000);
}

TEST_CASE("a buffer feeds two actors with no trip to the host") {
  const auto first = must(mgr().spawn(basics, "add_one", in<int>{}, out<buffer<int>>{}));
  const auto left = must(mgr().spawn(basics, "add_one", in<buffer<int>>{}, out<buffer<int>>{}));
  const auto right = must(mgr().spawn(basics, "matrix_square", nd_range{.global = {2, 2}},
                                      in<buffer<int>>{4}, out<buffer<int>>{}));
  const auto before = mgr().statistics();
  const auto middle = must(ask<buffer<int>>(first, ints{0, 1, 2, 3}));
  auto to_left = post<buffer<int>>(left, middle);
  auto to_right = post<buffer<int>>(right, middle);
  const auto sums = must(to_left.get());
  const auto square = must(to_right.get());
  must(sums.ready());
  must(square.ready());
  CHECK(mgr().statistics().bytes_downloaded == before.bytes_downloaded);
  CHECK(must(sums.read()) == ints{2, 3, 4, 5});
  CHECK(must(square.read()) == ints{7, 10, 15, 22});
}

TEST_CASE("a plain send gets results and errors") {
  const auto add_one = must(mgr().spawn(basics, "add_one", in<int>{2}, out<int>{}));
  auto& self = shared().self;
  ints result;
  caf::error error;
  for (const auto& values : {ints{1}, ints{1, 2}}) {
    detail::send(self, add_one, values);
    self->receive([&](ints& reply) { result = reply; }, [&](caf::error& cause) { error = cause; });
  }
  CHECK(result == ints{2, 3});
  check_error(error, errc::invalid_argument, {"add_one", "'in'", "at least 2"});
}

TEST_CASE("every form and size gives the whole result") {
  const auto vectors = must(mgr().spawn(basics, "add_one", each<ints>, in<int>{}, out<int>{}));
  const auto arrays = must(mgr().spawn(basics, "add_one", each<host_array<int>>,
                                       in<host_array<int>>{}, out<host_array<int>>{}));
  const auto in_place =
      must(mgr().spawn(basics, "scale", each<ints>, in_out<int>{}, scalar<int>{}));
  // The larger sizes lie around the bounds of shared transfers and of chunks.
  for (const std::size_t size : {0U, 1U, 2U, 127U, 257U, 65'535U, 65'536U, 65'537U, 3'000'017U}) {
    CAPTURE(size);
    const auto values = iota<int>(size);
    const auto expected = iota<int>(size, 1);
    CHECK(must(ask<ints>(vectors, values)) == expected);

    auto array = must(mgr().make_host_array<int>(size));
    std::copy(values.begin(), values.end(), array.begin());
    const auto result = must(ask<host_array<int>>(arrays, array));
    CHECK(ints(result.begin(), result.end()) == expected);

    ints negated(size);
    std::transform(values.begin(), values.end(), negated.begin(), std::negate{});
    CHECK(must(ask<ints>(in_place, values, -1)) == negated);
  }
}

TEST_CASE("an empty input launches nothing") {
  const auto add_one = must(mgr().spawn(basics, "add_one", in<int>{}, out<int>{}));
  const auto before = mgr().statistics().launches;
  CHECK(must(ask<ints>(add_one, ints{})).empty());
  CHECK(mgr().statistics().launches == before);
}

TEST_CASE("a request leaves a host array that its sender still holds unchanged") {
  using array = host_array<int>;
  const auto scale = must(mgr().spawn(basics, "scale", each<array>, in_out<array>{}, fixed{2}));
  const auto scribble = must(mgr().spawn(basics, "scale", each<array>, in<array>{}, fixed{3}));
  for (const std::size_t size : {5U, 300'000U}) {
    auto kept = must(mgr().make_host_array<int>(size));
    std::fill(kept.begin(), kept.end(), 7);
    const auto doubled = must(ask<array>(scale, kept));
    must(ask<void>(scribble, kept));
    CHECK(ints(doubled.begin(), doubled.end()) == ints(size, 14));
    CHECK(ints(kept.begin(), kept.end()) == ints(size, 7));
  }
}

TEST_CASE("host arrays stay readable after their manager") {
  host_array<int> kept;
  {
    const test_system brief;
    kept = must(brief.mgr.make_host_array<int>(1'000'000));
    std::iota(kept.begin(), kept.end(), 0);
  }
  auto copy = kept;
  copy[0] = 5;
  CHECK(ints(kept.begin(), kept.end()) == iota<int>(1'000'000));
}

TEST_CASE("an output is trimmed to the count that the kernel writes") {
  const auto keep_even = must(
      mgr().spawn(basics, "keep_even", in<int>{}, out<int>{}.trimmed_by(2), scratch<unsigned>{1}));
  auto even = must(ask<ints>(keep_even, iota<int>(7)));
  std::sort(even.begin(), even.end());
  CHECK(even == ints{0, 2, 4, 6});
}

TEST_CASE("an event-based actor spawns and allocates without blocking") {
  auto& self = shared().self;
  spawn_function([async = mgr().async(),
                  listener = caf::actor_cast<caf::actor>(self)](caf::event_based_actor* me) {
    const auto report = [me, listener](caf::error& error) { detail::send(me, listener, error); };
    async.spawn(basics, "add_one", in<int>{}, out<buffer<int>>{})
        .then(
            me,
            [=](const actor_of<buffer<int>(ints)>& add_one) {
              detail::request(me, add_one, ints{41})
                  .then(
                      [=](buffer<int>& sum) {
                        sum.read().then(
                            me, [=](const ints& values) { detail::send(me, listener, values); },
                            report);
                      },
                      report);
            },
            report);
  });
  self->receive([](ints& values) { CHECK(values == ints{42}); },
                [](caf::error& error) { FAIL_CHECK(compute::to_string(error)); });
}

TEST_CASE("a steady load allocates nothing") {
  const auto add_one = must(mgr().spawn(basics, "add_one", each<host_array<int>>,
                                        in<host_array<int>>{}, out<host_array<int>>{}));
  const auto round = [&] {
    for (const std::size_t size : {100U, 200'000U})
      must(ask<host_array<int>>(add_one, must(mgr().make_host_array<int>(size))));
  };
  round();
  const auto warm = mgr().statistics();
  for (int i = 0; i < 20; ++i)
    round();
  CHECK(mgr().statistics().device_allocations == warm.device_allocations);
  CHECK(mgr().statistics().host_allocations == warm.host_allocations);
}

} // namespace
} // namespace test
