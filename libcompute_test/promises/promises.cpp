// Each promise of docs/errors.md, against each kind of actor.

#include "trial.hpp"

#include <nlohmann/json.hpp>

#include <fstream>
#include <set>

namespace test {

namespace {

using namespace std::chrono_literals;

constexpr std::size_t large = 1 << 20;

// -- one answer -----------------------------------------------------------------------------------

void answers_in_order(trial& t) {
  const auto size_of = [](std::int32_t i) {
    return i % 7 == 0 ? large / 8 : static_cast<std::size_t>(i % 5);
  };
  for (std::int32_t i = 0; i < 40; ++i)
    t.send(size_of(i), i);
  for (std::int32_t i = 0; i < 40; ++i)
    t.expect_result(size_of(i), i);
  t.expect_nothing();
}

void survives_bad_requests(trial& t) {
  t.send_bad();
  t.expect_error(errc::invalid_argument);
  t.expect_nothing();
  t.send(3, 2);
  t.expect_result(3, 2);
}

/// Takes the answers to `count` requests of three numbers from 2 on, whose actor has been ended.
void expect_last_answers(trial& t, int count) {
  for (int i = 0; i < count; ++i) {
    const auto answer = t.next();
    expect(answer ? *answer == iota(3, 2) : code_of(answer.error()) == errc::shut_down,
           answer ? "another result came" : compute::to_string(answer.error()));
  }
  t.self->wait_for(t.actor);
  const auto late = post_from<ints>(t.self, t.actor, ints{}).get();
  expect(!late && late.error() == caf::make_error(caf::sec::request_receiver_down),
         "the actor lives");
  expect(!t.self->has_next_message(), "an answer too many came");
}

void answers_when_killed(trial& t) {
  const gate barrier;
  {
    const busy_devices busy{t.on};
    for (int i = 0; i < 10; ++i)
      t.send(3, 2, i % 2 == 0 ? ticket{barrier} : ticket{});
    t.expect_nothing();
    caf::anon_send_exit(t.actor, caf::exit_reason::kill);
  }
  expect_last_answers(t, 10);
}

void answers_when_the_manager_ends(trial& other) {
  world own;
  trial t{own, other.is};
  const gate barrier;
  {
    const busy_devices busy{own};
    for (int i = 0; i < 10; ++i)
      t.send(3, 2, i % 2 == 0 ? ticket{barrier} : ticket{});
    t.expect_nothing();
  }
  own.owner.reset();
  expect_last_answers(t, 10);
}

void refuses_at_once(trial& t) {
  {
    const busy_devices busy{t.on};
    t.send(3, 2);
    t.send_bad();
    t.expect_error(errc::invalid_argument);
  }
  t.expect_result(3, 2);
}

void counts_anonymous_failures(trial& t) {
  const auto count = [&] { return t.owner().statistics().anonymous_failures; };
  const auto before = count();
  t.send_bad(true);
  t.expect_soon([&] { return count() > before; }, "the failure was not counted");
  t.expect_nothing();
  expect(count() == before + 1, "the failure was counted twice");
}

void names_requests_in_the_trace(trial& other) {
  const temporary_folder folder;
  {
    world own{folder.path / "trace.json"};
    const trial t{own, other.is};
  }
  std::set<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator{folder.path})
    for (const auto& event : nlohmann::json::parse(std::ifstream{file.path()}))
      if (event["ph"] == "b")
        names.insert(event["name"].get<std::string>());
  const std::array labels{"kernel 'sum'", "matvec", "transform",    "pipeline",
                          "pipeline",     "replay", "kernel 'sum'", "kernel 'sum'"};
  expect(names == std::set<std::string>{labels.at(static_cast<std::size_t>(other.is)), "wait"},
         "the names are " + nlohmann::json(names).dump());
}

// -- limits ---------------------------------------------------------------------------------------

void expect_room_for(trial& t, std::int32_t count, std::size_t size) {
  {
    const busy_devices busy{t.on};
    for (std::int32_t i = 0; i <= count; ++i)
      t.send(size, i);
    t.expect_error(errc::overloaded);
  }
  for (std::int32_t i = 0; i < count; ++i)
    t.expect_result(size, i);
  t.expect_nothing();
}

void limits_requests(trial& t) {
  t.spawn({.requests = 3});
  expect_room_for(t, 3, 3);
}

void limits_bytes_but_for_one_request(trial& t) {
  t.spawn({.bytes = 100});
  expect_room_for(t, 1, 1000);
}

void limits_a_slow_branch(trial& t) {
  std::promise<void> release;
  pipeline_builder<ints, ints, ticket> builder;
  const auto [x, y] = builder.inputs();
  const auto slow = builder.add(
      "slow",
      [released = release.get_future().share()](ints values) {
        released.wait();
        return values;
      },
      x);
  const auto failing = builder.add(
      "failing",
      [](const ints&) -> caf::expected<ints> { return make_error(errc::unsupported, ""); }, y);
  const auto both = builder.add(
      "both", [](ints first, const ints&) { return first; }, slow, failing);
  t.actor = caf::actor_cast<caf::actor>(
      must(t.owner().spawn(builder.finish(both), limits{.requests = 4})));
  // The slow branch goes on when this has ended, also by an exception.
  const auto guard = std::move(release);
  for (int i = 0; i < 20; ++i) {
    t.send(3, 2);
    if (const auto answer = t.next(); !answer && code_of(answer.error()) == errc::overloaded)
      return;
  }
  expect(false, "the slow branch took all requests");
}

// -- tickets --------------------------------------------------------------------------------------

/// Gives a ticket a deadline that is near.
ticket brief(ticket control) {
  control.set_deadline(std::chrono::steady_clock::now() + 100ms);
  return control;
}

void holds_requests_at_a_gate(trial& t) {
  const gate barrier;
  t.send(3, 2, ticket{barrier});
  t.send(3, 5);
  t.expect_result(3, 5);
  barrier.open();
  t.expect_result(3, 2);
  t.expect_nothing();
}

void cancels_at_a_gate(trial& t) {
  const gate barrier;
  const ticket held{barrier};
  t.send(3, 2, held);
  t.send(3, 2, ticket{barrier});
  t.expect_nothing();
  held.cancel();
  t.expect_error(errc::cancelled);
  barrier.cancel();
  t.expect_error(errc::cancelled);
  t.expect_nothing();
}

void expires_at_a_gate(trial& t) {
  const gate barrier;
  t.send(3, 2, brief(ticket{barrier}));
  t.expect_error(errc::deadline_exceeded);
  t.expect_nothing();
}

/// Sends a request with `control` behind many others, which wait for the busy devices.
void send_behind_others(trial& t, const ticket& control) {
  for (int i = 0; i < 8; ++i) {
    t.send(3, 2);
    t.expect_nothing();
  }
  t.send(3, 2, control);
}

void cancels_behind_long_work(trial& t) {
  const busy_devices busy{t.on};
  const ticket waiting;
  send_behind_others(t, waiting);
  t.expect_nothing();
  waiting.cancel();
  t.expect_error(errc::cancelled);
}

void expires_behind_long_work(trial& t) {
  const busy_devices busy{t.on};
  send_behind_others(t, brief({}));
  t.expect_error(errc::deadline_exceeded);
}

/// Calls `change` with the ticket of a request that waits, which must then fail with `code`.
template <class Change>
void expect_to_drop(trial& t, errc code, Change change) {
  const busy_devices busy{t.on};
  const ticket waiting;
  send_behind_others(t, waiting);
  // This refusal comes from where the request waits.
  t.send_bad();
  t.expect_error(errc::invalid_argument);
  change(waiting);
  t.expect_error(code);
}

void expires_by_a_later_deadline(trial& t) {
  expect_to_drop(t, errc::deadline_exceeded, brief);
}

void aborts_behind_long_work(trial& t) {
  expect_to_drop(t, errc::cancelled, [](const ticket& x) { x.abort(); });
}

void misses_a_finish_time(trial& t) {
  expect_to_drop(t, errc::deadline_exceeded,
                 [](const ticket& x) { x.finish_by(std::chrono::steady_clock::now() + 20ms); });
}

/// A node takes eight large requests at a time. The others have only been offered, or not even
/// that.
void drops_requests_on_their_way(trial& t) {
  {
    const busy_devices busy{t.on};
    const std::array<ticket, 14> tickets{};
    for (std::size_t i = 0; i < tickets.size(); ++i)
      t.send(large / 8, static_cast<std::int32_t>(i), tickets.at(i));
    t.send_bad();
    t.expect_error(errc::invalid_argument);
    for (auto i = tickets.size(); i-- > 8;) {
      if (i % 2 == 0)
        tickets.at(i).cancel();
      else
        brief(tickets.at(i));
      t.expect_error(i % 2 == 0 ? errc::cancelled : errc::deadline_exceeded);
    }
  }
  for (std::int32_t i = 0; i < 8; ++i)
    t.expect_result(large / 8, i);
  t.expect_nothing();
}

void refuses_behind_a_backlog(trial& t) {
  using number = std::int32_t;
  const auto sum = must(
      t.owner().spawn(cluster_kernels, "sum", in<number>{}, in<number>{3}, out<number>{}, t.place));
  {
    const busy_devices busy{t.on};
    for (number i = 0; i < 20; ++i)
      detail::send(t.self, sum, iota(3, i), ints(3));
    detail::send(t.self, sum, ints(3), ints(2));
    t.expect_error(errc::invalid_argument);
  }
  for (number i = 0; i < 20; ++i)
    t.expect_result(3, i);
}

void expect_to_pass(trial& t, int gated, std::size_t size) {
  const gate barrier;
  for (int i = 0; i < gated; ++i)
    t.send(size, 2, ticket{barrier});
  t.send(size, 5);
  t.expect_result(size, 5);
}

void passes_many_gated_requests(trial& t) {
  expect_to_pass(t, 300, 3);
}

void passes_large_gated_requests(trial& t) {
  expect_to_pass(t, 10, large / 8);
}

template <class Send>
void expect_to_free_expired(trial& t, Send send) {
  // A GPU's pinned memory is not on the heap.
  const auto used = [&] {
    const auto pooled =
        t.owner().statistics().host_bytes_in_use + t.on.serving.mgr.statistics().host_bytes_in_use;
    return heap_bytes() + static_cast<std::ptrdiff_t>(pooled);
  };
  const auto before = used();
  for (int i = 0; i < 16; ++i)
    send();
  for (int i = 0; i < 16; ++i)
    t.expect_error(errc::deadline_exceeded);
  t.expect_nothing();
  t.expect_soon([&] { return used() - before < 32 << 20; }, "the arrays are still there");
}

void frees_what_expires_at_a_gate(trial& t) {
  const gate barrier;
  expect_to_free_expired(t, [&] { t.send(large / 2, 0, brief(ticket{barrier})); });
}

// -- buffers behind a gate ------------------------------------------------------------------------

/// A buffer of zeros whose next change waits for a gate. The trial's actor now adds an array to a
/// buffer, as a kernel or, in a pipeline, before a host function.
struct gated_buffer {
  gated_buffer(trial& t, target home)
      : held{must(t.owner().make_buffer(ints(large), home))}, other{must(t.owner().make_buffer(
                                                                  ints(large), t.place))} {
    using number = std::int32_t;
    const auto& owner = t.owner();
    const auto change =
        must(owner.spawn(cluster_kernels, "add", in_out<int_buffer>{}, fixed{0}, ticket{}, home));
    const auto sum = must(owner.spawn(cluster_kernels, "sum", in<number>{}, in<int_buffer>{},
                                      out<number>{}, ticket{}, t.place));
    must(post_from<ints>(t.self, sum, ints{1}, other, ticket{}).get());
    must(post_from<int_buffer>(t.self, change, held, ticket{}).get());
    must(held.ready());
    must(post_from<int_buffer>(t.self, change, held, ticket{barrier}).get());
    t.actor = caf::actor_cast<caf::actor>(sum);
    if (t.is == kind::with_function)
      t.actor = caf::actor_cast<caf::actor>(must(owner.spawn(with_function(sum))));
  }

