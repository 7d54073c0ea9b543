// Tries a device against the host. Each trial has a process of its own, and this one never calls
// the driver.

#include "check/child_process.hpp"
#include "check/trials.hpp"
#include "command.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <thread>

namespace compute::cli {

namespace {

using check_json = nlohmann::ordered_json;
using check_time = std::chrono::duration<double>;

struct check_settings {
  std::vector<std::string> only;
  std::optional<double> time;
  bool as_json = false;
  bool in_process = false;
};

constexpr double usual_seconds = 120;
/// The share of the time that one trial may take.
constexpr double share_of_one = 0.4;
constexpr unsigned most_processes = 4;

std::vector<trial> chosen_trials(const check_settings& options) {
  std::vector<trial> all;
  for (const auto& more : {transfer_trials(), algorithm_trials(), script_trials()})
    all.insert(all.end(), more.begin(), more.end());
  for (const auto& name : options.only)
    if (std::ranges::find(all, name, &trial::name) == all.end())
      throw usage_error{fmt::format("--only: there is no check '{}'", name)};
  std::erase_if(all, [&](const trial& x) {
    return !options.only.empty() && std::ranges::count(options.only, x.name) == 0;
  });
  return all;
}

check_json verdict(const trial& subject, const char* result, const std::string& cause = {}) {
  return {{"name", subject.name}, {"result", result}, {"cause", cause}};
}

std::string as_line(const check_json& value, int indent = -1) {
  return value.dump(indent, ' ', false, check_json::error_handler_t::replace);
}

check_json try_here(host& on, const trial& subject) {
  try {
    subject.run(on);
    return verdict(subject, "right");
  } catch (const detail::failure& error) {
    return verdict(subject, error.code() == errc::unsupported ? "unsupported" : "wrong",
                   error.what());
  } catch (const std::exception& error) {
    return verdict(subject, "wrong", error.what());
  }
}

/// A driver may print too, so the verdict is the last line that is one.
check_json verdict_of(const trial& subject, const child_process::ending& ended) {
  const auto start = std::min(ended.output.rfind("{\"name\""), ended.output.size());
  const auto line = ended.output.substr(start, ended.output.find('\n', start) - start);
  auto told = check_json::parse(line, nullptr, false);
  if (!ended.accident && told.is_object())
    return told;
  return verdict(subject, "crashed",
                 ended.accident.value_or("it exited") +
                     (ended.complaint.empty() ? "" : ": " + ended.complaint));
}

class check_run {
public:
  check_run(host& on, const check_settings& options)
      : on_{on}, options_{options}, time_{options.time.value_or(usual_seconds)},
        trials_{chosen_trials(options)}, verdicts_(trials_.size()), running_(trials_.size()) {}

  /// Returns whether all are right or unsupported.
  bool run() {
    const auto facts = device_facts();
    if (!options_.as_json)
      print_facts(facts);
    const auto at_once = std::clamp(std::thread::hardware_concurrency(), 1U, most_processes);
    for (std::size_t started = 0, printed = 0; printed < trials_.size();) {
      for (; started < trials_.size() && count_running() < at_once; ++started)
        start(started);
      pause();
      collect();
      for (; printed < trials_.size() && !verdicts_[printed].is_null(); ++printed)
        print_verdict(verdicts_[printed]);
    }
    if (options_.as_json)
      fmt::print("{}\n", as_line({{"device", facts}, {"checks", verdicts_}}, 2));
    return std::ranges::all_of(verdicts_, [](const check_json& x) {
      return x.at("result") == "right" || x.at("result") == "unsupported";
    });
  }

private:
  static void pause() { std::this_thread::sleep_for(std::chrono::milliseconds{10}); }

  /// It keeps a little of the time for the report.
  child_process::clock::duration time_for_one() const {
    const check_time left = 0.97 * time_ - (child_process::clock::now() - start_);
    return std::chrono::round<std::chrono::milliseconds>(std::min(left, share_of_one * time_));
  }

  std::vector<std::string> with_settings(std::vector<std::string> words) const {
    words.insert(words.end(), on_.settings().begin(), on_.settings().end());
    return words;
  }

