// The choices of a group, with members that do nothing until the test has them answer.

#include "kernels.hpp"

#include "cluster/group/dispatcher.hpp"

#include <thread>

namespace test {

namespace {

struct puppet final : detail::executor {
  std::weak_ptr<detail::job> submit(detail::submission next) override {
    held.push_back(std::move(next));
    return {};
  }

  bool is_available() const override { return up; }

  detail::location place() const override { return {}; }

  std::size_t elements() const {
    return held.empty() ? 0 : held.front().values.inputs[0].bytes() / sizeof(std::int32_t);
  }

  /// Answers the oldest request with the sum of its numbers.
  void finish() {
    const auto* const first = reinterpret_cast<std::int32_t*>(held[0].values.inputs[0].host.data);
    const auto sum = std::accumulate(first, first + elements(), std::int32_t{0});
    held.front().tell({.answers = true, .ends = true, .outputs = {detail::to_operand(sum)}});
    held.pop_front();
  }

  void lose(bool repeatable) {
    up = false;
    for (const auto& next : std::exchange(held, {})) {
      auto news = detail::failed_with({errc::unreachable, "lost"});
      news.repeatable = repeatable;
      next.tell(news);
    }
  }

  std::deque<detail::submission> held;
  bool up = true;
};

/// A sum of integers on two members that have these compute units.
struct puppet_group {
  puppet_group(std::size_t first_units, std::size_t second_units)
      : members{{{first, rated(first_units)}, {second, rated(second_units)}}, queue} {}

  static device rated(std::size_t units) {
    device info;
    info.compute_units = units;
    info.max_allocation = SIZE_MAX;
    info.node = "elsewhere";
    return info;
  }

  void submit(std::size_t count) {
    choices.submit(
        {{detail::to_operand(ints(count, 1))}, nullptr, {}}, [this](detail::report news) {
          answers.push_back(
              news.error ? -1 : detail::carrier<std::int32_t>::unpack(std::move(news.outputs[0])));
        });
    settle();
  }

  void settle() {
    queue->run();
    choices.poll();
  }

  std::shared_ptr<puppet> first = std::make_shared<puppet>();
  std::shared_ptr<puppet> second = std::make_shared<puppet>();
  std::shared_ptr<detail::task_queue> queue = std::make_shared<detail::task_queue>();
  detail::team members;
  detail::actor_spec sum =
      detail::algorithm_actor_spec(detail::describe_algorithm<ints, std::int32_t>("reduce"));
  detail::dispatcher choices{members, sum, [](double) {}};
  ints answers;
};

constexpr std::size_t large_count = 4 << 20;

} // namespace

TEST_CASE("a slow member gets a request only if the fast one has more than enough") {
  puppet_group group{1, 20};
  for (int i = 0; i < 15; ++i)
    group.submit(100);
  CHECK(group.first->held.empty());
  CHECK(group.second->held.size() == 2);
  for (int i = 0; i < 15; ++i)
    group.submit(100);
  CHECK(group.first->held.size() == 1);
}

TEST_CASE("what is lost with a member is repeated once, unless it has side effects") {
  for (const bool repeatable : {true, false}) {
    puppet_group group{1, 1};
    group.submit(3);
    group.submit(5);
    REQUIRE(group.second->elements() == 5);
    group.second->lose(repeatable);
    for (group.settle(); !group.first->held.empty(); group.settle())
      group.first->finish();
    CHECK((group.answers == (repeatable ? ints{3, 5} : ints{-1, 3})));
  }
}

TEST_CASE("a job is split in proportion to the speeds") {
  puppet_group group{1, 3};
  group.submit(large_count);
  CHECK(group.first->elements() + group.second->elements() == large_count);
  CHECK(static_cast<double>(group.first->elements()) / 1e6 ==
        doctest::Approx(large_count / 4e6).epsilon(0.01));
  group.first->finish();
  group.second->finish();
  group.settle();
  CHECK((group.answers == ints{large_count}));
}

TEST_CASE("a job does not wait for a far slower member, or for one that hangs") {
  puppet_group unequal{1, 50};
  unequal.submit(large_count);
  CHECK(unequal.second->elements() == large_count);
  unequal.second->finish();
  unequal.settle();
  CHECK((unequal.answers == ints{large_count}));

  puppet_group equal{1, 1};
  equal.submit(large_count);
  equal.second->finish();
  for (equal.settle(); equal.second->held.empty(); equal.settle())
    std::this_thread::yield();
  CHECK(equal.second->elements() == equal.first->elements());
  equal.second->finish();
  equal.first->finish();
  equal.settle();
  CHECK((equal.answers == ints{large_count}));
}

TEST_CASE("speeds are learned for each size, after a warm-up, and forgotten in time") {
  detail::speedometer speed;
  speed.note(1000, 50, 0);
  CHECK(!speed.estimate(1000, 1));
  speed.note(1000, 2, 1);
  speed.note(1e9, 1, 1);
  speed.note(1e9, 4, 1);
  CHECK(speed.estimate(4000, 2).value() == doctest::Approx(8));
  CHECK(speed.estimate(2e9, 2).value() == doctest::Approx(8));
  CHECK(!speed.measured(1e6, 2));
  CHECK(!speed.estimate(1000, 1e6));
}

} // namespace test