  template <class Handle>
  static pipeline<std::tuple<ints, int_buffer, ticket>, std::tuple<ints>>
  with_function(const Handle& sum) {
    pipeline_builder<ints, int_buffer, ticket> builder;
    const auto [x, y] = builder.inputs();
    return builder.finish(builder.add(
        "unchanged", [](ints z) { return z; }, builder.add("sum", sum, x, y)));
  }

  gate barrier;
  int_buffer held;
  int_buffer other;
};

void frees_what_expires_at_a_buffer(trial& t) {
  const gated_buffer x{t, t.place};
  expect_to_free_expired(t, [&] { detail::send(t.self, t.actor, ints(large), x.held, brief({})); });
}

void expect_to_pass(trial& t, const gated_buffer& x, std::size_t size) {
  detail::send(t.self, t.actor, iota(size, 5), x.other, ticket{});
  t.expect_result(size, 5);
}

void passes_requests_for_a_buffer(trial& t) {
  const gated_buffer x{t, t.place};
  for (int i = 0; i < 300; ++i)
    detail::send(t.self, t.actor, ints(3), x.held, ticket{});
  expect_to_pass(t, x, 3);
}

void passes_large_writes(trial& t) {
  const gated_buffer x{t, t.place};
  // They are more than a connection offers at once, so some arrive before the request is offered.
  for (int i = 0; i < 48; ++i)
    std::ignore = x.held.write(ints(large / 8));
  expect_to_pass(t, x, large / 4);
}

void passes_a_buffer_that_must_move(trial& t) {
  const gated_buffer x{t, two_devices(t.owner()).second};
  detail::send(t.self, t.actor, ints(3), x.held, ticket{});
  expect_to_pass(t, x, 3);
}

/// Has `place` change a buffer that waits for a gate at `home`, and opens that after the answer.
void expect_to_admit_a_move(trial& t, target home, target place) {
  const gated_buffer x{t, home};
  const auto add =
      must(t.owner().spawn(cluster_kernels, "add", in_out<int_buffer>{}, fixed{4}, place));
  const auto sum = must(t.owner().spawn(cluster_kernels, "sum", in<std::int32_t>{},
                                        in<int_buffer>{}, out<std::int32_t>{}, place));
  must(post_from<int_buffer>(t.self, add, x.held).get());
  detail::send(t.self, sum, iota(3, 1), x.held);
  detail::send(t.self, sum, iota(3, 1), x.other);
  t.expect_result(3, 1);
  x.barrier.open();
  t.expect_result(3, 5);
  expect(must(x.held.read()) == ints(large, 4), "the buffer has other contents");
}

void admits_a_move_to_its_place(trial& t) {
  expect_to_admit_a_move(t, two_devices(t.owner()).second, t.place);
}

void admits_a_move_from_its_place(trial& t) {
  expect_to_admit_a_move(t, t.place, two_devices(t.owner()).second);
}

void fails_a_move_with_its_gate(trial& t) {
  const gated_buffer x{t, two_devices(t.owner()).second};
  detail::send(t.self, t.actor, ints(3), x.held, ticket{});
  expect_to_pass(t, x, 3);
  x.barrier.cancel();
  t.expect_error(errc::cancelled);
  t.expect_nothing();
}

void keeps_order_after_a_gate(trial& t) {
  const gated_buffer x{t, t.place};
  const auto size_of = [](std::int32_t i) { return i % 2 == 0 ? large : 3; };
  {
    const busy_devices busy{t.on};
    x.barrier.open();
    for (std::int32_t i = 0; i < 8; ++i) {
      detail::send(t.self, t.actor, iota(size_of(i), i), x.held, ticket{});
      t.expect_nothing();
    }
  }
  for (std::int32_t i = 0; i < 8; ++i)
    t.expect_result(size_of(i), i);
}

// -- the table ------------------------------------------------------------------------------------

constexpr std::array kind_names{
    "kernel", "built-in", "transform", "fused pipeline", "pipeline with a host function",
    "replay", "group",    "node"};

struct promise {
  const char* name;
  void (*check)(trial&);
  /// For each kind: `+` if it must keep the promise, and a space if the promise is not about it.
  std::string_view cells;
};

// clang-format off
#define PROMISE(check, cells) promise{#check, check, cells}
constexpr std::array promises{
    //                                         kbtfprgn
    PROMISE(answers_in_order,                 "++++++++"),
    PROMISE(survives_bad_requests,            "++++++++"),
    PROMISE(answers_when_killed,              "++++++++"),
    PROMISE(answers_when_the_manager_ends,    "++++++++"),
    PROMISE(refuses_at_once,                  "++++++++"),
    PROMISE(refuses_behind_a_backlog,         "+     ++"),
    PROMISE(counts_anonymous_failures,        "++++++++"),
    PROMISE(names_requests_in_the_trace,      "++++++++"),
    PROMISE(limits_requests,                  "++++++++"),
    PROMISE(limits_bytes_but_for_one_request, "++++++++"),
    PROMISE(limits_a_slow_branch,             "    +   "),
    PROMISE(holds_requests_at_a_gate,         "++++++++"),
    PROMISE(cancels_at_a_gate,                "++++++++"),
    PROMISE(expires_at_a_gate,                "++++++++"),
    PROMISE(cancels_behind_long_work,         "++++++++"),
    PROMISE(expires_behind_long_work,         "++++++++"),
    PROMISE(passes_many_gated_requests,       "++++++++"),
    PROMISE(passes_large_gated_requests,      "++++++++"),
    PROMISE(expires_by_a_later_deadline,      "++++++++"),
    PROMISE(aborts_behind_long_work,          "++++++++"),
    PROMISE(misses_a_finish_time,             "++++++++"),
    PROMISE(drops_requests_on_their_way,      "       +"),
    PROMISE(frees_what_expires_at_a_gate,     "++++++++"),
    PROMISE(frees_what_expires_at_a_buffer,   "+   +  +"),
    PROMISE(passes_requests_for_a_buffer,     "+   + ++"),
    PROMISE(passes_large_writes,              "+      +"),
    PROMISE(passes_a_buffer_that_must_move,   "+     ++"),
    PROMISE(admits_a_move_to_its_place,       "+     ++"),
    PROMISE(admits_a_move_from_its_place,     "+     ++"),
    PROMISE(fails_a_move_with_its_gate,       "+     ++"),
    PROMISE(keeps_order_after_a_gate,         "+   +  +"),
};
// clang-format on

TEST_CASE("each kind of actor keeps each promise") {
  world on;
  for (const auto& row : promises) {
    for (std::size_t column = 0; column < kind_names.size(); ++column) {
      if (row.cells.at(column) == ' ')
        continue;
      trial t{on, static_cast<kind>(column)};
      std::string breach;
      try {
        row.check(t);
      } catch (const broken_promise& cause) {
        breach = cause.what();
      }
      CHECK_MESSAGE(breach.empty(), std::string{row.name}, ", ", std::string{kind_names.at(column)},
                    ": ", breach);
    }
  }
}

} // namespace

} // namespace test
