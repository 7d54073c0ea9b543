// Requests that wait together run as one launch, and each gets the answer that it would alone.

#include "crowd.hpp"

namespace test {
namespace {

using namespace expr;

constexpr std::array<std::size_t, 12> lengths{1, 0, 7, 15, 16, 17, 255, 256, 257, 1021, 1, 4097};

/// Checks that an actor gives the same bits for the inputs together as for each alone, and merges.
template <class Reply, class Handle, class Make>
void check_merges(const Handle& actor, std::size_t count, const Make& make) {
  const auto send = [&](std::size_t i) {
    return std::apply([&](auto... values) { return post<Reply>(actor, std::move(values)...); },
                      make(i));
  };
  const auto elements = []<class T>(const T& reply) {
    if constexpr (std::is_arithmetic_v<T>)
      return std::vector{reply};
    else if constexpr (requires { reply.rows; })
      return reply.data;
    else
      return reply;
  };
  std::vector<Reply> alone;
  alone.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    alone.push_back(must(send(i).get()));
  CHECK(seen_of(actor).largest_batch == 1);
  // Whether requests merge depends on their measured times, which a busy machine can spoil.
  for (int tries = 0; tries < 2 || (tries < 50 && seen_of(actor).largest_batch == 1); ++tries) {
    const auto together = ask_together(actor, count, send);
    for (std::size_t i = 0; i < count; ++i)
      CHECK_MESSAGE(same_bits(elements(must(together[i])), elements(alone[i])), "request ", i);
  }
  CHECK(seen_of(actor).largest_batch > 1);
}

TEST_CASE("transforms of any lengths merge, and keep every bit") {
  const auto one = [](std::size_t i) { return std::tuple{random_floats(lengths.at(i), i)}; };
  check_merges<floats>(must(mgr().spawn(transform{must(expr::parse("sin(_1) * 3 + exp(_1 / 9e6)")),
                                                  in<float>{}, out<float>{}})),
                       lengths.size(), one);
  check_merges<floats>(must(mgr().spawn(transform{_1 * _1 + 1, in_out<float>{}})), lengths.size(),
                       one);
  const auto weights = must(mgr().make_buffer(floats{3, 5}));
  check_merges<floats>(
      must(mgr().spawn(transform{must(expr::parse("_1 * w[1] + _2 * k")), in<float>{}, in<int>{},
                                 table<buffer<float>>{"w"}, parameter<float>{"k"}, out<float>{}})),
      lengths.size(), [&](std::size_t i) {
        return std::tuple{random_floats(lengths.at(i), i), iota<int>(lengths.at(i)), weights,
                          i < 6 ? 2.0F : 0.5F};
      });
}

TEST_CASE("reductions and transposes of one shape merge, and keep every bit") {
  for (const std::size_t length : {1U, 67U, 9001U}) {
    CAPTURE(length);
    const auto one = [&](std::size_t i) { return std::tuple{random_floats(length, i)}; };
    const auto two = [&](std::size_t i) {
      return std::tuple{random_floats(length, i), random_floats(length, 9 + i)};
    };
    check_merges<float>(must(mgr().spawn_reduce<float>(reduce_op::sum)), 5, one);
    check_merges<std::int64_t>(must(mgr().spawn_reduce<float, std::int64_t>(reduce_op::argmax)), 5,
                               one);
    check_merges<float>(must(mgr().spawn_dot<float>()), 5, two);
    check_merges<float>(must(mgr().spawn(transform{must(expr::parse("sin(_1) * _2")), in<float>{},
                                                   in<float>{}, reduced<float>{reduce_op::sum}})),
                        5, two);
  }
  check_merges<floats>(must(mgr().spawn_reduce_rows<float>(reduce_op::sum)), 5, [](std::size_t i) {
    return std::tuple{matrix<float>{random_floats((i + 1) * 37, i), i + 1, 37}};
  });
  check_merges<matrix<float>>(must(mgr().spawn_transpose<float>()), 5, [](std::size_t i) {
    return std::tuple{matrix<float>{random_floats(std::size_t{33} * 5, i), 33, 5}};
  });
}

TEST_CASE("vectors against one matrix become one product, but floats only with batching") {
  constexpr std::size_t rows = 67;
  constexpr std::size_t columns = 131;
  const auto values = iota<float>(rows * columns, -4000);
  const auto resident = must(mgr().make_buffer(values));
  for (const bool transposed : {false, true}) {
    const matrix<buffer<float>> a{resident, transposed ? columns : rows,
                                  transposed ? rows : columns};
    const auto vector_for = [](std::size_t i) {
      floats x(columns);
      for (std::size_t j = 0; j < columns; ++j)
        x[j] = static_cast<float>((i * 7 + j * j) % 5);
      return x;
    };
    const auto check = [&](const auto& actor, std::size_t count) {
      const auto answers = ask_together(
          actor, count, [&](std::size_t i) { return post<floats>(actor, a, vector_for(i)); });
      for (std::size_t i = 0; i < count; ++i) {
        floats right(rows);
        const auto x = vector_for(i);
        for (std::size_t j = 0; j < rows * columns; ++j)
          right[transposed ? j % rows : j / columns] +=
              values[j] * x[transposed ? j / rows : j % columns];
        CHECK(must(answers[i]) == right);
      }
    };
    const matmul_options how{.transpose_a = transposed};
    const auto plain = must(mgr().spawn_matvec<buffer<float>, float, float>(how));
    check(plain, 9);
    CHECK(seen_of(plain).largest_batch == 1);
    for (const std::size_t count : {2U, 7U, 8U, 37U}) {
      const auto batched =
          must(mgr().spawn_matvec<buffer<float>, float, float>(how, batching{count, 1min}));
      check(batched, 2 * count);
      CHECK(seen_of(batched).largest_batch == count);
    }
  }
}

TEST_CASE("batching waits for its time, and refuses nonsense") {
  const auto twice = transform{2 * _1, in<int>{}, out<int>{}};
  const auto patient = must(mgr().spawn(twice, batching{4, 30ms}));
  CHECK(must(ask<ints>(patient, ints{4})) == ints{8});
  CHECK(seen_of(patient).waiting.max >= 29ms);
  fails(mgr().spawn(twice, batching{0}), errc::invalid_argument, {"batching"});
  fails(mgr().spawn(twice, batching{4, -1ms}), errc::invalid_argument, {"batching"});

  test_system brief;
  auto owner = std::make_optional<manager>(brief.system, std::to_string(current_device().index));
  const auto endless = must(owner->spawn(twice, batching{4, 1min}));
  auto last = post_from<ints>(brief.self, endless, ints{1});
  fails(post_from<int>(brief.self, caf::actor_cast<actor_of<int(int)>>(endless), 0).get(),
        errc::unexpected_message);
  owner.reset();
  CHECK(must(last.get()) == ints{2});
}

TEST_CASE("a bad, cancelled or expired request changes no neighbour's answer") {
  const auto offsets = must(mgr().make_buffer(ints{100}));
  const auto count_up = must(
      mgr().spawn(transform{must(expr::parse("int n = 0; while (n < _1) n += 1; n + _2 + t[0]")),
                            in<int>{}, in<int>{}, table<buffer<int>>{"t"}, out<int>{}, ticket{},
                            options{.step_limit = 1000}},
                  batching{}));
  const std::vector<ticket> tickets(8);
  const auto answers = ask_together(count_up, 8, [&](std::size_t i) {
    auto sent = post<ints>(count_up, i == 2 ? ints{1, 5000, 3} : iota<int>(3 + i),
                           ints(i == 2 || i == 3 ? 3 : 3 + i, 10), offsets, tickets[i]);
    await_admission(count_up);
    if (i == 4)
      CHECK(tickets[i].cancel());
    if (i == 5)
      tickets[i].set_deadline(std::chrono::steady_clock::now());
    // The others must not see this when they run again.
    if (i == 7)
      must(offsets.fill(0));
    return sent;
  });
  fails(answers[2], errc::too_many_steps);
  fails(answers[3], errc::invalid_argument);
  fails(answers[4], errc::cancelled);
  fails(answers[5], errc::deadline_exceeded);
  for (const std::size_t i : {0U, 1U, 6U, 7U})
    CHECK(must(answers[i]) == iota<int>(3 + i, 110));
}

template <class... More>
auto spawn_weigh(const manager& owner, const More&... more) {
  const auto items = [](const ints& pairs) {
    return nd_range{.global = {pairs.size() / 2}, .local = {16}, .round_up = true};
  };
  return must(owner.spawn(shared_kernels, "weigh", items,
                          in<int>{[](const ints& pairs) { return pairs.size(); }},
                          out<int>{}.zeroed(), fixed{must(owner.make_buffer(ints{10, 20, 30, 40}))},
                          scalar<int>{}, element_count<unsigned>{}, more...));
}

ints weighed(const ints& pairs, int factor) {
  ints sums;
  for (std::size_t i = 0; i + 1 < pairs.size(); i += 2)
    sums.push_back(pairs[i] % 5 == 0 ? 0 : factor * pairs[i] + 10 * (1 + pairs[i + 1] % 4));
  return sums;
}

TEST_CASE("a kernel merges only if it is independent, and only with equal scalars") {
  const auto check = [](const auto& actor) {
    const auto pairs = [](std::size_t i) {
      return iota<int>(2 * lengths.at(i), static_cast<int>(i));
    };
    const auto factor = [](std::size_t i) { return i < 9 ? 3 : 4; };
    const auto answers = ask_together(actor, lengths.size(), [&](std::size_t i) {
      return post<ints>(actor, pairs(i), factor(i));
    });
    for (std::size_t i = 0; i < lengths.size(); ++i)
      CHECK(must(answers[i]) == weighed(pairs(i), factor(i)));
    return seen_of(actor).largest_batch;
  };
  CHECK(check(spawn_weigh(mgr(), batching{})) == 1);
  CHECK(check(spawn_weigh(mgr(), independent{}, batching{})) == 7);
  check_merges<ints>(spawn_weigh(mgr(), independent{}), 5, [](std::size_t i) {
    return std::tuple{iota<int>(2 + 62 * i), 3};
  });

  fails(mgr().spawn(shared_kernels, "stamp", nd_range{.global = {1}},
                    fixed{must(mgr().make_buffer<int>(2))}, scalar<int>{}, independent{}),
        errc::signature_mismatch, {"independent", "'names'"});
}

TEST_CASE("an array with spare elements keeps its request out of a merged launch") {
  const auto add = must(mgr().spawn(shared_kernels, "add", in<int>{}, in<int>{}, out<int>{},
                                    independent{}, batching{}));
  const auto answers = ask_together(add, 4, [&](std::size_t i) {
    return post<ints>(add, ints(10, static_cast<int>(i)), iota<int>(20));
  });
  for (std::size_t i = 0; i < answers.size(); ++i)
    CHECK(must(answers[i]) == iota<int>(10, static_cast<int>(i)));
}

TEST_CASE("the checking mode reports a false declaration") {
  test_system host{[](auto& config) { config.set("compute.check", true); }};
  const auto run = [&](const auto& actor, auto... values) {
    return post_from<ints>(host.self, actor, std::move(values)...).get();
  };
  const auto spawn = [&](const char* name, const auto&... roles) {
    return must(host.mgr.spawn(shared_kernels, name, roles..., independent{}));
  };
  const auto honest = spawn_weigh(host.mgr, independent{});
  for (const std::size_t items : {1U, 16U, 17U, 100'003U})
    CHECK(must(run(honest, iota<int>(2 * items), 3)) == weighed(iota<int>(2 * items), 3));
  CHECK(must(run(spawn("guarded", in_out<int>{}, element_count<int>{}), iota<int>(7))) ==
        iota<int>(7, 1));
  fails(run(spawn("number", in_out<int>{}), ints(7)), errc::invalid_argument,
        {"independent", "'values'"});
  fails(run(spawn("guarded", in_out<int>{}, scalar<int>{}), ints(7), 7), errc::invalid_argument,
        {"independent"});
  fails(run(spawn("shift", in<int>{}, out<int>{}, element_count<int>{}), iota<int>(7)),
        errc::invalid_argument, {"independent", "'out'"});
}

} // namespace
} // namespace test
