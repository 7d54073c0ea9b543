#include "report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace compute::bench {

namespace {

constexpr auto layout = "{:<28} {:>10} {:>10} {:>8} {:>15}  {}\n";

std::string duration_text(double seconds) {
  return seconds < 1e-3 ? fmt::format("{:.1f} us", seconds * 1e6)
         : seconds < 1  ? fmt::format("{:.2f} ms", seconds * 1e3)
                        : fmt::format("{:.2f} s", seconds);
}

} // namespace

void report::add(row next) {
  // With JSON on standard output, the table shows the progress.
  auto* const out = as_json_ ? stderr : stdout;
  if (rows_.empty() || rows_.back().device != next.device) {
    fmt::print(out, "{}{}\n", rows_.empty() ? "" : "\n", next.device);
    fmt::print(out, layout, "row", "ours", "baseline", "ratio", "target", "against");
  }
  auto against = next.baseline;
  for (const auto& [key, value] : next.extra)
    if (key.ends_with("error"))
      against += fmt::format(", {} {:.2g}", key, value);
    else if (key == "p50_us" || key == "p99_us" || key == "max_us")
      against += fmt::format(", {} {}", key.substr(0, 3), duration_text(value / 1e6));
  const bool compared = next.baseline_seconds > 0;
  const auto ratio = compared ? next.seconds / next.baseline_seconds : 0;
  fmt::print(out, layout, next.name, duration_text(next.seconds),
             compared ? duration_text(next.baseline_seconds) : "",
             compared ? fmt::format("{:.3g}", ratio) : "",
             next.target == 0
                 ? ""
                 : fmt::format("{:.3g} {}", next.target, ratio <= next.target ? "met" : "MISSED"),
             against);
  std::fflush(out);
  rows_.push_back(std::move(next));
}

void report::finish() const {
  if (!as_json_)
    return;
  using json = nlohmann::ordered_json;
  auto list = json::array();
  for (const auto& next : rows_) {
    auto& entry = list.emplace_back(json{{"name", next.name},
                                         {"device", next.device},
                                         {"baseline", next.baseline},
                                         {"seconds", next.seconds},
                                         {"baseline_seconds", next.baseline_seconds}});
    if (next.target > 0)
      entry["target"] = next.target;
    for (const auto& [key, value] : next.extra)
      entry[key] = value;
  }
  fmt::print("{}\n", list.dump(2, ' ', false, json::error_handler_t::replace));
}

} // namespace compute::bench
