// Scripts of whole arrays as typed actors, as stages, and as calls in recordings.

#include "support.hpp"

namespace test {
namespace {

TEST_CASE("a script takes named inputs in every form, and gives several outputs") {
  const auto weights = must(make_tensor(mgr(), plane{{1, 0, 0, 2, 1, 1}, {3, 2}}));
  using pinned = host_array<std::int32_t>;
  const actor_of<std::tuple<matrix<float>, indices, double, std::vector<std::uint8_t>,
                            resident_plane>(matrix<float>, pinned, double, buffer<float>)>
      actor = must(mgr().spawn(array_script{
          "y = (x @ w + b) * k; best = argmax(y, axis=1); total = sum(y) + n; odd = y > _1[:, "
          "None]; y",
          input<matrix<float>>{"x"}, input<pinned>{expr::_1}, parameter<double>{"k"},
          constant{"w", weights}, constant{"n", 100}, input<buffer<float>>{"b"},
          output<matrix<float>>{}, output<indices>{"best"}, scalar_output<double>{"total"},
          output<std::uint8_t>{"odd"}, output<resident_plane>{"y"}}));
  auto limits = must(mgr().make_host_array<std::int32_t>(2));
  limits[0] = 10;
  limits[1] = 30;
  // The rows have gaps, and the bias is a slice that no device can address.
  const matrix<float> x{{1, 2, 3, -99, 9, 0, 1, -99, -99}, 2, 3, 4};
  const auto bias = must(must(mgr().make_buffer(std::vector<float>{-99, 1, 2})).slice(1, 2));
  const auto [y, best, total, odd, kept] = must(
      ask<std::tuple<matrix<float>, indices, double, std::vector<std::uint8_t>, resident_plane>>(
          actor, x, limits, 2.0, bias));
  CHECK((y == matrix<float>{{10, 18, 22, 6}, 2, 2, 2}));
  CHECK((best == indices{{1, 0}, {2}}));
  CHECK(total == 156);
  CHECK(odd == std::vector<std::uint8_t>{0, 1, 0, 0});
  CHECK(kept.shape == std::vector<std::size_t>{2, 2});
  CHECK(must(kept.data.read()) == y.data);
}

TEST_CASE("new lengths cause no build, and a wrong request only fails itself") {
  const std::string text = "softmax(max(x @ w, 0) - mean(x, axis=1, keepdims=true), axis=1)";
  const auto actor =
      must(mgr().spawn(array_script{text, input<plane>{"x"}, input<plane>{"w"}, output<plane>{}}));
  const auto before = mgr().statistics();
  for (const auto& [m, k, n] : {std::array<std::size_t, 3>{1, 1, 1},
                                {0, 3, 2},
                                {3, 5, 0},
                                {1, 784, 256},
                                {255, 17, 257},
                                {300, 300, 129},
                                {2, 40'000, 3}}) {
    const auto x = random_tensor({m, k}, m);
    const auto w = random_tensor({k, n}, n + 1);
    check_near(must(ask<plane>(actor, x, w)), on_host(text, {{{"x", x}, {"w", w}}}), 1e-4F);
    fails(ask<plane>(actor, x, random_tensor({k + 1, n}, 0)), errc::invalid_argument,
          {"line 1, column 15", "do not fit '@'"});
  }
  fails(ask<plane>(actor, random_tensor({3}, 0), random_tensor({3, 1}, 0)), errc::invalid_argument,
        {"'x'", "2 axes", "(3,)"});
  fails(ask<plane>(actor, plane{{1}, {2, 2}}, random_tensor({2, 1}, 0)), errc::invalid_argument,
        {"needs 4"});
  CHECK(mgr().statistics().builds == before.builds);
  const auto plan = must(explain(mgr(), actor, random_tensor({8, 4}, 0), random_tensor({4, 2}, 0)));
  CHECK(plan.find("x @ w\n  reads 160 bytes, writes 64 bytes\n") != std::string::npos);
  CHECK(plan.find("in all: 2 launches") != std::string::npos);
}

TEST_CASE("roles that do not fit a script are refused at spawn") {
  const auto spawn = [](const char* text, const auto&... roles) {
    return mgr().spawn(array_script{text, roles...});
  };
  const input<plane> x{"x"};
  fails(spawn("x +", x, output<plane>{}), errc::invalid_expression, {"script: line 1, column 4"});
  fails(spawn("x + y", x, output<plane>{}), errc::invalid_expression, {"'y' is unbound"});
  fails(spawn("x", x, x, output<plane>{}), errc::invalid_expression, {"'x' is given twice"});
  fails(spawn("x", x), errc::signature_mismatch, {"needs an output"});
  fails(spawn("x", x, output<plane>{"y"}), errc::invalid_expression, {"no variable 'y'"});
  fails(spawn("x", x, scalar_output<float>{}), errc::signature_mismatch,
        {"2 axes", "no single value"});
  fails(spawn("sum(x)", x, output<matrix<float>>{}), errc::signature_mismatch, {"no matrix"});
  fails(spawn("x", x, output<std::uint8_t>{}), errc::invalid_expression, {"holds a bool"});
  fails(spawn("x", input<plane>{"x", 9}, output<plane>{}), errc::invalid_expression,
        {"9 axes", "limit is 8"});
  fails(spawn("x", input<float>{"x", 2}, output<plane>{}), errc::signature_mismatch,
        {"make it a tensor"});
  fails(spawn("_2", input<plane>{expr::_2}, output<plane>{}), errc::signature_mismatch,
        {"out of order"});
  fails(spawn("sum(x, axis=k)", x, parameter<int>{"k"}, output<plane>{}), errc::invalid_expression,
        {"the same for all requests"});
  fails(spawn("w", constant{"w", buffer<float>{}}, output<plane>{}), errc::invalid_argument,
        {"null"});
  fails(spawn("w", constant{"w", resident_plane{must(mgr().make_buffer<float>(3)), {2, 2}}},
              output<plane>{}),
        errc::invalid_argument, {"'w'", "needs 4"});
}

TEST_CASE("conjugate gradients are one request, also as a stage and in a recording") {
  constexpr std::size_t n = 67;
  const auto root = random_tensor({n, n}, 1);
  const auto a = on_host("m @ m.T + 4 * (arange(67)[:, None] == arange(67))", {{{"m", root}}});
  const auto exact = random_tensor({n}, 2);
  const auto b = on_host("A @ x", {{{"A", a}, {"x", exact}}});
  const auto solve = must(
      mgr().spawn(array_script{conjugate_gradients, constant{"A", must(make_tensor(mgr(), a))},
                               input<plane>{"b", 1}, constant{"goal", 1e-9}, output<plane>{}}));
  const auto first = must(ask<plane>(solve, b));
  check_near(first, exact, 1e-4F);
  CHECK((must(ask<plane>(solve, b)) == first));
  CHECK((must(ask<plane>(solve, plane{std::vector<float>(n), {n}})) ==
         plane{std::vector<float>(n), {n}}));

  const auto multiply = must(mgr().spawn(array_script{
      "A @ x", constant{"A", must(make_tensor(mgr(), a))}, input<float>{"x"}, output<float>{}}));
  const auto there_and_back = must(mgr().spawn(chain(solve, multiply, solve)));
  check_near(must(ask<plane>(there_and_back, b)), exact, 1e-3F);

  const auto state = must(make_tensor(mgr(), on_host("A @ b", {{{"A", a}, {"b", b}}})));
  recording<> twice;
  must(twice.call(solve, state, state));
  must(twice.repeat(2));
  check_near(
      {must(ask<std::vector<float>>(must(mgr().spawn(twice.finish(state.data))), launch{})), {n}},
      exact, 1e-3F);
}

TEST_CASE("a loop ends at the step limit, with its ticket, and with its actor") {
  const auto spawn = [](std::uint64_t limit) {
    return must(mgr().spawn(array_script{"while (sum(x) < end) x += 1; x", input<float>{"x"},
                                         parameter<float>{"end"}, output<float>{},
                                         expr::options{.step_limit = limit}, ticket{}}));
  };
  using values = std::vector<float>;
  const auto bounded = spawn(5);
  for (int round = 0; round < 2; ++round) {
    CHECK(must(ask<values>(bounded, values{0, 0}, 10.0F, ticket{})) == values{5, 5});
    fails(ask<values>(bounded, values{0, 0}, 11.0F, ticket{}), errc::too_many_steps, {"5 turns"});
  }
  const auto endless = spawn(UINT64_MAX);
  const ticket control;
  auto aborted = post<values>(endless, values{0}, INFINITY, control);
  auto ended = post<values>(endless, values{0}, INFINITY, ticket{});
  // Other work passes between the turns.
  CHECK(must(ask<values>(bounded, values{0}, 3.0F, ticket{})) == values{3});
  control.abort();
  fails(aborted.get(), errc::cancelled);
  caf::anon_send_exit(endless, caf::exit_reason::user_shutdown);
  fails(ended.get(), errc::shut_down);
}

TEST_CASE("temporaries share memory, and too large ones are refused") {
  const auto actor = must(mgr().spawn(array_script{
      "a = cumsum(arange(n)); b = cumsum(a); c = cumsum(b); d = cumsum(c); cumsum(d)[-1]",
      parameter<std::int64_t>{"n"}, scalar_output<std::int64_t>{}}));
  CHECK(must(ask<std::int64_t>(actor, std::int64_t{4})) == 28);
  const auto plan = must(explain(mgr(), actor, std::int64_t{100'000}));
  CHECK(std::stoul(plan.substr(plan.rfind("written, ") + 9)) < 3 * 800'000);
  fails(ask<std::int64_t>(actor, std::int64_t{1} << 38), errc::out_of_memory, {"temporaries"});
  fails(ask<std::int64_t>(actor, std::int64_t{1} << 41), errc::invalid_argument,
        {"limit of 1099511627776 elements"});
}

} // namespace
} // namespace test
