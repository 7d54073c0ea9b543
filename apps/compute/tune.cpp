#include "command.hpp"
#include "data/outputs.hpp"
#include "device_timer.hpp"
#include "host.hpp"
#include "matmul_check.hpp"
#include "terminal/progress.hpp"
#include "tune_search.hpp"

#include "actors/manager/manager_core.hpp"
#include "algorithms/descriptor.hpp"
#include "algorithms/tuning_file.hpp"
#include "compute/all.hpp"

#include <fmt/core.h>

#include <numeric>

namespace compute::cli {

namespace {

using detail::tuning;
using workload = std::function<candidate(const tuning&)>;

/// Spawns the actor of `spec` for resident arrays, with other tuning `values`.
template <class Result, class... Inputs>
auto spawn_tuned(host& on, detail::algorithm_spec spec, const tuning& values) {
  spec.types.assign(2, detail::array_type_of<Result>);
  spec.options.emplace("tuning", values);
  const auto typed = detail::adapter_for<Result, Inputs...>();
  auto& core = *detail::access::state(on.mgr());
  const auto spawned = value_of(detail::run_now(core, algorithm_task(std::move(spec), typed)));
  return caf::actor_cast<actor_of<Result(Inputs...)>>(std::any_cast<caf::actor>(spawned));
}

template <class T>
workload matmul_workload(host& on, std::size_t n, const detail::algorithm_spec& spec) {
  using resident = matrix<buffer<T>>;
  struct problem {
    check::product_shape size;
    std::vector<T> a = check::seeded_values<T>(size.m * size.k, 1);
    std::vector<T> b = check::seeded_values<T>(size.k * size.n, 2);
    resident left{};
    resident right{};
  };
  // The first is timed. The second has edges everywhere.
  const auto problems = std::make_shared<std::array<problem, 2>>(
      std::array{problem{{n, n, n}}, problem{{n / 2 + 3, n / 2 - 5, n / 4 + 1}}});
  for (auto& next : *problems) {
    next.left = {value_of(on.mgr().make_buffer(next.a)), next.size.m, next.size.k};
    next.right = {value_of(on.mgr().make_buffer(next.b)), next.size.k, next.size.n};
  }
  return [=, &on](const tuning& values) {
    const auto precision = spec.get<matmul_precision>("precision");
    const auto actor = spawn_tuned<resident, resident, resident>(on, spec, values);
    const auto start = [actor](const problem& x) {
      return value_of(ask(actor, x.left, x.right)).data;
    };
    const auto solves = [=](const problem& x) {
      return check::product_error<T>(x.size, x.a, x.b, value_of(start(x).read())) <=
             check::allowed_error<T>(x.size, precision);
    };
    return candidate{device_timer([=] { return start(problems->front()); }),
                     [=] { return std::all_of(problems->begin(), problems->end(), solves); }};
  };
}

/// Returns a workload of an actor that takes one array.
template <class T>
workload array_workload(host& on, std::size_t length, const detail::algorithm_spec& spec,
                        const detail::tuning_case& wanted) {
  const auto is_right = [check = wanted.is_right](const std::vector<T>& given,
                                                  const std::vector<T>& result) {
    return check({std::as_bytes(std::span{given}), sizeof(T)},
                 {std::as_bytes(std::span{result}), sizeof(T)});
  };
  const auto numbers = std::make_shared<std::vector<T>>(length - 3);
  for (std::size_t i = 0; i < numbers->size(); ++i)
    (*numbers)[i] = static_cast<T>(check::scramble(i));
  const auto input = value_of(on.mgr().make_buffer(*numbers));
  return [=, &on](const tuning& values) {
    const auto start = [actor = spawn_tuned<buffer<T>, buffer<T>>(on, spec, values), input] {
      return value_of(ask(actor, input));
    };
    return candidate{device_timer(start),
                     [=] { return is_right(*numbers, value_of(start().read())); }};
  };
}

/// A family to tune. It gets time in proportion to its `weight`.
struct tuning_task {
  detail::kernel_family family;
  double weight;
  std::function<workload()> prepare;
};

/// Adds the tasks for elements of one size.
template <class Real, class Word>
void add_tasks(host& on, const detail::family_key& key, std::vector<tuning_task>& tasks) {

  const bool large = key.info.type != device_type::cpu;
  const auto room = std::min(key.info.max_allocation, key.info.global_memory / 16);
  const auto length = std::min(room, std::size_t{large ? 256U : 32U} << 20) / sizeof(Word);
  std::size_t n = large ? 4096 : 1024;
  while (n > 64 && n * n * sizeof(Real) > room)
    n /= 2;
  for (const auto& algorithm : detail::all_descriptors()) {
    if (algorithm.tuning_cases == nullptr)
      continue;
    for (const auto& next : algorithm.tuning_cases(key)) {
      const detail::algorithm_spec spec{std::string{algorithm.name}, {}, next.options};
      if (next.is_right != nullptr)
        tasks.push_back(
            {next.family, 1, [=, &on] { return array_workload<Word>(on, length, spec, next); }});
      else
        tasks.push_back({next.family, 3, [=, &on] { return matmul_workload<Real>(on, n, spec); }});
    }
  }
}

struct tune_job {
  std::optional<std::size_t> seconds;
  std::vector<std::string> only;
  bool verbose = false;
};

std::vector<tuning_task> choose_tasks(host& on, const device& info, const tune_job& job) {
  const auto& core = *detail::access::state(on.mgr());
  const auto kernels = detail::choose_strategy(core, info);
  const bool hopper = detail::uses_hopper(core, info);
  std::vector<tuning_task> tasks;
  add_tasks<float, std::uint32_t>(on, {info, kernels, 4, 0, hopper}, tasks);
  add_tasks<double, std::uint64_t>(on, {info, kernels, 8, 0, hopper}, tasks);
  const auto names = [](const tuning_task& task, const std::string& text) {
    return task.family.name.find(text) != std::string::npos;
  };
  std::string known;
  for (const auto& task : tasks)
    known += ' ' + task.family.name;
  for (const auto& text : job.only)
    if (std::none_of(tasks.begin(), tasks.end(), [&](auto& task) { return names(task, text); }))
      throw usage_error{fmt::format("--only {} is part of none of:{}", text, known)};
  std::erase_if(tasks, [&](const tuning_task& task) {
    return !job.only.empty() && std::none_of(job.only.begin(), job.only.end(),
                                             [&](auto& text) { return names(task, text); });
  });
  return tasks;
}

void show_trials(const std::string& family, const std::vector<tuning_search::trial>& trials) {
  for (const auto& [values, seconds, fault] : trials)
    fmt::print(stderr, "{} {}: {}\n", family, detail::to_text(values),
               fault.empty() ? fmt::format("{:.4f} ms", seconds * 1e3) : "rejected: " + fault);
}

void run_tune(host& on, const tune_job& job) {
  if (job.seconds == 0U)
    throw usage_error{"--seconds must be at least 1"};
  const auto begin = tune_clock::now();
  const auto budget = static_cast<double>(job.seconds.value_or(120));
  const auto info = value_of(on.mgr().default_device());
  const auto tasks = choose_tasks(on, info, job);
  detail::tuning_file file{detail::access::state(on.mgr())->options(), info};
  if (file.path().empty())
    throw std::runtime_error{"there is no cache folder: set COMPUTE_CACHE_DIR or HOME"};
  std::filesystem::create_directories(file.path().parent_path());
  check_output(file.path());
  // A CPU's compiler builds one program at a time.
  const std::size_t threads =
      info.type == device_type::cpu ? 1 : std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  auto weight_left = std::accumulate(tasks.begin(), tasks.end(), 0.0,
                                     [](double sum, auto& task) { return sum + task.weight; });
  for (const auto& [family, weight, prepare] : tasks) {
    const auto now = seconds_since(begin);
    const auto end =
        now + (budget - now) * weight / std::exchange(weight_left, weight_left - weight);
    if (now >= budget && &family != &tasks.front().family) {
      fmt::print("{:<20} no time left\n", family.name);
      continue;
    }
    tuning_search search{family, prepare(), threads};
    std::size_t tried = 1;
    double before = 0;
    {
      terminal::progress bar{family.name};
      bar.show(now / budget);
      search.start(file.values_for(family));
      before = search.best().seconds;
      while (!search.finished() && seconds_since(begin) < end) {
        bar.show(seconds_since(begin) / budget);
        const auto trials = search.step();
        tried += trials.size();
        if (job.verbose)
          show_trials(family.name, trials);
      }
    }
    file.store(family, search.best().values);
    fmt::print("{:<20} {:>3} tried, {:8.3f} ms -> {:8.3f} ms  {}\n", family.name, tried,
               before * 1e3, search.best().seconds * 1e3, detail::to_text(search.best().values));
    std::fflush(stdout);
  }
  fmt::print(stderr, "stored for {} in {}\n", info.name, file.path().string());
}

action declare_tune(arguments& line) {
  const auto job = std::make_shared<tune_job>();
  line.option("--seconds", job->seconds, "The time budget; 120 by default");
  line.option("--only", job->only, "Tune the kernels whose name has this text, such as matmul.32");
  line.flag("--verbose", job->verbose, "Show each candidate");
  return [job](host& on) { run_tune(on, *job); };
}

const command tune_command{"tune", "Find the best parameters of the built-in kernels",
                           declare_tune};

} // namespace

} // namespace compute::cli
