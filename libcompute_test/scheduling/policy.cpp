// The scheduler's policy, on a simulated device with a simulated clock.

#include "simulation.hpp"

#include <doctest/doctest.h>

#include <random>

namespace test {
namespace {

using enum priority_level;

/// Lets the scheduler learn how long a sender's jobs take.
void acquaint(simulation& world, sender& from, int runs = 2) {
  while (runs-- > 0) {
    world.send(from);
    world.run_for(2 * from.seconds * static_cast<double>(from.slices) + 1e-3);
  }
  from.served = 0;
}

/// Returns the longest time that lone requests take, one each millisecond or so.
double worst_latency(simulation& world, sender& from, int count) {
  double worst = 0;
  while (count-- > 0) {
    const auto& next = world.send(from);
    while (next.ended < 0)
      world.run_for(1.07e-3);
    worst = std::max(worst, next.ended - next.arrival);
  }
  return worst;
}

struct use {
  const simulated_job* job;
  bool writes;
};

void check_order(const std::vector<use>& uses) {
  // Within a batch the device keeps the order of its members, which is that of their readiness.
  const auto is_before = [](const simulated_job& x, const simulated_job& y) {
    return x.ended <= y.began || (x.lane == y.lane && x.ended == y.ended);
  };
  for (std::size_t i = 0; i < uses.size(); ++i)
    for (std::size_t j = 0; j < i; ++j)
      if ((uses[i].writes || uses[j].writes) && !uses[i].job->dropped && !uses[j].job->dropped &&
          !is_before(*uses[j].job, *uses[i].job))
        FAIL("use ", i, " of a buffer did not wait for use ", j);
}

std::deque<sender> random_senders(std::mt19937& random) {
  const auto client = std::make_shared<compute::detail::account>(true);
  std::deque<sender> senders;
  for (int i = 0; i < 8; ++i) {
    auto& next = senders.emplace_back(std::array{1e-5, 2e-4, 3e-3, 0.03}.at(random() % 4),
                                      std::array{0.01, 0.5, 1.0}.at(random() % 3),
                                      static_cast<priority_level>(random() % 3));
    next.merges = random() % 2 == 0;
    next.cancellable = random() % 3 == 0;
    next.slices = random() % 4 == 0 ? 5 : 1;
    if (random() % 4 == 0)
      next.batching = {1 + random() % 8, std::chrono::microseconds{random() % 3000}};
    if (random() % 3 == 0)
      next.payer = client;
  }
  return senders;
}

TEST_CASE("random traffic: each job is answered once, in the order of its buffers' uses") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    auto senders = random_senders(random);
    simulation world{seed % 5 == 0 ? 1 : compute::detail::max_lanes};
    std::array<std::vector<use>, 6> uses;
    std::vector<simulated_job*> gated;
    for (int i = 0; i < 300; ++i) {
      std::vector<int> reads;
      std::vector<int> writes;
      for (int number = 0; number < 6; ++number)
        if (random() % 8 == 0)
          (random() % 2 == 0 ? reads : writes).push_back(number);
      auto& from = senders[random() % senders.size()];
      // Now and then a kind of job turns out far longer or shorter than it has been.
      if (random() % 50 == 0)
        from.seconds = from.seconds < 1e-3 ? 0.02 : 1e-5;
      const bool waits = random() % 25 == 0;
      auto& next = world.send(from, reads, writes, waits);
      for (const auto* numbers : {&reads, &writes})
        for (const auto number : *numbers)
          uses.at(static_cast<std::size_t>(number)).push_back({&next, numbers == &writes});
      if (waits)
        gated.push_back(&next);
      if (random() % 10 == 0)
        world.cancel(world.jobs[random() % world.jobs.size()]);
      if (!gated.empty() && random() % 20 == 0) {
        world.open(*gated.back());
        gated.pop_back();
      }
      if (random() % 3 == 0)
        world.run_for(1e-5 * static_cast<double>(random() % 1000));
    }
    for (auto* const next : gated)
      world.open(*next);
    world.run_for(100);
    CHECK(world.is_idle());
    CHECK(world.dropped() == 0);
    CHECK(world.most_batches <= compute::detail::scheduler::max_batches);
    CHECK(std::all_of(world.jobs.begin(), world.jobs.end(), [](const simulated_job& x) {
      return x.answers == 1 && !x.mark->is_gated() && (!x.dropped || x.began < 0);
    }));
    for (const auto& of_buffer : uses)
      check_order(of_buffer);
  }
}

TEST_CASE("random traffic that never ends starves nobody") {
  for (unsigned seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    auto senders = random_senders(random);
    simulation world;
    for (auto& next : senders) {
      next.seconds = std::clamp(next.seconds, 4e-4, 5e-3);
      next.merges = false;
      world.saturate(next, 4);
    }
    world.run_for(0.5);
    for (auto& next : senders)
      next.served = 0;
    // A client's low priority has a small part of what is itself a small part.
    const auto are_served = [&] {
      return std::all_of(senders.begin(), senders.end(),
                         [](const sender& x) { return x.served > 0; });
    };
    while (!are_served() && world.now() < 120)
      world.run_for(0.1);
    CHECK(are_served());
  }
}

