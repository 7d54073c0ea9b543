#include "cluster/group/split_jobs.hpp"

#include "engine/engine.hpp"
#include "values/checked.hpp"

#include <bit>
#include <cstring>
#include <numeric>

namespace compute::detail {

namespace {

/// A member with less than this fraction of the best one's speed gets no part.
constexpr double least_speed = 0.08;

/// The fraction of a job that such a member repeats on the side, until it has been measured.
constexpr double probe_share = 1.0 / 64;

/// A part is overdue after so many times its expected duration.
constexpr double patience = 1.1;

/// Splitting goes on while it takes less than this fraction of the time on one member.
constexpr double worthwhile = 0.97;

bool fits(const request_values& values, const device& info) {
  return std::all_of(values.inputs.begin(), values.inputs.end(),
                     [&](const operand& x) { return x.bytes() <= info.max_allocation; });
}

std::size_t units_for(const division& layout, double fraction) {
  const auto granules =
      fraction * static_cast<double>(layout.units) / static_cast<double>(layout.granule);
  return static_cast<std::size_t>(granules) * layout.granule;
}

} // namespace

host_memory split_jobs::split::place_of(const part& piece, std::size_t result) const {
  auto place = results[result];
  place.data += piece.first * layout.bytes_of(result);
  place.bytes = piece.count * layout.bytes_of(result);
  return place;
}

bool split_jobs::take(request_values& values, double work, std::function<void(report)>& tell) {
  const auto layout = spec_.split && open_.empty() ? spec_.split->divide(values) : std::nullopt;
  if (!layout)
    return false;
  const auto now = seconds_now();
  auto shares = shares_of(work, now);
  if (shares.size() < 2)
    return false;
  const auto [best_share, best] = shares.front();
  // Busy members may be far quicker than all that are idle.
  if (const auto other = stand_in(work, best);
      other && team_.busy_for(*other, now) + team_.duration(*other, work, now) <
                   team_.duration(best, work, now) * best_share)
    return false;
  const auto whole =
      std::make_shared<split>(split{std::move(values), std::move(tell), *layout, work, now});
  const bool too_large = !fits(whole->values, team_[best].info);
  for (; !too_large && shares.back().first < least_speed * best_share; shares.pop_back())
    if (!team_.is_measured(shares.back().second, work, now))
      probe(*whole, shares.back().second);
  if (const auto alone = soloist(shares, work, now);
      shares.size() == 1 || (!too_large && !splitting_pays(alone, work, now))) {
    run_whole(whole, alone);
    return true;
  }
  cut(*whole, shares);
  open_.push_back(whole);
  if (layout->result_bytes > 0)
    allocate(whole);
  else
    start(whole);
  return true;
}

std::vector<split_jobs::share> split_jobs::shares_of(double work, double now) const {
  std::vector<share> shares;
  double total = 0;
  for (std::size_t i = 0; i < team_.size(); ++i) {
    if (team_.is_idle(i) && team_[i].runs->is_available()) {
      // All are asked about parts of the same size, which is what they will have been measured at.
      const auto seconds = team_.duration(i, work / static_cast<double>(team_.size()), now);
      total += shares.emplace_back(1 / std::max(seconds, 1e-12), i).first;
    }
  }
  for (auto& next : shares)
    next.first /= total;
  std::stable_sort(shares.begin(), shares.end(),
                   [](const share& x, const share& y) { return x.first > y.first; });
  return shares;
}

std::size_t split_jobs::soloist(std::span<const share> shares, double work, double now) const {
  // Parts run side by side, so their times can rank two similar members wrongly.
  auto [lead, quickest] = shares.front();
  auto strongest = quickest;
  for (const auto& [fraction, index] : shares)
    if (fraction >= lead / 2 && team_.rating(index) > team_.rating(strongest))
      strongest = index;
  const auto on_strongest = undivided_[strongest].measured(work, now);
  const auto on_quickest = undivided_[quickest].measured(work, now);
  return !on_strongest || (on_quickest && *on_strongest <= *on_quickest) ? strongest : quickest;
}

bool split_jobs::splitting_pays(std::size_t alone, double work, double now) {
  const auto divided = in_parts_.measured(work, now);
  const auto whole = undivided_[alone].measured(work, now);
  if (!divided || !whole || *divided >= worthwhile * *whole)
    return !divided;
  // One slow sample must not decide for good, so a whole job follows ever more rarely.
  return !std::has_single_bit(++paying_splits_) || paying_splits_ < 4;
}

void split_jobs::probe(split& whole, std::size_t member) {
  whole.probed = true;
  const auto& layout = whole.layout;
  const auto count =
      std::min(std::max(units_for(layout, probe_share), layout.granule), layout.units);
  team_.send(member, {spec_.split->part(whole.values, 0, count), [](const report&) {}},
             whole.work_of(count), true);
}

void split_jobs::run_whole(const split_ptr& whole, std::size_t member) {
  const bool is_local = team_[member].info.node.empty();
  // Parts that were given up may still be reading the inputs.
  auto values = whole->given_up ? borrow(whole->values)
                : is_local      ? std::move(whole->values)
                                : whole->values;
  const auto tell = [this, whole, member](report news) {
    if (!news.answers)
      return;
    const auto now = seconds_now();
    const auto other = news.repeatable ? stand_in(whole->work, member) : std::nullopt;
    if (other && ++whole->finished < team_.size()) {
      whole->began = now;
      run_whole(whole, *other);
      return;
    }
    if (!news.error && !whole->probed && !whole->given_up)
      undivided_[member].note(whole->work, now - whole->began, now);
    whole->tell(std::move(news));
  };
  team_.send(member, {std::move(values), tell}, whole->work, true);
}

void split_jobs::cut(split& whole, std::span<const share> shares) const {
  const auto total = std::accumulate(shares.begin(), shares.end(), 0.0,
                                     [](double sum, const share& x) { return sum + x.first; });
  // Rounding favors the fastest, which comes last and takes the rest.
  std::size_t first = 0;
  for (auto i = shares.size(); i-- > 0;) {
    const auto fraction = shares[i].first / total;
    const auto member = shares[i].second;
    const auto count = i == 0 ? whole.layout.units - first : units_for(whole.layout, fraction);
    const bool trusted =
        team_.is_measured(member, whole.work, whole.began) ? fraction >= 0.25 : fraction >= 0.75;
    if (count > 0)
      whole.parts.push_back({first, count, member, trusted && whole.layout.result_bytes > 0});
    first += count;
  }
  whole.folded.resize(whole.parts.size());
}

void split_jobs::allocate(const split_ptr& whole) {
  const auto device = team_[whole->parts.back().member].runs->place().device;
  team_.run_aside([this, whole, device, forms = spec_.forms.results]() -> std::function<void()> {
    try {
      for (const auto& form : forms) {
        const auto bytes =
            checked_multiply(whole->layout.units, whole->layout.bytes_of(whole->results.size()));
        const auto make = form.where.make;
        whole->results.push_back(
            make != nullptr ? make(bytes)
                            : allocate_host(bytes, device ? device->open().host_pool() : nullptr));
      }
      return [this, whole] { start(whole); };
    } catch (...) {
      return [this, whole, cause = current_failure()] { answer(whole, failed_with(cause)); };
    }
  });
}

void split_jobs::start(const split_ptr& whole) {
  whole->sent_at = seconds_now();
  whole->changes = count_changes(spec_.fixed);
  for (auto i = whole->parts.size(); i-- > 0;)
    send(whole, i, whole->parts[i].member);
}

void split_jobs::send(const split_ptr& whole, std::size_t index, std::size_t member) {
  auto& piece = whole->parts[index];
  ++piece.running;
  ++piece.attempts;
  submission next{spec_.split->part(whole->values, piece.first, piece.count),
                  [this, whole, index, member](report news) {
                    if (news.answers)
                      on_answer(whole, index, member, std::move(news));
                  }};
  if (piece.direct)
    next.into = whole->place_of(piece, 0);
  team_.send(member, std::move(next), whole->work_of(piece.count), true);
  whole->is_torn = count_changes(spec_.fixed) != whole->changes;
}

void split_jobs::on_answer(const split_ptr& whole, std::size_t index, std::size_t member,
                           report news) {
  auto& piece = whole->parts[index];
  --piece.running;
  if (piece.done || !whole->tell || whole->given_up)
    return;
  if (whole->is_torn) {
    give_up(whole);
    return;
  }
  for (std::size_t i = 0; !news.error && i < whole->results.size(); ++i)
    if (news.outputs[i].host.bytes != whole->place_of(piece, i).bytes)
      news = failed_with({errc::driver_error, "a part of the result has the wrong size"});
  if (news.error) {
    if (piece.running == 0)
      on_failure(whole, index, member, std::move(news));
    return;
  }
  piece.done = true;
  if (whole->results.empty())
    whole->folded[index] = news.outputs.front();
  std::vector<std::pair<std::byte*, host_memory>> copies;
  for (std::size_t i = 0; i < whole->results.size(); ++i)
    if (auto* const to = whole->place_of(piece, i).data; news.outputs[i].host.data != to)
      copies.emplace_back(to, std::move(news.outputs[i].host));
  news.outputs.clear();
  if (copies.empty()) {
    on_finished(whole);
    return;
  }
  team_.run_aside([this, whole, copies = std::move(copies)] {
    for (const auto& [to, from] : copies)
      std::memcpy(to, from.data, from.bytes);
    return [this, whole] { on_finished(whole); };
  });
}

void split_jobs::on_failure(const split_ptr& whole, std::size_t index, std::size_t member,
                            report news) {
  const auto& piece = whole->parts[index];
  const auto code = news.error->code();
  const auto other = stand_in(whole->work_of(piece.count), member);
  if ((news.repeatable || code == errc::out_of_memory) && other && piece.attempts <= team_.size()) {
    send(whole, index, *other);
  } else if (code == errc::invalid_range || code == errc::not_permitted) {
    // A kernel's required group size or its manifest can rule out a part and allow the whole.
    give_up(whole);
  } else {
    answer(whole, std::move(news));
  }
}

void split_jobs::give_up(const split_ptr& whole) {
  open_.remove(whole);
  whole->given_up = true;
  whole->finished = 0;
  run_whole(whole, whole->parts.back().member);
}

void split_jobs::on_finished(const split_ptr& whole) {
  if (whole->given_up || ++whole->finished < whole->parts.size())
    return;
  const auto now = seconds_now();
  in_parts_.note(whole->work, now - whole->began, now);
  report news{.answers = true, .ends = true};
  if (whole->results.empty())
    news.outputs.push_back(spec_.split->fold(whole->folded));
  for (auto& next : whole->results)
    news.outputs.push_back({.host = std::move(next)});
  if (!whole->results.empty())
    news.outputs.front().shape = whole->layout.result_shape;
  const auto& axes = whole->layout.result_axes;
  for (std::size_t i = 0; i < axes.size(); ++i)
    set_axes(news.outputs[i], spec_.forms.results[i].layout, axes[i]);
  answer(whole, std::move(news));
}

void split_jobs::answer(const split_ptr& whole, report news) {
  open_.remove(whole);
  whole->values = {};
  if (const auto tell = std::exchange(whole->tell, nullptr))
    tell(std::move(news));
}

void split_jobs::help_stragglers() {
  for (const auto& whole : open_) {
    const auto& parts = whole->parts;
    if (std::none_of(parts.begin(), parts.end(), [](const part& x) { return x.done; }))
      continue;
    const auto now = seconds_now();
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const auto& piece = parts[i];
      if (piece.done || piece.direct || piece.attempts != 1)
        continue;
      const auto work = whole->work_of(piece.count);
      const auto helper = stand_in(work, piece.member);
      if (!helper || !team_.is_idle(*helper))
        continue;
      // All parts should take as long as the first that ended did.
      if (whole->reminded_for == 0) {
        whole->reminded_for = whole->sent_at + patience * (now - whole->sent_at);
        remind_(whole->reminded_for - now);
      }
      if (now >= whole->reminded_for)
        send(whole, i, *helper);
    }
  }
}

std::optional<std::size_t> split_jobs::stand_in(double work, std::size_t avoided) const {
  const auto now = seconds_now();
  std::optional<share> best;
  for (std::size_t i = 0; i < team_.size(); ++i) {
    const share next{team_.busy_for(i, now) + team_.duration(i, work, now), i};
    if (i != avoided && team_[i].runs->is_available() && (!best || next < *best))
      best = next;
  }
  return best ? std::optional{best->second} : std::nullopt;
}

} // namespace compute::detail
