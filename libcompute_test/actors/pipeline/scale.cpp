// What many pipelines, many stages and many blocked functions cost.

#include "actors/pipeline/turnstile.hpp"

#include "actors/manager/manager_core.hpp"
#include "support/thread_pool.hpp"

#include <pthread.h>

namespace test {
namespace {

ints unchanged(ints values) {
  return values;
}

std::ptrdiff_t thread_count() {
  return std::distance(std::filesystem::directory_iterator{"/proc/self/task"}, {});
}

/// While it lives, no thread can start, as none gets a stack of the default size.
class no_more_threads {
public:
  no_more_threads() {
    pthread_attr_t huge;
    REQUIRE(pthread_getattr_default_np(&before_) == 0);
    REQUIRE(pthread_attr_init(&huge) == 0);
    REQUIRE(pthread_attr_setstacksize(&huge, std::numeric_limits<std::size_t>::max() / 4) == 0);
    REQUIRE(pthread_setattr_default_np(&huge) == 0);
    pthread_attr_destroy(&huge);
  }

  no_more_threads(const no_more_threads&) = delete;
  no_more_threads& operator=(const no_more_threads&) = delete;

  ~no_more_threads() {
    pthread_setattr_default_np(&before_);
    pthread_attr_destroy(&before_);
  }

private:
  pthread_attr_t before_{};
};

TEST_CASE("without new threads, only a pool that has none refuses work") {
  std::atomic<int> runs{0};
  const auto count_run = [&] { ++runs; };
  compute::detail::thread_pool empty{2};
  compute::detail::thread_pool started{2};
  started.post(count_run);
  {
    const no_more_threads shortage;
    CHECK(!empty.try_post(count_run));
    for (int i = 0; i < 3; ++i)
      CHECK(started.try_post(count_run));
  }
  CHECK(empty.try_post(count_run));
  empty.stop();
  started.stop();
  CHECK(runs == 5);
}

TEST_CASE("host functions have no threads of their own") {
  const auto& owner = mgr();
  const auto before = thread_count();
  std::vector<actor_of<ints(ints)>> pipelines(500);
  for (auto& next : pipelines)
    next = must(owner.spawn(chain(unchanged)));
  CHECK(thread_count() <= before);
  for (const auto& next : pipelines)
    REQUIRE(must(ask<ints>(next, ints{1})) == ints{1});
  CHECK(thread_count() < before + 100);
}

TEST_CASE("any number of host functions may block, and each makes one call at a time") {
  const turnstile all;
  caf::scoped_actor self{shared().system};
  for (int i = 0; i < 50; ++i) {
    const auto pipe = must(mgr().spawn(chain(all.function())));
    detail::send(self, pipe, ints{1});
    detail::send(self, pipe, ints{2});
  }
  all.await_calls(50);
  CHECK(must(ask<ints>(must(mgr().spawn(chain(unchanged))), ints{3})) == ints{3});
  CHECK(all.seen() == ints(50, 1));
  all.open();
  int sum = 0;
  for (int i = 0; i < 100; ++i)
    self->receive([&](const ints& answer) { sum += answer.at(0); });
  CHECK(sum == 150);
}

TEST_CASE("a host function may wait for another, to any depth") {
  actor_of<ints(ints)> inner = adder(1);
  for (int i = 0; i < 30; ++i)
    inner = must(mgr().spawn(chain([inner](ints values) {
      caf::scoped_actor self{shared().system};
      return post_from<ints>(self, inner, std::move(values)).get();
    })));
  CHECK(must(ask<ints>(inner, ints{1})) == ints{2});
}

TEST_CASE("a request without a sender goes through a pipeline that nobody holds") {
  const turnstile first;
  const turnstile last;
  detail::send_anonymously(must(mgr().spawn(chain(first.function(), adder(1), last.function()))),
                           ints{1});
  first.await_calls(1);
  first.open();
  last.await_calls(1);
  CHECK(last.seen() == ints{2});
}

TEST_CASE("a manager ends while a host function blocks, and the actor system waits for that") {
  const auto returned = std::make_shared<std::atomic<bool>>(false);
  {
    test_system own;
    const turnstile slow;
    std::optional<manager> brief{std::in_place, own.system};
    const auto function = [returned, wait = slow.function()](ints values) {
      auto result = wait(std::move(values));
      *returned = true;
      return result;
    };
    auto pending = post_from<ints>(own.self, must(brief->spawn(chain(function))), ints{1});
    slow.await_calls(1);
    brief.reset();
    fails(pending.get(), errc::shut_down);
    CHECK_FALSE(*returned);
  }
  CHECK(*returned);
}

TEST_CASE("without threads a host function's request fails, and later ones succeed") {
  test_system own;
  const turnstile slow;
  const auto blocked = must(own.mgr.spawn(chain(slow.function())));
  const auto other = must(own.mgr.spawn(chain(unchanged)));
  const auto send = [&](const auto& to) { return post_from<ints>(own.self, to, ints{1}); };
  {
    const no_more_threads exhausted;
    fails(send(other).get(), errc::out_of_memory, {"stage '1'", "no more threads"});
    fails(own.mgr.async().make_buffer<int>(1), errc::out_of_memory, {"no more threads"});
  }
  auto first = send(blocked);
  slow.await_calls(1);
  const no_more_threads exhausted;
  fails(send(other).get(), errc::out_of_memory, {"stage '1'", "no more threads"});
  slow.open();
  CHECK(must(first.get()) == ints{1});
  // The thread is free only a moment after its answer.
  auto later = send(other).get();
  for (int tries = 0; !later && tries < 1000; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
    later = send(other).get();
  }
  CHECK(must(later) == ints{1});
}

TEST_CASE("a pipeline's memory is linear in its stages") {
  const auto add = adder(1);
  constexpr int pairs = 1500;
  pipeline_builder<ints> builder;
  auto [value] = builder.inputs();
  for (int i = 0; i < pairs; ++i)
    value = builder.add("host", unchanged, builder.add("device", add, value));
  const auto stages = builder.finish(value);
  const auto before = heap_bytes();
  const auto pipe = must(mgr().spawn(stages));
  CHECK((heap_bytes() - before) / pairs < 32 << 10);
  CHECK(must(ask<ints>(pipe, ints{0})) == ints{pairs});
}

TEST_CASE("an actor that gets the kernel object of a dropped one uses its own arguments") {
  std::vector<actor_of<ints(ints)>> adders(6);
  for (int round = 0; round < 3; ++round) {
    ints results;
    for (std::size_t i = 0; i < adders.size(); ++i) {
      if (round == 0 || i % 2 == 0)
        adders[i] = adder(10 * round + static_cast<int>(i));
      results.push_back(must(ask<ints>(adders[i], ints{0})).at(0));
    }
    CHECK(results == ints{10 * round, 1, 10 * round + 2, 3, 10 * round + 4, 5});
  }
}

TEST_CASE("builders that wait, as for a compiler, stall no other spawn") {
  const turnstile compiler;
  const auto build = [wait = compiler.function()](detail::manager_core&) {
    return std::any{wait(ints{1})};
  };
  for (int i = 0; i < 20; ++i)
    detail::access::state(mgr())->send(build, std::make_shared<detail::completion>());
  const auto add = must(mgr().async().spawn(stage_kernels, "add", in<int>{}, out<int>{}, fixed{1}));
  CHECK(must(ask<ints>(add, ints{1})) == ints{2});
  compiler.await_calls(20);
}

} // namespace
} // namespace test
