// Senders, spawns, kills, gates and shutdown, all at once; and a long steady load.

#include "scenario.hpp"

#include <fstream>
#include <random>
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

  /// Returns the number of wrong results. It hangs if a request is not answered.
  int act(std::uint32_t seed, bool ends_manager) {
    std::mt19937 random{seed};
    caf::scoped_actor self{host_.system};
    std::vector<
        std::pair<std::size_t, decltype(post_from<numbers>(self, actors_[0], numbers{}, ticket{}))>>
        open;
    std::optional<gate> barrier{std::in_place};
    for (int turn = 0; turn < 300; ++turn) {
      const auto place = random() % actors_.size();
      const auto size = random() % 20 == 0 ? 70'000 : random() % 100;
      const auto action = random() % 40;
      const auto mine = action % 2 == 0 ? ticket{*barrier} : ticket{};
      if (action == 0) {
        caf::anon_send_exit(at(place), caf::exit_reason::kill);
      } else if (action <= 2) {
        respawn(place);
      } else if (action <= 5) {
        if (action != 5)
          barrier->open();
        barrier.emplace();
      } else if (action == 6) {
        // A requester that gives up is gone when its answer comes.
        caf::scoped_actor impatient{host_.system};
        std::ignore = post_from<numbers>(impatient, at(place), numbers(size), mine);
      } else {
        open.emplace_back(size, post_from<numbers>(self, at(place), iota<int>(size), mine));
        if (action <= 9)
          mine.cancel();
        else if (action <= 12)
          mine.set_deadline(std::chrono::steady_clock::now() + std::chrono::microseconds{200});
      }
      if (ends_manager && turn == 250)
        owner_.reset();
    }
    barrier->open();
    int wrong = 0;
    for (auto& [size, answer] : open) {
      const auto result = answer.get();
      wrong += result && *result != iota(size, 1) ? 1 : 0;
      served += result ? 1 : 0;
    }
    return wrong;
  }

  std::atomic<int> served{0};

private:
  ticketed_actor at(std::size_t place) {
    const std::lock_guard lock{mutex_};
    return actors_.at(place);
  }

  void respawn(std::size_t place) {
    const auto spawned =
        async_.spawn(sturdy_kernels, "increment", in<int>{}, out<int>{}, ticket{}).get();
    const std::lock_guard lock{mutex_};
    if (spawned)
      actors_.at(place) = *spawned;
  }

  test_system& host_;
  std::optional<manager> owner_{std::in_place, host_.system,
                                std::to_string(current_device().index)};
  async_manager async_;
  std::mutex mutex_;
  std::array<ticketed_actor, 4> actors_;
};

TEST_CASE("every request is answered, whatever ends meanwhile") {
  for (std::uint32_t round = 0; round < 8; ++round) {
    test_system host;
    crowd all{host};
    std::atomic<int> wrong{0};
    std::vector<std::thread> threads;
    threads.reserve(4);
    for (std::uint32_t i = 0; i < 4; ++i)
      threads.emplace_back([&, i] { wrong += all.act(4 * round + i, i == 0 && round % 2 == 1); });
    for (auto& thread : threads)
      thread.join();
    CHECK(wrong == 0);
    CHECK(all.served > 0);
  }
}

struct footprint {
  footprint() {
    std::size_t size = 0;
    std::ifstream{"/proc/self/statm"} >> size >> pages;
  }

  static std::ptrdiff_t count(const char* folder) {
    return std::distance(std::filesystem::directory_iterator{folder}, {});
  }

  std::size_t pages = 0;
  std::ptrdiff_t threads = count("/proc/self/task");
  std::ptrdiff_t descriptors = count("/proc/self/fd");
};

TEST_CASE("soak: a long load leaves memory, threads and descriptors flat") {
  const char* const wanted = std::getenv("COMPUTE_SOAK_REQUESTS");
  const auto total = wanted != nullptr ? std::stoul(wanted) : 50'000;
  test_system host;
  const auto increment = must(spawn_increment(host.mgr));
  const auto run = [&](std::size_t count) {
    std::size_t right = 0;
    for (std::size_t first = 0; first < count; first += 500) {
      const auto size_of = [](std::size_t i) {
        return i == 0 ? 70'000 : i % 100 == 0 ? 5000 : i % 17;
      };
      for (std::size_t i = 0; i < 500; ++i)
        detail::send(host.self, increment, numbers(size_of(i)));
      for (std::size_t i = 0; i < 500; ++i)
        host.self->receive(
            [&](numbers& reply) { right += reply == numbers(size_of(i), 1) ? 1U : 0U; });
    }
    CHECK(right >= count);
  };
  run(total / 5);
  const footprint warm;
  run(total);
  const footprint later;
  MESSAGE("resident pages: ", warm.pages, " after the warm-up, ", later.pages, " at the end");
  CHECK(later.threads <= warm.threads);
  CHECK(later.descriptors <= warm.descriptors);
  // The allocator's arenas vary by some MiB, and a sanitizer holds freed memory back.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  CHECK(later.pages <= warm.pages + 8192);
#endif
}

} // namespace
} // namespace test
