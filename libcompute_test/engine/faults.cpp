// Every request gets one answer, whichever call to the driver fails.

#include "faulty_driver.hpp"
#include "scenario.hpp"

namespace test {
namespace {

constexpr int out_of_resources = -5;
constexpr int allocation_failure = -4;

/// Unlike `CHECK`, it lets an exception in its arguments through.
template <class T>
void check_equal(const T& found, const T& expected) {
  CHECK(found == expected);
}

/// Throws what `must` throws if the driver fails, but is never given a wrong result.
void run_scenario(test_system& host) {
  const auto& mgr = host.mgr;
  const auto increment = must(spawn_increment(mgr));
  auto small = post_from<numbers>(host.self, increment, iota<int>(3));
  auto large = post_from<numbers>(host.self, increment, iota<int>(70'000));
  auto small_result = small.get();
  auto large_result = large.get();
  check_equal(must(std::move(small_result)), iota(3, 1));
  check_equal(must(std::move(large_result)), iota(70'000, 1));

  const auto memory = must(mgr.make_buffer<int>(256));
  const auto tail = must(memory.slice(128, 2));
  must(memory.write_block({{2, 128}, {1, 64}, {1, 1}}, {5}));
  const auto from_buffer = must(spawn_increment<buffer<int>, int>(mgr));
  check_equal(must(post_from<numbers>(host.self, from_buffer, tail).get()), numbers{1, 6});

  if (!current_device().images)
    return;
  const auto copy =
      must(mgr.spawn(sturdy_kernels, "copy", in<image>{}, fixed{sampler{}}, out<host_image>{}));
  const auto black = must(must(mgr.make_image({{1, 1}})).clone());
  check_equal(must(post_from<host_image>(host.self, copy, black).get()).row<int>(0)[0], 0);
}

/// Runs the scenario on a new manager for each fault that `plan` can place, by its number.
template <class Plan>
void with_each_fault(Plan plan) {
  shared(); // Its objects are not counted.
  const auto held = faulty_driver::references();
  for (std::size_t number = 1;; ++number) {
    std::string call;
    {
      test_system host;
      plan(number);
      std::string error;
      try {
        run_scenario(host);
      } catch (const std::runtime_error& failure) {
        error = failure.what();
      }
      call = faulty_driver::repair();
      INFO("fault ", number, " in ", call, ": ", error);
      CHECK((error.empty() || error.find("CL_") != std::string::npos));
      CHECK(
          must(post_from<numbers>(host.self, must(spawn_increment(host.mgr)), numbers{1}).get()) ==
          numbers{2});
      CHECK(host.self->mailbox().empty());
    }
    INFO("fault ", number, " in ", call);
    REQUIRE(faulty_driver::references() == held);
    if (call.empty()) {
      CHECK(number > 3);
      return;
    }
  }
}

TEST_CASE("each call fails in turn") {
  with_each_fault([](std::size_t number) { faulty_driver::fail_call(number, out_of_resources); });
}

TEST_CASE("each event fails in turn") {
  with_each_fault(faulty_driver::fail_event);
}

TEST_CASE("an unknown driver works, and need not pass a kernel's failure on to later commands") {
  faulty_driver::disguise(true);
  test_system host;
  faulty_driver::disguise(false);
  REQUIRE(must(host.mgr.default_device()).platform.name.starts_with('?'));
  run_scenario(host);
  const auto increment = must(spawn_increment(host.mgr));
  int failed_launches = 0;
  for (std::size_t number = 1; number < 8; ++number) {
    faulty_driver::fail_event(number);
    const auto result = post_from<numbers>(host.self, increment, numbers{1}).get();
    if (faulty_driver::repair() == "clEnqueueNDRangeKernel") {
      fails(result, errc::driver_error, {"CL_OUT_OF_RESOURCES"});
      ++failed_launches;
    }
  }
  CHECK(failed_launches > 0);
}

TEST_CASE("each call of a build from source fails in turn") {
  const test_system host{[](auto& config) { config.set("compute.cache-size", 0); }};
  must(must(host.mgr.make_buffer<int>(1)).ready());
  for (std::size_t number = 1;; ++number) {
    const auto held = faulty_driver::references();
    faulty_driver::fail_call(number, out_of_resources);
    const auto built = host.mgr.build("kernel void k(global int* x) {}");
    if (faulty_driver::repair().empty()) {
      CHECK(must(built).kernels().size() == 1);
      break;
    }
    fails(built, errc::driver_error, {"CL_OUT_OF_RESOURCES"});
    CHECK(faulty_driver::references() == held);
  }
}

TEST_CASE("an allocation that fails is tried again after the pool is trimmed") {
  for (const auto status : {allocation_failure, out_of_resources}) {
    const test_system host;
    must(must(host.mgr.make_buffer<int>(1'000'000)).ready());
    faulty_driver::fail_call(1, status);
    must(must(host.mgr.make_buffer<int>(10)).ready());
    CHECK(faulty_driver::repair() == "clCreateBuffer");
    CHECK(host.mgr.statistics().device_bytes_idle < 1'000'000);
  }
}

TEST_CASE("a transfer queue that has died is replaced") {
  test_system host{[](auto& config) { config.set("compute.in-place", false); }};
  const auto increment = must(spawn_increment(host.mgr));
  const auto run = [&] {
    return post_from<numbers>(host.self, increment, iota<int>(70'000)).get();
  };
  must(run());
  faulty_driver::lose_queue_of_last_write();
  fails(run(), errc::driver_error, {"CL_INVALID_COMMAND_QUEUE"});
  CHECK(must(run()) == iota(70'000, 1));
  faulty_driver::repair();
}

TEST_CASE("after a lost context, its buffers say so and new work gets a fresh one") {
  for (const bool for_good : {false, true}) {
    test_system host;
    const auto& mgr = host.mgr;
    const auto built = must(mgr.build(sturdy_kernels));
    const auto increment = must(spawn_increment(mgr));
    const auto from_buffer = must(spawn_increment<buffer<int>, int>(mgr));
    const auto scan = must(mgr.spawn_scan<int>(reduce_op::sum));
    const auto pass_on = [](numbers values) { return values; };
    const auto steps = must(mgr.spawn(chain(increment, scan, pass_on, increment)));
    const auto memory = must(mgr.make_buffer<int>(1));
    const auto run = [&](const increment_actor& receiver) {
      return post_from<numbers>(host.self, receiver, numbers{1, 2}).get();
    };
    must(run(increment));
    must(memory.ready());
    faulty_driver::lose_contexts(for_good);
    fails(run(increment), errc::driver_error, {"CL_INVALID_COMMAND_QUEUE"});
    fails(memory.read(), errc::device_lost);
    if (for_good) {
      fails(run(increment), errc::device_lost, {"'increment'", "no new one", "clCreateContext"});
      fails(run(steps), errc::device_lost, {"no new one"});
      fails(spawn_increment(mgr), errc::device_lost, {"no new one"});
    } else {
      auto first = post_from<numbers>(host.self, increment, numbers{7});
      CHECK(must(run(increment)) == numbers{2, 3});
      CHECK(must(first.get()) == numbers{8});
      CHECK(must(run(steps)) == numbers{3, 6});
      CHECK(must(run(scan)) == numbers{1, 3});
      CHECK(must(run(must(mgr.spawn(built, "increment", in<int>{}, out<int>{})))) == numbers{2, 3});
      fails(post_from<numbers>(host.self, from_buffer, memory).get(), errc::device_lost);
      const auto fresh = must(mgr.make_buffer(numbers{4}));
      CHECK(must(post_from<numbers>(host.self, from_buffer, fresh).get()) == numbers{5});
    }
    faulty_driver::repair();
  }
}

} // namespace
} // namespace test
