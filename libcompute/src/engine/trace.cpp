#include "engine/trace.hpp"

#include "compute/values/errc.hpp"
#include "engine/schedule/candidate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include <sys/file.h>
#include <unistd.h>

namespace compute::detail {

namespace {

constexpr std::size_t max_trace_bytes = std::size_t{1} << 30;

std::string json_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    result +=
        code < ' ' || c == '"' || c == '\\' ? fmt::format("\\u{:04x}", code) : std::string(1, c);
  }
  return result + '"';
}

std::string track_fields(const device& where, const traced_commands& commands) {
  return fmt::format(R"("pid":{},"tid":{})", where.index + 1, static_cast<int>(commands.queue));
}

} // namespace

trace_file::trace_file(const std::string& path) {
  for (int number = 1; file_ == nullptr; ++number) {
    std::filesystem::path name{path};
    if (number > 1)
      name.replace_extension(fmt::format("{}{}", number, name.extension().string()));
    file_ = std::fopen(name.c_str(), "ae");
    if (file_ == nullptr)
      throw failure{errc::invalid_argument, fmt::format("cannot write the trace {}: {}",
                                                        name.string(), std::strerror(errno))};
    if (::flock(::fileno(file_), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      std::fclose(std::exchange(file_, nullptr));
  }
  std::ignore = ::ftruncate(::fileno(file_), 0); // A pipe needs none.
  std::fputs(R"([{"name":"libcompute trace","ph":"M","pid":0,"args":{"version":1}})", file_);
}

void trace_file::close() noexcept {
  const std::lock_guard lock{mutex_};
  if (file_ == nullptr)
    return;
  std::fputs("\n]\n", file_);
  if (std::fclose(std::exchange(file_, nullptr)) != 0)
    std::perror("libcompute: the trace is incomplete");
}

void trace_file::put(const std::string& fields) {
  bytes_ += fields.size();
  std::fputs((",\n{" + fields + '}').c_str(), file_);
}

double trace_file::since_start(std::chrono::steady_clock::time_point when) const {
  return std::chrono::duration<double, std::micro>{when - start_}.count();
}

void trace_file::describe(const device& where) {
  const auto name = [&](const char* what, int track, const std::string& text) {
    put(fmt::format(R"("name":"{}_name","ph":"M","pid":{},"tid":{},"args":{{"name":{}}})", what,
                    where.index + 1, track, json_string(text)));
  };
  name("process", 0, where.name);
  name("thread", 1, "large uploads");
  name("thread", 2, "main queue");
  name("thread", 3, "large downloads");
  for (int lane = 2; lane <= static_cast<int>(max_lanes); ++lane)
    name("thread", lane + 2, fmt::format("queue {}", lane));
}

trace_file::interval trace_file::times_of(const device& where, const traced_commands& commands) {
  const auto first = driver::times_of(commands.events.front());
  const auto last = driver::times_of(commands.events.back());
  // The device's first command ties its clock to the host's.
  auto& clock = clocks_[where.index];
  if (!clock)
    clock.emplace(first.queued, since_start(commands.enqueued));
  const auto convert = [&](std::uint64_t reading) {
    return clock->second +
           static_cast<double>(static_cast<std::int64_t>(reading - clock->first)) / 1000;
  };
  return {convert(first.start), convert(std::max(first.start, last.end))};
}

void trace_file::link(const device& where, const traced_commands& from, const traced_commands& to) {
  const auto end_fields = [&](const traced_commands& commands) {
    const auto [start, end] = times_of(where, commands);
    return fmt::format(R"("name":"result","cat":"link","id":{},{},"ts":{:.3f})", last_link_,
                       track_fields(where, commands), (start + end) / 2);
  };
  ++last_link_;
  const auto tail = end_fields(from);
  const auto head = end_fields(to);
  put(tail + R"(,"ph":"s")");
  put(head + R"(,"ph":"f","bp":"e")");
}

void trace_file::put_schedule(const device& where, const std::string& label, const job_trace& job,
                              const actor_record* record) {
  static constexpr std::array priorities{"low", "normal", "high"};
  if (!job.waited)
    return;
  const auto waited = 1e6 * job.waited->count();
  put(fmt::format(R"("name":"scheduled","cat":"schedule","ph":"i","s":"p","pid":{},"ts":{:.3f},)"
                  R"("args":{{"request":{},"actor":{},"priority":"{}","waited_us":{:.3f},)"
                  R"("batch_size":{},"slices":{}}})",
                  where.index + 1, since_start(job.admitted) + waited, last_request_,
                  json_string(label), priorities.at(job.priority), waited, job.batch_size,
                  job.slices));
  const auto answered = record != nullptr ? record->requests.load() : 0;
  if (answered == 0 || (!std::has_single_bit(answered) && last_request_ % 64 != 0))
    return;
  const auto at = [&](double fraction) {
    return static_cast<double>(record->latency.quantile(fraction)) / 1000;
  };
  put(fmt::format(R"("name":{},"cat":"schedule","ph":"C","pid":{},"ts":{:.3f},)"
                  R"("args":{{"p50_us":{:.3f},"p99_us":{:.3f}}})",
                  json_string("latency of " + label), where.index + 1,
                  since_start(std::chrono::steady_clock::now()), at(0.5), at(0.99)));
}

void trace_file::write(const device& where, const std::string& label, const job_trace& job,
                       std::span<const traced_ptr> producers, const char* error,
                       const actor_record* record) noexcept {
  const std::lock_guard lock{mutex_};
  if (file_ == nullptr || bytes_ > max_trace_bytes)
    return;
  const auto id = ++last_request_;
  const auto admitted = since_start(job.admitted);
  const auto ended = since_start(std::chrono::steady_clock::now());
  auto started = ended;
  try {
    if (clocks_.try_emplace(where.index).second)
      describe(where);
    const traced_commands* last_step = nullptr;
    for (const auto& commands : job.entries) {
      const auto [start, end] = times_of(where, *commands);
      started = std::clamp(start, admitted, started);
      put(fmt::format(R"("name":{},"cat":"{}","ph":"X",{},"ts":{:.3f},"dur":{:.3f},)"
                      R"("args":{{"request":{},"stage":{}}})",
                      json_string(commands->name), commands->category,
                      track_fields(where, *commands), start, end - start, id,
                      json_string(commands->stage ? *commands->stage : label)));
      if (commands->category != std::string_view{"kernel"})
        continue;
      if (last_step == nullptr) {
        for (const auto& producer : producers)
          link(where, *producer, *commands);
      } else if (last_step->stage != commands->stage) {
        link(where, *last_step, *commands);
      }
      last_step = commands.get();
    }
  } catch (const std::exception&) {
    // A command that failed has no times. The request itself still shows.
  }
  const auto mark = [&](char phase, const std::string& name, double time, const std::string& more) {
    put(fmt::format(R"("name":{},"cat":"request","ph":"{}","id":{},"pid":{},"ts":{:.3f}{})",
                    json_string(name), phase, id, where.index + 1, time, more));
  };
  mark('b', label, admitted,
       error != nullptr ? R"(,"args":{"error":)" + json_string(error) + '}' : "");
  mark('b', "wait", admitted, "");
  mark('e', "wait", started, "");
  mark('e', label, ended, "");
  put_schedule(where, label, job, record);
}

} // namespace compute::detail
