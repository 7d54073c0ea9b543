// Senders, spawns, kills, gates and shutdown, all at once; and a long steady load.

#include "faulty_driver.hpp"
#include "scenario.hpp"
#include "support/busy_device.hpp"

#include "compute/scheduling.hpp"

#include <random>
#include <set>
#include <thread>

namespace test {
namespace {

using ticketed_actor = actor_of<numbers(numbers, ticket)>;

/// What the threads of one round of the stress test share.
class crowd {
public:
  explicit crowd(test_system& host) : host_{host}, async_{owner_->async()} {
    for (auto& next : actors_)
      next = must(spawn_increment(*owner_, ticket{}));
  }

  /// Returns the answers that none of the actions explains. It hangs if a request is not answered.
  std::string act(std::uint32_t seed, bool ends_manager) {
    std::mt19937 random{seed};
    caf::scoped_actor self{host_.system};
    struct request {
      std::size_t size;
      caf::actor_id receiver;
      decltype(post_from<numbers>(self, actors_[0], numbers{}, ticket{})) reply;
      /// The number of its gate.
      std::optional<int> barrier;
      bool is_cancelled;
      bool has_deadline;
    };
    std::vector<request> open;
    int gates = 0;
    std::set<std::optional<int>> dropped_gates;
    std::optional<gate> barrier{std::in_place};
    for (int turn = 0; turn < 300; ++turn) {
      const auto place = random() % actors_.size();
      const auto size = random() % 20 == 0 ? 70'000 : random() % 100;
      const auto action = random() % 40;
      const auto mine = action % 2 == 0 ? ticket{*barrier} : ticket{};
      if (action == 0) {
        caf::anon_send_exit(doom(place), caf::exit_reason::kill);
      } else if (action <= 2) {
        respawn(place);
      } else if (action <= 5) {
        if (action != 5)
          barrier->open();
        else
          dropped_gates.insert(gates);
        barrier.emplace();
        ++gates;
      } else if (action == 6) {
        // A requester that gives up is gone when its answer comes.
        caf::scoped_actor impatient{host_.system};
        std::ignore = post_from<numbers>(impatient, at(place), numbers(size), mine);
      } else {
        const auto receiver = at(place);
        open.push_back({size, receiver.id(),
                        post_from<numbers>(self, receiver, iota<int>(size), mine),
                        action % 2 == 0 ? std::optional{gates} : std::nullopt, action <= 9,
                        action > 9 && action <= 12});
        if (open.back().is_cancelled)
          mine.cancel();
        else if (open.back().has_deadline)
          mine.set_deadline(std::chrono::steady_clock::now() + std::chrono::microseconds{200});
      }
      if (ends_manager && turn == 250) {
        manager_ends_ = true;
        owner_.reset();
      }
    }
    barrier->open();
    std::string wrong;
    for (auto& next : open) {
      const auto result = next.reply.get();
      if (result) {
        wrong += *result != iota(next.size, 1) ? "a wrong result\n" : "";
        ++served;
        continue;
      }
      const auto code = code_of(result.error());
      const bool has_ended = code == errc::shut_down ||
                             result.error() == caf::make_error(caf::sec::request_receiver_down);
      const bool is_explained = has_ended ? was_ended(next.receiver)
                                : code == errc::cancelled
                                    ? next.is_cancelled || dropped_gates.contains(next.barrier)
                                    : code == errc::deadline_exceeded && next.has_deadline;
      wrong += is_explained ? "" : compute::to_string(result.error()) + '\n';
    }
    return wrong;
  }

  std::atomic<int> served{0};

private:
  ticketed_actor at(std::size_t place) {
    const std::lock_guard lock{mutex_};
    return actors_.at(place);
  }

  ticketed_actor doom(std::size_t place) {
    const std::lock_guard lock{mutex_};
    killed_.insert(actors_.at(place).id());
    return actors_.at(place);
  }

  bool was_ended(caf::actor_id receiver) {
    const std::lock_guard lock{mutex_};
    return manager_ends_ || killed_.contains(receiver);
  }

  void respawn(std::size_t place) {
    const auto spawned =
        async_.spawn(sturdy_kernels, "increment", in<int>{}, out<int>{}, ticket{}).get();
    const std::lock_guard lock{mutex_};
    if (spawned)
      actors_.at(place) = *spawned;
    else
      CHECK((manager_ends_ && code_of(spawned.error()) == errc::shut_down));
  }

