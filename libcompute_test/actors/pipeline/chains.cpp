#include "actors/stages.hpp"

#include <future>

namespace test {
namespace {

using on_device = buffer<int>;

/// What the manager does while `work` runs.
template <class Work>
statistics during(Work work) {
  const auto before = mgr().statistics();
  work();
  auto after = mgr().statistics();
  after.bytes_uploaded -= before.bytes_uploaded;
  after.bytes_downloaded -= before.bytes_downloaded;
  return after;
}

auto subtracter() {
  return must(mgr().spawn(stage_kernels, "subtract", in<int>{}, in<on_device>{}, out<int>{}));
}

TEST_CASE("a chain of stages in all forms keeps its intermediates on the device") {
  const actor_of<ints(ints)> whole =
      must(mgr().spawn(chain(adder(1), scaler(2), adder<host_array<int>, on_device>(3),
                             scaler<on_device>(5), scaler(-1), adder(7))));
  for (const std::size_t size : {0U, 1U, 257U, 300'007U}) {
    const auto moved = during([&] {
      CHECK(must(ask<ints>(whole, iota<int>(size))) ==
            tabulate(size, [](int x) { return 7 - 5 * (2 * (x + 1) + 3); }));
    });
    CHECK(moved.bytes_uploaded <= size * sizeof(int));
    CHECK(moved.bytes_downloaded <= size * sizeof(int));
  }
}

TEST_CASE("requests of the same and of other sizes and scalars each get their own result") {
  const auto add = must(mgr().spawn(stage_kernels, "add", in<int>{}, out<int>{}, scalar<int>{}));
  const auto inner = must(mgr().spawn(chain(add, scaler(2))));
  for (const auto& whole : {inner, must(mgr().spawn(chain(inner, adder(0), adder(0))))}) {
    int first = 0;
    for (const auto& [size, x] :
         {std::pair{3U, 1}, {3U, 1}, {3U, 2}, {4U, 2}, {70'000U, 2}, {70'000U, 2}}) {
      const auto start = ++first + x;
      CHECK(must(ask<ints>(whole, iota(size, first), x)) ==
            tabulate(size, [=](int i) { return 2 * (i + start); }));
    }
  }
}

TEST_CASE("a long chain reuses memory, and so fits a small device") {
  test_system small{[](auto& config) { config.set("compute.memory-limit", 5 << 20); }};
  const auto add = adder<int, on_device>(1, small.mgr);
  pipeline_builder<ints> builder;
  auto value = builder.add("first", add, std::get<0>(builder.inputs()));
  for (int i = 0; i < 20; ++i)
    value = builder.add("next", add, value);
  const auto whole = must(small.mgr.spawn(builder.finish(value.as<ints>())));
  CHECK(must(post_from<ints>(small.self, whole, iota<int>(1 << 18)).get()) == iota(1 << 18, 21));
}

TEST_CASE("values fan out and in, and a stage that changes one leaves the others' alone") {
  pipeline_builder<ints> builder;
  const auto [x] = builder.inputs();
  const auto tripled = builder.add("triple", scaler(3), x);
  const auto sixfold = builder.add("double", scaler<on_device>(2), tripled);
  const auto difference = builder.add("subtract", subtracter(), sixfold, x);
  const auto whole = must(
      mgr().spawn(builder.finish(difference, tripled.as<on_device>(), difference.as<on_device>())));
  for (const std::size_t size : {3U, 100'003U}) {
    const auto [host, kept, copy] =
        must(ask<std::tuple<ints, on_device, on_device>>(whole, iota<int>(size)));
    CHECK(host == tabulate(size, [](int i) { return 5 * i; }));
    CHECK(must(kept.read()) == tabulate(size, [](int i) { return 3 * i; }));
    CHECK(must(copy.read()) == host);
  }
}

TEST_CASE("a buffer in the request is changed only by a stage that takes it as a buffer") {
  const auto values = must(mgr().make_buffer(ints{1, 2}));
  pipeline_builder<on_device> builder;
  const auto same =
      builder.add("by reference", scaler<on_device>(2), std::get<0>(builder.inputs()));
  const auto whole = must(mgr().spawn(builder.finish(builder.add("by value", scaler(10), same))));
  CHECK(must(ask<ints>(whole, values)) == ints{20, 40});
  CHECK(must(values.read()) == ints{2, 4});
}

TEST_CASE("host functions, ordinary actors and other managers' actors are stages") {
  const auto length =
      caf::actor_cast<actor_of<int(std::string)>>(spawn_function([](caf::event_based_actor*) {
        return caf::behavior{[](const std::string& text) { return static_cast<int>(text.size()); }};
      }));
  const manager other{shared().system, std::to_string(current_device().index)};
  const auto add =
      must(mgr().spawn(stage_kernels, "add", in<on_device>{}, out<int>{}, scalar<int>{}));
  pipeline_builder<std::string, ints> builder;
  const auto [text, x] = builder.inputs();
  const auto reversed = builder.add(
      "reverse",
      [](const host_array<int>& values) {
        return ints(std::reverse_iterator{values.end()}, std::reverse_iterator{values.begin()});
      },
      builder.add("scale", scaler<on_device>(2), x));
  const auto sum = builder.add("add", add, reversed, builder.add("length", length, text));
  const auto last = builder.add("foreign", adder(100, other), sum);
  const auto whole = must(mgr().spawn(builder.finish(last.as<on_device>(), x, text)));

  std::vector<decltype(post<std::tuple<on_device, ints, std::string>>(whole, std::string{},
                                                                      ints{}))>
      answers;
  answers.reserve(600);
  for (int i = 0; i < 600; ++i)
    answers.push_back(
        post<std::tuple<on_device, ints, std::string>>(whole, std::string{"four"}, ints{i, 1}));
  for (int i = 0; i < 600; ++i) {
    const auto [result, input, name] = must(answers.begin()[i].get());
    CHECK(must(result.read()) == ints{106, 2 * i + 104});
    CHECK(input == ints{i, 1});
    CHECK(name == "four");
  }
}

TEST_CASE("size functions and trimmed outputs work inside a pipeline") {
  const auto keep = must(mgr().spawn(stage_kernels, "keep_below", in<int>{},
                                     out<int>{}.trimmed_by(2), scratch<unsigned>{1}, fixed{6}));
  const auto half_of = [](const auto& values) { return nd_range{.global = {values.size() / 2}}; };
  const auto resident = must(mgr().spawn(
      stage_kernels, "add", [=](const on_device& x) { return half_of(x); }, in<on_device>{},
      out<int>{}, fixed{10}));
  const auto on_host = must(mgr().spawn(
      stage_kernels, "add", [=](const ints& x) { return half_of(x); }, in<int>{}, out<int>{},
      fixed{0}));
  CHECK(must(ask<ints>(must(mgr().spawn(chain(adder(0), on_host, keep, resident))),
                       iota<int>(20))) == ints{10, 11, 12});
  CHECK(must(ask<ints>(must(mgr().spawn(chain(adder(0), keep))), iota<int>(20))) == iota<int>(6));
}

TEST_CASE("images stay on the device between stages") {
  const auto flip = must(
      mgr().spawn(stage_kernels, "flip", in<host_image>{}, fixed{sampler{}}, out<host_image>{}));
  auto picture = must(mgr().make_host_image({{3, 2}, {channel_order::gray}}, 4));
  std::fill(picture.bytes().begin(), picture.bytes().end(), std::byte{5});
  const auto moved = during([&] {
    const auto result = must(ask<host_image>(must(mgr().spawn(chain(flip, flip, flip))), picture));
    CHECK(std::vector(result.bytes().begin(), result.bytes().end()) ==
          std::vector(6, std::byte{250}));
  });
  CHECK(moved.bytes_downloaded == 6);
}

TEST_CASE("the built-in algorithms are stages") {
  const auto matmul = must(mgr().spawn_matmul<int>());
  const auto sum = must(mgr().spawn_reduce<int>(reduce_op::sum));
  const auto whole = must(mgr().spawn(chain(matmul, adder(1), sum)));
  const matrix<int> square{{1, 2, 3, 4}, 2, 2};
  const auto moved = during([&] { CHECK(must(ask<int>(whole, square, square)) == 58); });
  CHECK(moved.bytes_downloaded == sizeof(int));
  const auto odd = must(mgr().spawn_filter<int>("x % 2 != 0"));
  CHECK(must(ask<int>(must(mgr().spawn(chain(matmul, odd, sum))), square, square)) == 22);
}

TEST_CASE("a failure names its stage, once, and the pipeline goes on") {
  const auto picky = must(mgr().spawn(stage_kernels, "add", in<int>{2}, out<int>{}, fixed{0}));
  const auto moody = [](ints values) -> caf::expected<ints> {
    if (values.at(2) < 0)
      return make_error(errc::invalid_argument, "negative");
    return values;
  };
  pipeline_builder<ints> builder;
  const auto checked = builder.add("picky", picky, std::get<0>(builder.inputs()));
  const auto fused = must(mgr().spawn(builder.finish(checked)));
  const auto left = builder.add("moody", moody, checked);
  const auto right = builder.add("moody too", moody, checked);
  const auto whole =
      must(mgr().spawn(builder.finish(builder.add("join", subtracter(), left, right))));
  fails(ask<ints>(fused, ints{1}), errc::invalid_argument, {"stage 'picky'", "at least 2"});
  fails(ask<ints>(whole, ints{1}), errc::invalid_argument, {"stage 'picky'", "at least 2"});
  fails(ask<ints>(whole, ints{1, 2}), errc::function_failed, {"stage 'moody"});
  auto& self = shared().self;
  detail::send(self, whole, ints{1, 2, -3});
  detail::send(self, whole, ints{1, 2, 3});
  self->receive([](ints&) { FAIL_CHECK("a result"); },
                [](caf::error& error) {
                  check_error(error, errc::invalid_argument, {"'moody", "negative"});
                });
  self->receive(
      [](ints& result) {
        CHECK(result == ints{0, 0, 0});
      },
      [](caf::error&) { FAIL_CHECK("a second error"); });

  pipeline_builder<ints> other;
  fails(mgr().spawn(other.finish(checked)), errc::invalid_argument, {"another pipeline"});
  fails(mgr().spawn(chain(actor_of<ints(ints)>{})), errc::invalid_argument, {"null"});
}

TEST_CASE("a stage that ends while it owes an answer fails the request") {
  const auto spawn_quitter = [] {
    return caf::actor_cast<actor_of<ints(ints)>>(
        spawn_function([](caf::event_based_actor* self) -> caf::behavior {
          return {[self](const ints&) {
            self->make_response_promise();
            self->quit();
          }};
        }));
  };
  const auto whole = must(mgr().spawn(chain(adder(1), spawn_quitter())));
  for (int turn = 0; turn < 2; ++turn) {
    const auto answer = ask<ints>(whole, ints{1});
    REQUIRE(!answer);
    CHECK(compute::to_string(answer.error()).find("stage '2'") != std::string::npos);
  }
  CHECK(!stream_through(
             shared().system, spawn_quitter(), [] { return std::optional{ints{1}}; },
             [](const ints&) {})
             .get());
}

TEST_CASE("a plain send that has no result gets no message") {
  const auto memory = must(mgr().make_buffer<int>(1));
  const auto put =
      must(mgr().spawn(stage_kernels, "scale", nd_range{{1}}, fixed{memory}, scalar<int>{}));
  caf::scoped_actor self{shared().system};
  detail::send(self, put, 2);
  must(post_from<void>(self, put, 2).get());
  CHECK(self->mailbox().empty());
}

#ifndef COMPUTE_HAS_FLOWS
TEST_CASE("CAF's own composition passes results and errors on") {
  const auto demanding = must(mgr().spawn(stage_kernels, "add", in<int>{2}, out<int>{}, fixed{1}));
  CHECK(must(ask<ints>(adder(2) * demanding, ints{1, 2})) == ints{4, 5});
  fails(ask<ints>(adder(2) * demanding, ints{1}), errc::invalid_argument, {"'add'"});
  caf::scoped_actor self{shared().system};
  caf::anon_send(caf::actor_cast<caf::actor>(self) * caf::actor_cast<caf::actor>(demanding),
                 ints{1, 2});
  self->receive([](const ints& result) { CHECK(result == ints{2, 3}); });
}
#endif

TEST_CASE("tickets hold and cancel a pipeline's requests, and killing it answers them") {
  for (const bool with_function : {false, true}) {
    pipeline_builder<ints, ticket> builder;
    auto value = builder.add("add", adder(1), std::get<0>(builder.inputs()));
    if (with_function)
      value = builder.add(
          "pass", [](ints values) { return values; }, value);
    const auto whole = must(mgr().spawn(builder.finish(value)));
    const gate opened;
    const gate shut;
    const ticket first{opened};
    const ticket second{shut};
    auto served = post<ints>(whole, ints{1}, first);
    auto cancelled = post<ints>(whole, ints{2}, second);
    auto killed = post<ints>(whole, ints{3}, ticket{shut});
    CHECK(must(ask<ints>(whole, ints{4}, ticket{})) == ints{5});
    CHECK(to_string(first.status()) == "queued");
    opened.open();
    CHECK(must(served.get()) == ints{2});
    CHECK(to_string(first.status()) == "complete");
    second.cancel();
    fails(cancelled.get(), errc::cancelled);
    caf::anon_send_exit(whole, caf::exit_reason::kill);
    fails(killed.get(), errc::shut_down);
  }
}

TEST_CASE("a pipeline prints itself as Graphviz") {
  pipeline_builder<ints> builder;
  const auto sum = builder.add("say \"one\"", adder(1), std::get<0>(builder.inputs()));
  const auto size = builder.add(
      "size", [](const ints& values) { return static_cast<int>(values.size()); }, sum);
  CHECK(builder.finish(size).graphviz() == R"(digraph pipeline {
  rankdir=LR;
  request [shape=plaintext];
  reply [shape=plaintext];
  stage1 [label="say \"one\"", shape=box];
  request -> stage1 [label="std::vector<int>"];
  stage2 [label="size", shape=ellipse];
  stage1 -> stage2 [label="std::vector<int>"];
  stage2 -> reply [label="int"];
}
)");
}

} // namespace
} // namespace test