TEST_CASE("actors of one priority get the same time, however long and many their jobs are") {
  for (const auto& job_times : {std::pair{1e-4, 1e-4}, {1e-4, 4e-4}, {1e-4, 0.02}, {5e-3, 0.05}}) {
    CAPTURE(job_times.first);
    CAPTURE(job_times.second);
    simulation world;
    sender modest{job_times.first};
    sender greedy{job_times.second};
    world.saturate(greedy, 500);
    world.run_for(0.5);
    greedy.served = 0;
    world.saturate(modest, 40);
    world.run_for(2);
    CHECK(modest.served == doctest::Approx(1).epsilon(0.07));
    CHECK(greedy.served == doctest::Approx(1).epsilon(0.07));
  }
}

TEST_CASE("a higher priority goes first, and a lower one still gets a part") {
  simulation world;
  sender lower{0.01, 1, low};
  sender higher{0.01, 1, high};
  acquaint(world, lower);
  acquaint(world, higher);
  world.saturate(lower, 20);
  world.run_for(0.015);
  const simulated_job* last = nullptr;
  for (int i = 0; i < 10; ++i)
    last = &world.send(higher);
  world.run_for(0.2);
  CHECK(last->ended - last->arrival == doctest::Approx(0.105).epsilon(0.002));

  world.saturate(higher, 20);
  world.run_for(1);
  lower.served = 0;
  world.run_for(17);
  CHECK(lower.served == doctest::Approx(1).epsilon(0.05));
}

TEST_CASE("a client's priorities order only its own share") {
  simulation world;
  sender urgent{2e-3, 1, high};
  sender relaxed{2e-3, 1, normal};
  sender other{2e-3, 1, low};
  urgent.payer = relaxed.payer = std::make_shared<compute::detail::account>(true);
  other.payer = std::make_shared<compute::detail::account>(true);
  for (auto* const next : {&urgent, &relaxed, &other})
    world.saturate(*next, 10);
  world.run_for(4);
  CHECK(other.served == doctest::Approx(2).epsilon(0.02));
  CHECK(urgent.served > 10 * relaxed.served);
  CHECK(relaxed.served > 0);
}

TEST_CASE("what an urgent job waits for becomes urgent") {
  simulation world;
  sender usual{0.01};
  sender lower{0.01, 1, low};
  sender higher{0.01, 1, high};
  world.saturate(usual, 10);
  world.run_for(0.025);
  world.send(lower, {}, {0});
  world.send(lower, {0}, {1});
  world.run_for(0.02);
  const auto& urgent = world.send(higher, {1});
  world.run_for(0.1);
  CHECK(urgent.ended - urgent.arrival == doctest::Approx(0.035).epsilon(0.002));
}

TEST_CASE("small jobs pass long narrow ones, also many and unexpected ones") {
  simulation world;
  sender small{2e-5, 0.01};
  std::deque<sender> narrow;
  acquaint(world, small);
  for (int i = 0; i < 5; ++i) {
    auto& next = narrow.emplace_back(2e-5, 0.01);
    acquaint(world, next);
    next.seconds = 0.2;
    if (i == 0) {
      world.send(next);
      CHECK(worst_latency(world, small, 20) < 3e-5);
      world.run_for(0.2);
    }
    acquaint(world, next);
  }
  for (auto& next : narrow)
    world.saturate(next, 5);
  CHECK(worst_latency(world, small, 500) < 3e-5);
}

TEST_CASE("small jobs pass a job in slices, which loses nothing when it is alone") {
  simulation world;
  sender small{2e-5, 0.01};
  sender product{1e-3};
  product.slices = 200;
  const auto& lone = world.send(product);
  world.run_for(0.3);
  CHECK(lone.ended - lone.arrival == doctest::Approx(0.2).epsilon(1e-6));
  world.saturate(product, 3);
  CHECK(worst_latency(world, small, 100) < 1e-4);
}

TEST_CASE("a job that can be cancelled stays on the host behind one that may be long") {
  simulation world;
  sender wide{1e-5};
  wide.cancellable = true;
  acquaint(world, wide, 10);
  wide.seconds = 0.2;
  world.send(wide);
  auto& behind = world.send(wide);
  world.run_for(0.1);
  CHECK(world.cancel(behind));
}

TEST_CASE("batches grow from what waits, and only batching waits for them") {
  simulation world;
  sender eager{2e-5, 0.001};
  eager.merges = true;
  acquaint(world, eager);
  CHECK(worst_latency(world, eager, 3) < 2.1e-5);
  for (int i = 0; i < 20; ++i)
    world.send(eager);
  world.run_for(1e-3);
  CHECK(world.jobs.back().batch_size == 20);

  auto& patient = eager;
  patient.batching = {8, std::chrono::milliseconds{5}};
  const auto& lone = world.send(patient);
  world.run_for(0.01);
  CHECK(lone.began - lone.arrival == doctest::Approx(5e-3).epsilon(1e-6));
  const auto first = world.jobs.size();
  for (int i = 0; i < 11; ++i)
    world.send(patient);
  world.run_for(0.01);
  CHECK(world.jobs[first].batch_size == 8);
  CHECK(world.jobs[first].began == world.jobs[first].arrival);
  CHECK(world.jobs.back().batch_size == 3);
}

} // namespace
} // namespace test
