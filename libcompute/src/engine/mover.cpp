#include "engine/mover.hpp"

#include "engine/engine.hpp"

#include <fmt/core.h>

#include <utility>

namespace compute::detail {

namespace {

/// Work may use several allocations, so one lock guards the copies of all.
std::mutex copies_mutex;

bool has_lost_context(const allocation& copy) {
  return copy.owner && copy.owner->lost();
}

bool is_good(const allocation_ptr& copy) {
  return !copy->incomplete && !has_lost_context(*copy) &&
         !(copy->remote && copy->remote->is_lost());
}

bool is_gated(const allocation& copy) {
  return copy.remote ? copy.remote->waits_for_gate()
                     : copy.owner && copy.owner->waits_for_gate(copy);
}

bool lies_at(const allocation& copy, const location& place) {
  return place.node ? copy.remote && copy.remote->node == place.node : copy.owner == place.device;
}

/// Returns the copies that hold the latest contents, the newest first.
std::vector<allocation_ptr> current_copies(const allocation_ptr& root) {
  std::vector<allocation_ptr> result{root->copies.rbegin(), root->copies.rend()};
  if (!root->outdated)
    result.push_back(root);
  return result;
}

allocation_ptr good_copy_at(const allocation_ptr& root, const location& place) {
  for (const auto& copy : current_copies(root))
    if (lies_at(*copy, place) && is_good(copy))
      return copy;
  return nullptr;
}

/// If no copy is good, returns one whose use reports the cause.
allocation_ptr best_copy(const allocation_ptr& root) {
  const auto copies = current_copies(root);
  const auto rank = [](const allocation_ptr& copy) {
    return std::pair{is_good(copy), copy->owner != nullptr};
  };
  return *std::max_element(copies.begin(), copies.end(),
                           [&](const auto& x, const auto& y) { return rank(x) < rank(y); });
}

job_ptr make_move_job(const std::shared_ptr<engine>& device) {
  auto result = std::make_shared<job>(device);
  result->label = std::make_shared<const std::string>(
      fmt::format("moving memory at the device '{}'", device->info().name));
  return result;
}

} // namespace

mover::mover() : lock_{copies_mutex} {}

mover::~mover() {
  lock_.unlock();
  for (const auto& action : afterwards_)
    action();
  for (const auto& device : to_flush_)
    device->flush();
}

allocation_ptr mover::bring(const allocation_ptr& root, usage how, const location& to) {
  if (how >= usage::may_write)
    ++root->changes;
  auto copy = good_copy_at(root, to);
  if (copy == root && root->copies.empty())
    return root;
  root->travelled = true;
  if (!copy) {
    const auto from = best_copy(root);
    if (how >= usage::may_write && has_lost_context(*from))
      throw context_lost();
    if (lies_at(*from, to) && !from->remote) {
      copy = from;
    } else {
      copy = copy_to(from, how != usage::overwrite, to);
      std::erase_if(root->copies, [](const auto& other) { return !is_good(other); });
      root->copies.push_back(copy);
    }
  }
  if (how < usage::may_write)
    return copy;
  std::erase_if(root->copies, [&](const auto& other) { return other != copy; });
  if (copy != root && !std::exchange(root->outdated, true))
    drop_original(root);
  return copy;
}

allocation_ptr mover::copy_to(const allocation_ptr& from, bool with_contents, const location& to) {
  auto copy = std::make_shared<allocation>(to.device, from->kind, from->size);
  if (to.node) {
    contents_sink fill;
    copy->remote = to.node->receive(*from, to.node_device, is_gated(*from), fill);
    download(from, std::move(fill));
    return copy;
  }
  if (with_contents)
    download(from, upload_later(copy, is_gated(*from)));
  return copy;
}

void mover::download(const allocation_ptr& from, contents_sink to) {
  if (from->remote) {
    from->remote->download(std::move(to));
    return;
  }
  try {
    const auto next = make_move_job(from->owner);
    const auto memory = next->plan.use({from, 0, from->size}, usage::read);
    const auto result = next->plan.scratch({from->size});
    next->plan.copy(memory, result);
    next->plan.download(result, nullptr);
    next->on_done = [to, result](job& ended) {
      to(ended.error ? host_memory{} : std::move(ended.plan.slots[result.slot].result),
         ended.labelled_error());
    };
    from->owner->admit_in_place(next);
    to_flush_.push_back(from->owner);
  } catch (...) {
    afterwards_.emplace_back([to, cause = current_failure()] { to({}, cause); });
  }
}

void mover::drop_original(const allocation_ptr& root) {
  root->remote = nullptr;
  if (!root->owner)
    return;
  // This job does nothing, but it ends after the earlier uses.
  const auto last = make_move_job(root->owner);
  last->plan.use({root, 0, root->size}, usage::overwrite);
  last->on_done = [root](job& ended) {
    if (!ended.error && !root->read_unordered)
      root->release();
  };
  try {
    root->owner->admit_in_place(last);
    to_flush_.push_back(root->owner);
  } catch (const failure& cause) {
    // The memory has gone with its context, which need not concern the writer.
    if (cause.code() != errc::device_lost)
      throw;
  }
}

contents_sink upload_later(const allocation_ptr& copy, bool gated) {
  const auto upload = make_move_job(copy->owner);
  const auto source = upload->plan.upload({.bytes = copy->size});
  upload->plan.copy(source, upload->plan.use({copy, 0, copy->size}, usage::overwrite));
  upload->on_done = [copy](job& ended) { copy->incomplete = ended.error.has_value(); };
  upload->blockers = 1;
  upload->gated = gated;
  copy->owner->admit_in_place(upload);
  return [upload, source](host_memory contents, const std::optional<failure>& error) {
    if (error)
      upload->plan.owner->cancel(upload, *error);
    else
      upload->plan.slots[source.slot].source = std::move(contents);
    upload->plan.owner->unblock(upload);
  };
}

bool waits_for_gate(const allocation_ptr& root) {
  if (!root->travelled)
    return root->owner->waits_for_gate(*root);
  const std::lock_guard lock{copies_mutex};
  return is_gated(*best_copy(root));
}

location home_of(const device_memory& memory) {
  if (const auto& first = owner_of(memory); !memory.root->travelled)
    return {first};
  const std::lock_guard lock{copies_mutex};
  const auto copy = best_copy(memory.root);
  return {copy->owner, copy->remote ? copy->remote->node : nullptr};
}

bool is_at(const allocation_ptr& root, const location& place) {
  if (!root->travelled)
    return root->owner == place.device;
  const std::lock_guard lock{copies_mutex};
  return good_copy_at(root, place) != nullptr;
}

std::uint64_t count_changes(std::span<const operand> values) {
  if (values.empty())
    return 0;
  const std::lock_guard lock{copies_mutex};
  std::uint64_t count = 0;
  for (const auto& value : values) {
    // From now on each use asks a mover, which counts it.
    value.resident.root->travelled = true;
    count += value.resident.root->changes;
  }
  return count;
}

bool is_lost(const allocation_ptr& root) {
  const std::lock_guard lock{copies_mutex};
  return !is_good(best_copy(root));
}

device_memory remote_handle(std::shared_ptr<remote_memory> copy, const block_kind& kind) {
  auto root = std::make_shared<allocation>(nullptr, kind, kind.bytes);
  root->remote = std::move(copy);
  root->travelled = true;
  return {std::move(root), 0, kind.bytes};
}

} // namespace compute::detail
