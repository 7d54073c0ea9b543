// Scripts of whole arrays on groups and on nodes.

#include "arrays/support.hpp"
#include "servers.hpp"

#include "compute/replacement.hpp"
#include "compute/scheduling.hpp"

namespace test {
namespace {

TEST_CASE("a script runs on a server that takes no source, and is split over a group") {
  const server_process other{std::vector<std::string>{}};
  client user;
  const auto [first, second] = two_devices(user.mgr);
  const target far = user.reach(other);
  const std::string text = "y = x * w + k; best = argmax(y, axis=1); y";
  using reply = std::tuple<plane, indices>;
  for (const auto where :
       {far, must(user.mgr.make_group({first, second})), must(user.mgr.make_group({first, far}))}) {
    auto w = random_tensor({6}, 1);
    const auto held = must(make_tensor(user.mgr, w, where));
    const auto actor = must(
        user.mgr.spawn(array_script{text, constant{"w", held}, input<plane>{"x"},
                                    constant{"k", 0.5}, output<plane>{}, output<indices>{"best"}},
                       where));
    const auto before = user.mgr.statistics().launches;
    for (const std::size_t rows : {200'003U, 0U, 3U}) {
      const expr::array_inputs given{{{"x", random_tensor({rows, 6}, rows)}, {"w", w}},
                                     {{"k", 0.5}}};
      const auto wanted = must(expr::evaluate_arrays(must(expr::parse(text)), given));
      const auto [y, best] = must(user.ask<reply>(actor, std::get<plane>(given.arrays.at("x"))));
      CHECK((y == std::get<plane>(wanted.result.value())));
      CHECK((best == std::get<indices>(wanted.variables.at("best"))));
      w = random_tensor({6}, rows + 2);
      must(replacement{}.add(held, w).commit());
    }
    CHECK((detail::route_of(where) == detail::route_of(far) ||
           user.mgr.statistics().launches > before));
    fails(user.ask<reply>(actor, random_tensor({2, 5}, 0)), errc::invalid_argument,
          {"(2, 5) and (6,)", "^"});
  }
  const auto pair = must(user.mgr.spawn(
      array_script{"x - mean(x, axis=1, keepdims=true)", input<plane>{"x"}, output<plane>{}},
      must(user.mgr.make_group({first, second}))));
  const auto x = random_tensor({200'003, 6}, 5);
  check_near(must(user.ask<plane>(pair, x)),
             on_host("x - mean(x, axis=1, keepdims=true)", {{{"x", x}}}));
  check_is_split(must(statistics_for(user.mgr, pair)).batches, first, second);
}

TEST_CASE("the primitives run on a server that takes no source, and on a group") {
  const server_process other{std::vector<std::string>{}};
  client user;
  const auto [first, second] = two_devices(user.mgr);
  using reals = std::vector<float>;
  const auto a = must(make_csr(2, 3, std::array{0, 1, 3}, std::array{2, 0, 1}, reals{1, 2, 3}));
  for (const auto where : {target{user.reach(other)}, must(user.mgr.make_group({first, second}))}) {
    const auto product = must(user.mgr.spawn_sparse_matmul<csr_matrix<float>, float>(where));
    CHECK(must(user.ask<reals>(product, a, reals{1, 10, 100})) == reals{100, 32});
    const auto bound =
        must(user.mgr.spawn(array_script{"A @ x", constant{"A", must(make_csr(user.mgr, a, where))},
                                         input<float>{"x"}, output<float>{}},
                            where));
    CHECK(must(user.ask<reals>(bound, reals{1, 10, 100})) == reals{100, 32});
    CHECK((must(user.ask<reals>(must(user.mgr.spawn_uniform<float>(where)), std::int64_t{1031},
                                std::int64_t{4})) ==
           on_host("uniform((1031,), 4) + zero", {{{"zero", plane{{0}, {}}}}}).data));
    const auto x = random_tensor({60'001, 20}, 3);
    CHECK((must(user.ask<std::tuple<plane, indices>>(must(user.mgr.spawn_top_k<plane>(where)), x,
                                                     std::int64_t{3})) ==
           std::tuple{on_host("top_k(x, 3)", {{{"x", x}}}),
                      on_host<std::int64_t>("arg_top_k(x, 3)", {{{"x", x}}})}));
  }
}

TEST_CASE("a client's script stays within its arrays, its memory and its steps") {
  const server_process other{{"--client-memory", "16777216"}};
  client user;
  const target far = user.reach(other);
  const auto pick =
      must(user.mgr.spawn(array_script{"cumsum(arange(n))[i]", parameter<std::int64_t>{"n"},
                                       input<std::int64_t>{"i"}, output<std::int64_t>{}},
                          far));
  using longs = std::vector<std::int64_t>;
  CHECK(must(user.ask<longs>(pick, std::int64_t{5}, longs{-1, 2})) == longs{10, 3});
  for (const std::int64_t index : {std::int64_t{5}, std::int64_t{-6}, INT64_MAX, INT64_MIN})
    fails(user.ask<longs>(pick, std::int64_t{5}, longs{0, index}), errc::invalid_argument,
          {std::to_string(index), "at [1]"});
  fails(user.ask<longs>(pick, std::int64_t{2'000'000}, longs{0}), errc::overloaded,
        {"its limit is 16777216 bytes"});
  fails(user.mgr.spawn(array_script{"1", output<float>{}, expr::options{.step_limit = UINT64_MAX}},
                       far),
        errc::not_permitted, {"step_limit"});
}

TEST_CASE("requests from different connections merge at a published script") {
  client host;
  const auto actor =
      must(host.mgr.spawn(array_script{"softmax(x)", input<plane>{"x"}, output<plane>{}},
                          batching{3, std::chrono::milliseconds{200}}));
  const auto offered = must(publish(host.mgr, actor));
  std::array<client, 3> users;
  std::vector<actor_of<plane(plane)>> proxies;
  proxies.reserve(users.size());
  for (auto& user : users)
    proxies.push_back(must(connect<actor_of<plane(plane)>>(user.mgr, offered.address())));
  const auto round = [&] {
    std::vector<decltype(users[0].post<plane>(proxies[0], plane{}))> open;
    open.reserve(users.size());
    for (std::size_t i = 0; i < users.size(); ++i)
      open.push_back(users.at(i).post<plane>(proxies[i], random_tensor({1, 7}, i)));
    for (std::size_t i = 0; i < users.size(); ++i)
      check_near(must(open[i].get()), on_host("softmax(x)", {{{"x", random_tensor({1, 7}, i)}}}));
  };
  for (int tries = 0; tries < 20 && must(statistics_for(host.mgr, actor)).largest_batch < 2;
       ++tries)
    round();
  CHECK(must(statistics_for(host.mgr, actor)).largest_batch >= 2);
}

} // namespace
} // namespace test
