// Long jobs run in slices, between which other work passes and they can be stopped.

#include "crowd.hpp"

namespace test {
namespace {

using words = std::vector<std::uint32_t>;

std::uint32_t stirred(std::uint32_t x, std::uint32_t turns) {
  for (std::uint32_t i = 0; i < turns; ++i)
    x = (x ^ (x >> 15)) * 2654435761U + i;
  return x;
}

std::uint64_t launches() {
  return mgr().statistics().launches;
}

/// Enough work items that a first request is sliced, and no multiple of a work group.
std::size_t many_items() {
  return current_device().compute_units * 2048 * 17 + 101;
}

TEST_CASE("an independent kernel and a transform give the same results in slices") {
  const auto input = iota<std::uint32_t>(many_items());
  auto right = input;
  for (auto& x : right)
    x = stirred(x, 5);
  const auto stir = must(mgr().spawn(shared_kernels, "stir", in_out<std::uint32_t>{},
                                     scalar<std::uint32_t>{}, independent{}));
  auto before = launches();
  CHECK(must(ask<words>(stir, input, 5U)) == right);
  CHECK(launches() > before + 1);

  const auto opaque =
      must(mgr().spawn(shared_kernels, "stir", in_out<std::uint32_t>{}, scalar<std::uint32_t>{}));
  before = launches();
  CHECK(must(ask<words>(opaque, input, 5U)) == right);
  CHECK(launches() == before + 1);

  const auto count = 4 * many_items();
  const auto next = must(mgr().spawn(transform{expr::_1 + 1, in<int>{}, out<int>{}}));
  before = launches();
  CHECK(must(ask<ints>(next, iota<int>(count))) == iota<int>(count, 1));
  CHECK(launches() > before + 1);
}

/// A request that would take days.
struct endless_request {
  explicit endless_request(const ticket& control) {
    recording<ticket> steps;
    must(steps.launch(must(mgr().build(shared_kernels)), "stir", nd_range{.global = {4}}, memory,
                      1000U));
    must(steps.repeat(UINT64_MAX));
    actor = must(mgr().spawn(steps.finish(rounds{})));
    open.emplace(post<std::uint64_t>(actor, control));
    await_admission(actor);
  }

  buffer<std::uint32_t> memory = must(mgr().make_buffer<std::uint32_t>(4));
  actor_of<std::uint64_t(ticket)> actor;
  std::optional<decltype(post<std::uint64_t>(actor, ticket{}))> open;
};

void await_start(const ticket& control) {
  while (control.status() == ticket_status::queued)
    std::this_thread::sleep_for(1ms);
}

TEST_CASE("an abort or a finish time stops a loop, and its buffer carries the error") {
  for (const auto code : {errc::cancelled, errc::deadline_exceeded}) {
    const ticket control;
    endless_request loop{control};
    await_start(control);
    // These two keep their meaning: they drop only what has not started.
    CHECK(!control.cancel());
    control.set_deadline(std::chrono::steady_clock::now());
    for (const auto before = launches(); launches() < before + 3000;)
      std::this_thread::sleep_for(1ms);
    CHECK(to_string(control.status()) == "running");
    if (code == errc::cancelled)
      control.abort();
    else
      control.finish_by(std::chrono::steady_clock::now() + 5ms);
    fails(loop.open->get(), code);
    CHECK(to_string(control.status()) == "failed");
    fails(loop.memory.read(), code, {"work that failed"});
    must(loop.memory.fill(3));
    CHECK(must(loop.memory.read()) == words(4, 3));
  }
}

TEST_CASE("a loop that waits for its next turn is aborted at once") {
  const ticket control;
  endless_request loop{control};
  await_start(control);
  const busy_device busy{mgr()};
  control.abort();
  fails(loop.open->get(), errc::cancelled);
}

TEST_CASE("other work passes a long kernel in slices, and an abort stops it") {
  const auto stir = must(mgr().spawn(shared_kernels, "stir", in_out<buffer<std::uint32_t>>{},
                                     scalar<std::uint32_t>{}, ticket{}, independent{}));
  const auto small =
      must(mgr().spawn(transform{expr::_1 + 1, in<int>{}, out<int>{}}, warm_up{ints{1}}));
  const auto memory = must(mgr().make_buffer<std::uint32_t>(std::size_t{1} << 25));
  const ticket control;
  must(ask<buffer<std::uint32_t>>(
      stir, memory, current_device().type == device_type::cpu ? 20'000U : 4'000'000U, control));
  await_start(control);
  for (int i = 0; i < 10; ++i)
    CHECK(must(ask<ints>(small, ints{i})) == ints{i + 1});
  CHECK(to_string(control.status()) == "running");
  control.abort();
  fails(memory.ready(), errc::cancelled, {"aborted"});
}

TEST_CASE("a product has the same bits whole and in slices, and a built-in actor takes a ticket") {
  // A deep product is cut along its depth on a CPU, and along its tiles everywhere.
  constexpr std::size_t side = 520;
  constexpr std::size_t depth = 4200;
  floats a(side * depth);
  floats b(depth * side);
  for (std::size_t i = 0; i < a.size(); ++i) {
    a[i] = static_cast<float>(i * i % 7) - 3;
    b[i] = static_cast<float>(i % 11) - 5;
  }
  const auto gemm = must(mgr().spawn_gemm<float>(ticket{}));
  const auto run = [&](const ticket& control) {
    return ask<matrix<float>>(gemm, 2.0F, matrix<float>{a, side, depth},
                              matrix<float>{b, depth, side}, 3.0F,
                              matrix<float>{floats(side * side, 1), side, side}, control);
  };
  // A repeats after seven rows, and B after eleven columns.
  std::array<std::array<float, 11>, 7> sums{};
  for (std::size_t k = 0; k < depth; ++k)
    for (std::size_t i = 0; i < 77; ++i)
      sums.at(i / 11).at(i % 11) += a[i / 11 * depth + k] * b[k * side + i % 11];
  floats right(side * side);
  for (std::size_t i = 0; i < right.size(); ++i)
    right[i] = 2 * sums.at(i / side % 7).at(i % side % 11) + 3;
  for (int i = 0; i < 3; ++i)
    CHECK(must(run({})).data == right);
  const ticket aborted;
  aborted.abort();
  fails(run(aborted), errc::cancelled);
}

} // namespace
} // namespace test
