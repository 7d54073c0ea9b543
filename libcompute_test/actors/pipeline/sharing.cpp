// Tickets, priorities, order and limits in pipelines that are not one job.

#include "actors/pipeline/turnstile.hpp"

#include <thread>

namespace test {
namespace {

std::chrono::steady_clock::time_point soon() {
  return std::chrono::steady_clock::now() + std::chrono::milliseconds{20};
}

ticket with_priority(priority level) {
  ticket control;
  control.set_priority(level);
  return control;
}

TEST_CASE("a request that waits for a busy host function is dropped at once") {
  const turnstile slow;
  correspondent client{must(mgr().spawn(ticket_chain(slow.function(), adder(10))))};
  client.send({1});
  slow.await_calls(1);
  // The last of these wait for a place in the pipeline, and the first for the function.
  std::vector<ticket> waiting(300);
  for (const auto& next : waiting)
    client.send({2}, next);
  client.send({3});
  client.sync();
  for (const std::size_t first : {297U, 0U}) {
    CHECK(waiting[first].status() == ticket_status::queued);
    CHECK(waiting[first].cancel());
    fails(client.next(), errc::cancelled, {"pipeline"});
    CHECK(waiting[first].status() == ticket_status::failed);
    waiting[first + 1].set_deadline(soon());
    fails(client.next(), errc::deadline_exceeded, {"had not started"});
    waiting[first + 2].finish_by(soon());
    fails(client.next(), errc::deadline_exceeded, {"had not finished"});
  }
  for (std::size_t i = 3; i < 297; ++i) {
    waiting[i].abort();
    fails(client.next(), errc::cancelled, {"aborted"});
  }
  slow.open();
  CHECK(must(client.next()) == ints{11});
  CHECK(must(client.next()) == ints{13});
  CHECK(slow.seen() == ints{1, 3});
}

TEST_CASE("a request that expires before a busy host function frees its array") {
  const turnstile slow;
  correspondent client{must(mgr().spawn(ticket_chain(slow.function()), limits{.requests = 2}))};
  client.send({1});
  slow.await_calls(1);
  const auto before = heap_bytes();
  for (int i = 0; i < 8; ++i) {
    const ticket control;
    control.set_deadline(soon());
    client.send(ints(1 << 20), control);
    fails(client.next(), errc::deadline_exceeded);
  }
  client.sync();
  CHECK(heap_bytes() - before < 8 << 20);
}

TEST_CASE("once a stage has started, neither cancel nor a deadline drops the later ones") {
  const turnstile slow;
  correspondent client{must(mgr().spawn(ticket_chain(adder(1), slow.function(), adder(10))))};
  client.send({1});
  slow.await_calls(1);
  const ticket control;
  client.send({2}, control);
  while (control.status() == ticket_status::queued)
    std::this_thread::yield();
  CHECK_FALSE(control.cancel());
  control.set_deadline(std::chrono::steady_clock::now());
  client.sync();
  CHECK(control.status() == ticket_status::running);
  slow.open();
  CHECK(must(client.next()) == ints{12});
  CHECK(must(client.next()) == ints{13});
  CHECK(control.status() == ticket_status::complete);
}

TEST_CASE("an abort and a finish time stop a request between its stages") {
  for (const bool aborts : {true, false}) {
    const turnstile slow;
    const turnstile last;
    last.open();
    correspondent client{
        must(mgr().spawn(ticket_chain(slow.function(), adder(10), last.function())))};
    const ticket control;
    client.send({1}, control);
    slow.await_calls(1);
    if (aborts)
      control.abort();
    else
      control.finish_by(soon());
    fails(client.next(), aborts ? errc::cancelled : errc::deadline_exceeded);
    slow.open();
    client.send({2});
    CHECK(must(client.next()) == ints{12});
    CHECK(last.seen() == ints{12});
    CHECK(control.status() == ticket_status::failed);
  }
}

TEST_CASE("a ticket reaches into a stage that takes one") {
  const turnstile slow;
  const auto inner = must(mgr().spawn(ticket_chain(slow.function())));
  correspondent client{must(mgr().spawn(ticket_chain(inner, adder(10))))};
  const ticket running;
  client.send({1}, running);
  slow.await_calls(1);
  const ticket cancelled;
  const ticket expiring;
  client.send({2}, cancelled);
  client.send({3}, expiring);
  client.sync();
  CHECK_FALSE(running.cancel());
  CHECK(cancelled.cancel());
  fails(client.next(), errc::cancelled, {"stage '1'"});
  expiring.set_deadline(soon());
  fails(client.next(), errc::deadline_exceeded, {"stage '1'"});
  slow.open();
  CHECK(must(client.next()) == ints{11});
  CHECK(slow.seen() == ints{1});
}

TEST_CASE("a host function takes higher priorities first, and starves none") {
  const turnstile slow;
  correspondent client{must(mgr().spawn(ticket_chain(slow.function()), priority::low))};
  client.send({0});
  slow.await_calls(1);
  client.send({1});
  client.send({2});
  client.send({50}, with_priority(priority::normal));
  for (int i = 100; i < 118; ++i)
    client.send({i}, with_priority(priority::high));
  client.sync();
  slow.open();
  ints answers;
  for (int i = 0; i < 22; ++i)
    answers.push_back(must(client.next()).at(0));
  CHECK(answers == ints{0,   100, 101, 102, 103, 104, 105, 106, 107, 1,   50,
                        108, 109, 110, 111, 112, 113, 114, 2,   115, 116, 117});
  CHECK(slow.seen() == answers);
}

TEST_CASE("a high priority passes the requests that wait for a place in the pipeline") {
  const turnstile slow;
  correspondent client{must(mgr().spawn(ticket_chain(slow.function())))};
  for (int i = 0; i < 300; ++i)
    client.send({i});
  slow.await_calls(1);
  client.send({1000}, with_priority(priority::high));
  client.sync();
  slow.open();
  auto wanted = iota<int>(300);
  wanted.insert(wanted.begin() + 1, 1000);
  for (const auto number : wanted)
    REQUIRE(must(client.next()) == ints{number});
}

TEST_CASE("a stage's refusal passes earlier results, and a host function's error does not") {
  const turnstile first;
  const turnstile slow;
  first.open();
  const auto takes_two = must(mgr().spawn(stage_kernels, "add", in<int>{2}, out<int>{}, fixed{10}));
  const auto pipe = must(mgr().spawn(ticket_chain(first.function(), takes_two, slow.function())));
  correspondent client{pipe};
  client.send({1, 1});
  slow.await_calls(1);
  client.send({-1, -1});
  client.send({3});
  fails(client.next(), errc::invalid_argument, {"stage '2'", "needs at least 2"});
  client.sync();
  slow.open();
  CHECK(must(client.next()) == ints{11, 11});
  fails(client.next(), errc::invalid_argument, {"stage '1'", "it is negative"});
}

TEST_CASE("a failed request counts against the limits until its last branch has ended") {
  const turnstile slow;
  pipeline_builder<ints, ticket> builder;
  const auto [x] = builder.inputs();
  builder.add("slow", slow.function(), x);
  const auto failing = [](const ints&) -> caf::expected<ints> {
    return make_error(errc::unsupported, "never");
  };
  correspondent client{
      must(mgr().spawn(builder.finish(builder.add("failing", failing, x)), limits{.requests = 2}))};
  for (const auto code : {errc::unsupported, errc::unsupported, errc::overloaded}) {
    client.send({1});
    fails(client.next(), code);
  }
  slow.open();
  slow.await_calls(2);
  client.send({2});
  fails(client.next(), errc::unsupported);
  slow.await_calls(3);
  CHECK(slow.seen() == ints{1, 1, 2});
}

TEST_CASE("requests that a stage holds at a gate hold up no others") {
  using resident = buffer<int>;
  const auto held = must(mgr().make_buffer(ints{100}));
  const auto free = must(mgr().make_buffer(ints{7}));
  const gate barrier;
  must(ask<resident>(
      must(mgr().spawn(stage_kernels, "scale", in_out<resident>{}, fixed{2}, ticket{})), held,
      ticket{barrier}));
  // The pipeline sees neither of the buffers, and the mapping keeps the stage out of its jobs.
  const auto choose = [held, free](ints x) {
    const auto& other = x[0] == 0 ? free : held;
    return std::tuple{std::move(x), other};
  };
  const auto stage = must(mgr().spawn(stage_kernels, "subtract", in<int>{}, in<resident>{},
                                      out<int>{}, map_request{choose}));
  const auto inner = must(mgr().spawn(chain(stage, [](ints x) { return x; })));
  correspondent client{must(mgr().spawn(ticket_chain(inner)))};
  for (int i = 1; i <= 600; ++i)
    client.send({i});
  client.send({0});
  CHECK(must(client.next()) == ints{-7});
  barrier.open();
  ints answers;
  for (int i = 1; i <= 600; ++i)
    answers.push_back(must(client.next()).at(0));
  std::sort(answers.begin(), answers.end());
  CHECK(answers == iota(600, -199));
}

TEST_CASE("a warm-up takes its examples through all stages, and counts as no request") {
  const turnstile middle;
  middle.open();
  const auto inner = must(mgr().spawn(chain([](ints x) { return x; })));
  const auto stages = ticket_chain(adder(1), middle.function(), inner, scaler(2));
  const auto launches = mgr().statistics().launches;
  const auto pipe =
      must(mgr().spawn(stages, warm_up{ints{4}, ticket{}}, warm_up{ints{6, 6}, ticket{}}));
  CHECK(middle.seen() == ints{5, 7});
  CHECK(mgr().statistics().launches == launches + 4);
  CHECK(must(statistics_for(mgr(), pipe)).requests == 0);
  CHECK(must(ask<ints>(pipe, ints{1}, ticket{})) == ints{4});

  fails(mgr().spawn(stages, warm_up{ints{-2}, ticket{}}), errc::invalid_argument,
        {"pipeline: warm_up: stage '2': it is negative"});
  fails(mgr().spawn(stages, warm_up{1.0F}), errc::signature_mismatch, {"pipeline: warm_up"});
  fails(mgr().spawn(stages, batching{.most = 0}), errc::invalid_argument, {"batching"});
}

} // namespace
} // namespace test