  check_json device_facts() const {
    child_process lister{with_settings({"devices", "--json"}), time_for_one()};
    auto ended = lister.poll();
    for (; !ended; ended = lister.poll())
      pause();
    if (ended->accident)
      throw std::runtime_error{"the driver fails to list its devices: " + *ended->accident};
    const auto start = std::min(ended->output.find("[\n"), ended->output.size());
    if (const auto all = check_json::parse(ended->output.substr(start), nullptr, false);
        all.is_array())
      for (const auto& next : all)
        if (next.at("default") == true)
          return next;
    // Finding no device has not crashed, so this gives the whole error.
    value_of(on_.mgr().default_device());
    throw std::runtime_error{"the driver lists its devices only at times"};
  }

  static void print_facts(const check_json& facts) {
    const auto text = [](const check_json& value) { return value.get<std::string>(); };
    fmt::print("device    {} ({})\nplatform  {}, {}\ndriver    {}, {}, {}\n", text(facts["name"]),
               text(facts["type"]), text(facts["platform"]["name"]),
               text(facts["platform"]["version"]), text(facts["driver_version"]),
               text(facts["version"]), text(facts["language_version"]));
    fmt::print(
        "limits    {} compute units, groups of {}, {} bytes of local memory, {}fp64, {}images\n\n",
        facts["compute_units"].dump(), facts["max_group_size"].dump(), facts["local_memory"].dump(),
        facts["fp64"] == true ? "" : "no ", facts["images"] == true ? "" : "no ");
  }

  void print_verdict(const check_json& told) const {
    if (options_.as_json)
      return;
    const auto cause = told["cause"].get<std::string>();
    fmt::print("{:<21}{}{}{}\n", told["name"].get<std::string>(), told["result"].get<std::string>(),
               cause.empty() ? "" : ": ", cause.substr(0, cause.find('\n')));
    std::fflush(stdout);
  }

  std::size_t count_running() const {
    return static_cast<std::size_t>(
        std::ranges::count_if(running_, [](auto& x) { return bool{x}; }));
  }

  void start(std::size_t index) {
    const auto& subject = trials_[index];
    if (const auto time = time_for_one(); time.count() > 0)
      running_[index] = std::make_unique<child_process>(
          with_settings({"check", "--in-process", "--only", subject.name}), time);
    else
      verdicts_[index] = verdict(subject, "crashed", "the checks before it have used up the time");
  }

  void collect() {
    for (std::size_t i = 0; i < running_.size(); ++i) {
      if (const auto ended = running_[i] ? running_[i]->poll() : std::nullopt) {
        verdicts_[i] = verdict_of(trials_[i], *ended);
        running_[i] = nullptr;
      }
    }
  }

  host& on_;
  const check_settings& options_;
  child_process::clock::time_point start_ = child_process::clock::now();
  check_time time_;
  std::vector<trial> trials_;
  std::vector<check_json> verdicts_;
  std::vector<std::unique_ptr<child_process>> running_;
};

void check_device(host& on, const check_settings& options) {
  if (options.time && (*options.time <= 0 || *options.time > 1e6))
    throw usage_error{"--seconds must be more than 0, and at most 1000000"};
  if (options.in_process) {
    bool is_sound = true;
    for (const auto& subject : chosen_trials(options)) {
      const auto told = try_here(on, subject);
      fmt::print("{}\n", as_line(told));
      is_sound = is_sound && told["result"] != "wrong";
    }
    if (is_sound)
      return;
  } else if (check_run{on, options}.run()) {
    return;
  }
  throw std::runtime_error{"some checks are wrong or have crashed"};
}

action declare_check(arguments& line) {
  const auto options = std::make_shared<check_settings>();
  line.flag("--json", options->as_json, "Print the device and the results as JSON");
  line.option("--only", options->only, "Run only the check of this name; may be repeated");
  line.option("--seconds", options->time, "The time for all checks; by default 120");
  line.flag("--in-process", options->in_process,
            "Start no other process, as under a debugger, and print a line of JSON for each check");
  return [options](host& on) { check_device(on, *options); };
}

const command check_command{"check", "Try every feature on a device, against the host",
                            declare_check};

} // namespace

} // namespace compute::cli
