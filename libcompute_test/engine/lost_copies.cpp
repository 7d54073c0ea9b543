// A lost context takes only its own copies of a buffer. This needs two devices, so the test
// `lost-copies` runs it.

#include "faulty_driver.hpp"
#include "scenario.hpp"

namespace test {
namespace {

TEST_CASE("a buffer lives on in its copy on another device" * doctest::skip()) {
  for (const bool began_there : {true, false}) {
    test_system host;
    const auto& mgr = host.mgr;
    const auto doomed = mgr.devices().at(0);
    const auto sound = mgr.devices().at(1);
    const auto read_on = [&](const device& where, const buffer<int>& memory) {
      return post_from<numbers>(host.self, must(spawn_increment<buffer<int>, int>(mgr, where)),
                                memory)
          .get();
    };
    const auto poke = must(mgr.spawn(sturdy_kernels, "poke", nd_range{{1}}, in_out<buffer<int>>{},
                                     scalar<std::int64_t>{}, sound));
    std::vector<buffer<int>> memories;
    for (int i = 0; i < 2; ++i) {
      memories.push_back(must(mgr.make_buffer(numbers{4, 5}, began_there ? doomed : sound)));
      CHECK(must(read_on(began_there ? sound : doomed, memories.back())) == numbers{5, 6});
    }
    const auto only_there = must(mgr.make_buffer(numbers{1}, doomed));
    must(only_there.ready());
    // Only the device that is used in between sees the fault.
    faulty_driver::lose_contexts(false);
    fails(only_there.read(), errc::driver_error);
    faulty_driver::repair();

    must(post_from<buffer<int>>(host.self, poke, memories[0], std::int64_t{0}).get());
    CHECK(must(memories[0].read()) == numbers{1, 5});
    CHECK(must(memories[1].read()) == numbers{4, 5});
    must(memories[1].write(numbers{7, 8}));
    CHECK(must(read_on(doomed, memories[1])) == numbers{8, 9});
    fails(post_from<buffer<int>>(host.self, poke, only_there, std::int64_t{0}).get(),
          errc::device_lost);
  }
}

} // namespace
} // namespace test
