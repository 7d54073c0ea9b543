#include "programs/program_cache.hpp"

#include "programs/build_lock.hpp"
#include "programs/compile.hpp"
#include "programs/hopper_binary.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

std::string key_of(const driver::context& context, const snapshot& text) {
  const auto& info = context.info();
  return digest(fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", info.platform.name, info.platform.version,
                            info.name, info.vendor, info.version, info.driver_version,
                            text.fingerprint() +
                                // Such a binary has further kernels.
                                (context.quirks().cuts_loops_short ? "\nwatched" : "")));
}

/// Release 1.0 left all types of a program unknown if it had a pointer to an array or an atomic.
bool has_lost_its_types(const cache_entry& entry) {
  return std::ranges::any_of(entry.kernels, [](const kernel_info& kernel) {
    return std::ranges::any_of(kernel.parameters, [](const parameter_info& x) {
      return x.type.kind == element_kind::unknown &&
             (x.type_name.ends_with(']') || x.type_name.starts_with("atomic_"));
    });
  });
}

} // namespace

class program_cache::compiler_turn {
public:
  explicit compiler_turn(program_cache& cache) : cache_{cache} {
    std::unique_lock lock{cache_.mutex_};
    cache_.compiler_freed_.wait(lock, [this] { return cache_.free_compilers_ > 0; });
    --cache_.free_compilers_;
  }

  compiler_turn(const compiler_turn&) = delete;
  compiler_turn& operator=(const compiler_turn&) = delete;

  ~compiler_turn() {
    const std::lock_guard lock{cache_.mutex_};
    ++cache_.free_compilers_;
    cache_.compiler_freed_.notify_one();
  }

private:
  program_cache& cache_;
};

program_cache::program_ptr
program_cache::load_or_compile(const build_site& site, const std::shared_ptr<const snapshot>& text,
                               const std::string& key) {
  const auto& context = site.context;
  const auto finish = [&](driver::program object, cache_entry& entry) {
    if (context.quirks().mixes_up_ranges)
      object.take_turns_as(key.empty() ? key_of(context, *text) : key);
    const auto alignment = text->may_use_wide_types() ? site.context.info().alignment : 16;
    return std::make_shared<const built_program>(built_program{
        site.owner, context.info(), std::move(object), std::move(entry.kernels),
        std::move(entry.log), alignment, text, nullptr, context.quirks().cuts_loops_short});
  };
  auto stored = key.empty() ? std::nullopt : disk_.load(key);
  std::optional<build_lock> exclusive;
  if (!stored && !key.empty()) {
    exclusive.emplace(disk_, key);
    stored = disk_.load(key);
  }
  if (stored && !has_lost_its_types(*stored)) {
    try {
      auto object = stored->binary.empty() ? compile_again(context, *text)
                                           : driver::program::from_binary(context, stored->binary);
      ++site.totals.disk_cache_hits;
      return finish(std::move(object), *stored);
    } catch (const failure&) {
      // The driver no longer takes this binary. The build below replaces it.
    }
  }
  const compiler_turn turn{*this};
  ++site.totals.builds;
  cache_entry fresh{key, site.context.info().name, text->name(), {}, {}, {}};
  auto object = compile(context, *text, fresh);
  if (site.is_built_in && text->mentions(hopper_macro)) {
    fresh.binary = reveal_hopper(object.binary());
    object = driver::program::from_binary(context, fresh.binary);
  }
  if (!key.empty() && disk_.enabled()) {
    const bool keeps_source =
        context.quirks().binary_compiles_all && fresh.kernels.size() > 1 && !site.is_built_in;
    try {
      if (!keeps_source && fresh.binary.empty())
        fresh.binary = object.binary();
    } catch (const failure&) {
      // A driver that gives no binary only costs the next process time.
    }
    if (keeps_source || !fresh.binary.empty())
      disk_.store(fresh);
  }
  return finish(std::move(object), fresh);
}

program_cache::program_ptr program_cache::build(const build_site& site, const source& code,
                                                const build_options& options) {
  return build(site,
               std::make_shared<const snapshot>(code, translate(options, site.context.quirks())));
}

program_cache::program_ptr program_cache::build(const build_site& site,
                                                const std::shared_ptr<const snapshot>& text) {
  if (!text->cacheable())
    return load_or_compile(site, text, "");
  const std::pair<const engine*, std::string> key{site.owner.get(), key_of(site.context, *text)};
  // Releasing a program can wait for the driver's compiler, so this outlives the lock.
  decltype(programs_)::node_type evicted;
  std::unique_lock lock{mutex_};
  if (const auto known = programs_.find(key); known != programs_.end()) {
    known->second.last_used = ++clock_;
    const auto result = known->second.result;
    lock.unlock();
    ++site.totals.memory_cache_hits;
    return result.get();
  }
  if (programs_.size() >= max_programs)
    evicted = programs_.extract(
        std::min_element(programs_.begin(), programs_.end(),
                         [](auto& x, auto& y) { return x.second.last_used < y.second.last_used; }));
  std::promise<program_ptr> promise;
  programs_.emplace(key, known_program{promise.get_future(), ++clock_});
  lock.unlock();
  try {
    auto result = load_or_compile(site, text, key.second);
    promise.set_value(result);
    return result;
  } catch (...) {
    promise.set_exception(std::current_exception());
    lock.lock();
    programs_.erase(key);
    throw;
  }
}

void program_cache::clear() {
  decltype(programs_) dropped;
  const std::lock_guard lock{mutex_};
  dropped.swap(programs_);
}

} // namespace compute::detail
