#include "algorithms/support.hpp"
#include "device_timer.hpp"
#include "tune_search.hpp"

#include "actors/manager/manager_core.hpp"
#include "algorithms/descriptor.hpp"
#include "algorithms/tuning_file.hpp"

#include <fstream>

namespace test {

TEST_CASE("the presets of every family are among its choices, and fit") {
  for (const auto local_memory : {32U << 10, 48U << 10, 512U << 10}) {
    for (const auto vector_width : {1U, 8U, 16U}) {
      device info;
      info.local_memory = local_memory;
      info.vector_width = vector_width;
      info.fp64 = true;
      CAPTURE(local_memory);
      for (const auto kernels :
           {detail::strategy::cpu, detail::strategy::gpu, detail::strategy::ptx}) {
        if (kernels == detail::strategy::ptx && local_memory != 48U << 10)
          continue;
        for (const auto size : {4U, 8U, 16U, 32U, 64U}) {
          for (const auto& algorithm : detail::all_descriptors()) {
            // Only an operator's values can be wider than a number.
            const bool takes_operator = algorithm.name == "reduce" || algorithm.name == "scan";
            if (algorithm.tuning_cases == nullptr || (size > 8 && !takes_operator))
              continue;
            for (const bool uses_hopper : {false, true})
              for (const auto& next : algorithm.tuning_cases({info, kernels, size, 0, uses_hopper}))
                CHECK_MESSAGE(next.family.allows(next.family.presets()), next.family.name);
          }
        }
      }
    }
  }
}

TEST_CASE("a tuning file gives back what was stored, unless it is damaged or outdated") {
  const temporary_folder folder;
  detail::settings options;
  options.cache_dir = folder.path;
  const detail::kernel_family family{"test", {{"width", 1, {1, 2, 4}}}};
  const auto width = [&](const device& info, const detail::kernel_family& wanted) {
    return detail::tuning_file{options, info}.values_for(wanted).at("width");
  };
  auto info = current_device();
  detail::tuning_file file{options, info};
  file.store(family, {{"width", 4}});
  CHECK(width(info, family) == 4);
  CHECK(width(info, {"test", {{"width", 1, {1, 2}}}}) == 1);
  info.driver_version += " and newer";
  CHECK(width(info, family) == 1);
  std::ofstream{file.path(), std::ios::app} << "test width=2\n";
  CHECK(width(current_device(), family) == 1);
}

TEST_CASE("the search finds the quickest candidate that is right") {
  const detail::kernel_family family{"test", {{"x", 1, {1, 2, 3}}, {"y", 1, {1, 2, 3}}}};
  const auto build = [](const detail::tuning& values) {
    const auto speed = 10 * values.at("x") + values.at("y");
    if (speed == 32)
      throw std::runtime_error{"it does not compile"};
    return cli::candidate{[=] { return 1 / static_cast<double>(speed); },
                          [=] { return speed != 33; }};
  };
  cli::tuning_search search{family, build, 2};
  search.start(family.presets());
  std::size_t rejected = 0;
  while (!search.finished())
    for (const auto& trial : search.step())
      rejected += trial.fault.empty() ? 0U : 1U;
  CHECK((search.best().values == detail::tuning{{"x", 3}, {"y", 1}}));
  CHECK(rejected == 2);
}

TEST_CASE("a candidate's timer waits for all the work that it starts") {
  struct work {
    caf::expected<bool> ready() const { return ++*awaited > 0; }

    int* awaited;
  };
  int started = 0;
  int awaited = 0;
  cli::device_timer([&] {
    ++started;
    return work{&awaited};
  })();
  CHECK(started >= 6);
  CHECK(awaited == started);
}

} // namespace test