  test_system& host_;
  std::optional<manager> owner_{std::in_place, host_.system,
                                std::to_string(current_device().index)};
  async_manager async_;
  std::mutex mutex_;
  std::array<ticketed_actor, 4> actors_;
  std::set<caf::actor_id> killed_;
  std::atomic<bool> manager_ends_{false};
};

TEST_CASE("every request is answered, whatever ends meanwhile") {
  for (std::uint32_t round = 0; round < 8; ++round) {
    test_system host;
    crowd all{host};
    std::array<std::string, 4> wrong;
    std::vector<std::thread> threads;
    threads.reserve(4);
    for (std::uint32_t i = 0; i < 4; ++i)
      threads.emplace_back(
          [&, i] { wrong.at(i) = all.act(4 * round + i, i == 0 && round % 2 == 1); });
    for (auto& thread : threads)
      thread.join();
    for (const auto& answers : wrong)
      CHECK_MESSAGE(answers.empty(), answers);
    CHECK(all.served > 0);
  }
}

struct footprint {
  static std::ptrdiff_t count(const char* folder) {
    return std::distance(std::filesystem::directory_iterator{folder}, {});
  }

  std::ptrdiff_t heap = heap_bytes();
  std::ptrdiff_t objects = faulty_driver::references();
  std::ptrdiff_t threads = count("/proc/self/task");
  std::ptrdiff_t descriptors = count("/proc/self/fd");
};

TEST_CASE("soak: a long load leaves memory, threads and descriptors flat") {
  const char* const wanted = std::getenv("COMPUTE_SOAK_REQUESTS");
  const auto total = wanted != nullptr ? std::stoul(wanted) : 100'000;
  // Idle blocks are freed at once, so that the heap holds only what is in use.
  test_system host{[](auto& config) { config.set("compute.pool-size", 0); }};
  const auto increment = must(spawn_increment(host.mgr));
  const auto merging = must(spawn_increment(host.mgr, ticket{}, independent{}));
  // Every other request may merge, and may pass earlier ones.
  const auto send = [&](std::size_t i, numbers values) {
    if (i % 2 == 0)
      return detail::send(host.self, increment, std::move(values));
    const ticket mine;
    mine.set_priority(std::array{priority::low, priority::normal, priority::high}.at(i / 20 % 3));
    detail::send(host.self, merging, std::move(values), mine);
  };
  const auto run = [&](std::size_t count) {
    std::size_t right = 0;
    for (std::size_t first = 0; first < count; first += 500) {
      std::multiset<std::size_t> sizes;
      for (std::size_t i = 0; i < 500; ++i) {
        const auto size = *sizes.insert(i == 0 ? 70'000 : i % 100 < 2 ? 5000 : i % 17);
        send(i, numbers(size, static_cast<int>(size)));
      }
      for (std::size_t i = 0; i < 500; ++i)
        host.self->receive([&](numbers& reply) {
          const auto size = reply.size();
          if (sizes.extract(size) && reply == numbers(size, static_cast<int>(size) + 1))
            ++right;
        });
    }
    CHECK(right >= count);
  };
  {
    // What the library keeps for reuse grows with the most requests that have waited at once.
    const busy_device busy{host.mgr};
    for (std::size_t i = 0; i < 500; ++i)
      send(i, numbers(1));
    CHECK(!post_from<int>(host.self, caf::actor_cast<actor_of<int(int)>>(increment), 0).get());
  }
  for (std::size_t i = 0; i < 500; ++i)
    host.self->receive([](const numbers& reply) { CHECK(reply == numbers{1}); });
  run(total / 5);
  const footprint warm;
  run(total);
  const footprint later;
  MESSAGE("in ", total, " requests, the heap grew by ", later.heap - warm.heap,
          " bytes, and the driver's objects by ", later.objects - warm.objects);
  const auto seen =
      must(post_from<statistics>(host.self, host.mgr.handle(), caf::get_atom_v).get());
  CHECK(seen.launches < seen.requests * 3 / 4);
  CHECK(later.threads <= warm.threads);
  CHECK(later.descriptors <= warm.descriptors);
  // Each slab keeps up to some 2000 sub-buffers, and a busier device uses more slabs.
  CHECK(later.objects < 30'000);
  const auto sub_buffers = 1024 * std::max<std::ptrdiff_t>(later.objects - warm.objects, 0);
  // The smallest leak in each request, 32 bytes, gives more than twice this.
  CHECK(later.heap - warm.heap - sub_buffers < 1'400'000);
}

} // namespace
} // namespace test
