// Tickets and gates.

#include "support/fixture.hpp"

namespace test {
namespace {

using namespace std::chrono_literals;
using cells = std::vector<int>;

constexpr auto sets = "kernel void set(global int* x, int value) { x[get_global_id(0)] = value; }";

struct gated_actors {
  actor_of<buffer<int>(buffer<int>, int, ticket)> resident =
      must(mgr().spawn(sets, "set", in_out<buffer<int>>{}, scalar<int>{}, ticket{}));
  actor_of<cells(cells, int, ticket)> on_host =
      must(mgr().spawn(sets, "set", in_out<int>{}, scalar<int>{}, ticket{}));
  buffer<int> memory = must(mgr().make_buffer(cells{1, 1}));

  /// Also shows that all earlier requests have been admitted.
  void check_unrelated_request() const {
    CHECK(must(ask<cells>(on_host, cells{0}, 5, ticket{})) == cells{5});
  }
};

TEST_CASE_FIXTURE(gated_actors, "a gate holds work back until it opens") {
  must(memory.ready());
  const gate barrier;
  const ticket held{barrier};
  must(ask<buffer<int>>(resident, memory, 7, held));
  auto ordered = memory.read();
  auto waiting = post<cells>(on_host, cells{0}, 8, ticket{barrier});
  check_unrelated_request();
  CHECK(to_string(held.status()) == "queued");
  CHECK(must(memory.read_unordered()) == cells{1, 1});
  barrier.open();
  CHECK(must(std::move(ordered)) == cells{7, 7});
  CHECK(to_string(held.status()) == "complete");
  CHECK(must(waiting.get()) == cells{8});
  CHECK(!held.cancel());
  fails(ask<buffer<int>>(resident, memory, 7, held), errc::invalid_argument, {"ticket"});
  CHECK(to_string(held.status()) == "complete");
}

TEST_CASE_FIXTURE(gated_actors, "a gate that is cancelled or dropped fails its requests") {
  for (const bool dropped : {false, true}) {
    std::optional<gate> barrier{std::in_place};
    const ticket held{*barrier};
    const ticket late{*barrier};
    must(ask<buffer<int>>(resident, memory, 7, ticket{*barrier}));
    auto waiting = post<cells>(on_host, cells{0}, 8, held);
    check_unrelated_request();
    if (dropped)
      barrier.reset();
    else
      barrier->cancel();
    fails(waiting.get(), errc::cancelled, {"gate"});
    CHECK(to_string(held.status()) == "failed");
    fails(ask<cells>(on_host, cells{0}, 8, late), errc::cancelled);
    fails(memory.ready(), errc::cancelled, {"work that failed"});
    must(memory.fill(2));
    CHECK(must(memory.read()) == cells{2, 2});
  }
}

TEST_CASE_FIXTURE(gated_actors, "a ticket cancels its own request, before or after it is sent") {
  const gate barrier;
  const ticket early;
  const ticket held{barrier};
  CHECK(early.cancel());
  fails(ask<cells>(on_host, cells{0}, 1, early), errc::cancelled);
  auto dropped = post<cells>(on_host, cells{0}, 2, held);
  auto kept = post<cells>(on_host, cells{0}, 3, ticket{barrier});
  check_unrelated_request();
  CHECK(held.cancel());
  fails(dropped.get(), errc::cancelled, {"ticket"});
  barrier.open();
  CHECK(must(kept.get()) == cells{3});
}

TEST_CASE_FIXTURE(gated_actors, "a deadline drops work that has not started") {
  const gate barrier;
  const ticket held{barrier};
  const ticket relaxed;
  held.set_deadline(std::chrono::steady_clock::now() + 20ms);
  relaxed.set_deadline(std::chrono::steady_clock::now() + 1h);
  fails(ask<cells>(on_host, cells{0}, 1, held), errc::deadline_exceeded);
  CHECK(must(ask<cells>(on_host, cells{0}, 2, relaxed)) == cells{2});
}

TEST_CASE_FIXTURE(gated_actors, "a gated kernel without a reply answers on admission") {
  const auto set = must(
      mgr().spawn(sets, "set", nd_range{.global = {2}}, fixed{memory}, scalar<int>{}, ticket{}));
  const gate barrier;
  must(ask<void>(set, 3, ticket{barrier}));
  must(ask<void>(set, 4, ticket{}));
  barrier.open();
  CHECK(must(memory.read()) == cells{4, 4});
}

} // namespace
} // namespace test
