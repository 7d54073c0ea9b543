#pragma once

#include "compute/runtime/operand.hpp"
#include "driver/queue.hpp"
#include "memory/allocation.hpp"
#include "programs/built_program.hpp"

#include <algorithm>
#include <cstring>
#include <variant>

namespace compute::detail {

/// What work does to resident memory. Later enumerators include the earlier ones.
enum class usage : std::uint8_t {
  unordered, ///< Reads it, whatever other work is pending.
  read,
  may_write, ///< Is ordered as a writer, but its failure leaves the contents good.
  write,
  overwrite, ///< Replaces all of it, so that an earlier failure no longer matters.
};

/// One piece of memory that steps work on: resident, or transient for this work alone.
struct slot {
  /// What is allocated. It can be more than is transferred.
  block_kind kind;
  std::shared_ptr<allocation> resident{};
  usage use = usage::read;
  /// What a transient slot starts with.
  host_memory source{};
  /// Whether `result.bytes` of a transient slot go back to the host. They go to `result.data` if it
  /// is set, and else into a new container from `make_result` or the host pool.
  bool downloads = false;
  host_memory result{};
  host_factory make_result = nullptr;
  /// The alignment that host memory needs to serve as this slot.
  std::size_t host_alignment = 16;
  /// Gets the result, and throws if that shows the work to have failed.
  std::function<void(std::span<const std::byte>)> check{};

  bool transfers() const noexcept { return source.bytes > 0 || downloads; }
};

/// Bytes of a slot, or a whole image.
struct region {
  std::size_t slot = 0;
  std::size_t offset = 0;
  std::size_t bytes = 0;

  region part(std::size_t start, std::size_t length) const {
    return {slot, offset + start, length};
  }

  friend bool operator==(const region&, const region&) = default;
};

inline bool overlap(region x, region y) {
  return x.slot == y.slot &&
         std::max(x.offset, y.offset) < std::min(x.offset + x.bytes, y.offset + y.bytes);
}

/// What a kernel gets for one parameter.
struct argument {
  enum class kind : std::uint8_t { memory, value, local };

  kind is;
  /// The memory; or the place in the work's `values`; or just the size of local memory.
  region where;
  bool written = false;
};

/// How a launch of one dimension can run in parts, each of some runs of `grain` work items.
struct cutting {
  std::size_t grain;
  /// The runs that keep the device busy once. If zero, that follows from the device.
  std::size_t wave = 0;
  /// Whether the last argument takes the first run of a part. Else the global offset gives it.
  bool by_argument = false;
};

struct launch_step {
  std::shared_ptr<kernel_object> kernel;
  nd_range range;
  std::vector<argument> arguments;
  std::optional<cutting> cut{};
};

/// Copies between buffers, images, or one of each.
struct copy_step {
  region from;
  region to;
};

struct block_copy_step {
  region from;
  driver::pitches from_pitches;
  region to;
  driver::pitches to_pitches;
  dims size;
};

struct fill_step {
  region to;
  region pattern; ///< In the work's `values`.
};

/// Lets the application enqueue commands of its own.
struct native_step {
  std::function<void(_cl_command_queue*, std::span<const driver::address>)> call;
  std::vector<region> regions;
};

class recorded_run;

struct recorded_step {
  std::shared_ptr<recorded_run> run;
  std::vector<region> regions;
};

/// Goes on with another step than the next. A job with such steps always runs in slices.
struct jump_step {
  /// A byte that chooses `if_set` unless it is zero. Without one, that is always chosen.
  std::optional<region> flag;
  /// Both count from this step.
  std::ptrdiff_t if_set;
  std::ptrdiff_t if_clear = 1;
  /// If set, `if_set` begins a turn of a loop, and the job fails after so many.
  std::optional<std::uint64_t> most_turns{};
  /// Whether the turns are counted anew from here.
  bool is_first = false;
};

/// Exchanges the memory of two scratch slots of one size, which gives the driver nothing to do.
struct swap_step {
  region from;
  region to;
};

using step = std::variant<launch_step, copy_step, block_copy_step, fill_step, native_step,
                          recorded_step, jump_step, swap_step>;

/// Repeats the steps from `first` up to `end`, of which there are some.
struct repetition {
  std::size_t first;
  std::size_t end;
  std::uint64_t limit;
  /// Whether it is so long that it ends early with its actor or manager.
  bool is_open_ended;
  /// An integer that ends the loop if it is not zero after a round.
  std::optional<region> flag;
  /// Gets the number of rounds that have run.
  std::shared_ptr<std::uint64_t> done = std::make_shared<std::uint64_t>();
};

class job_plan;

/// Plans the work of several requests as one.
class merger {
public:
  /// Adds the steps for `units`. The arguments are those of one request's `unit_work`, but its
  /// arrays from and to the host now hold all the units.
  virtual void plan_merged(job_plan& plan, std::size_t units,
                           std::vector<argument> arguments) const = 0;

protected:
  ~merger() = default;
};

/// Says that all of a job computes units, such as elements or rows, alike and apart. Each transient
/// slot among the arguments holds the same bytes for each unit, and the resident ones are only
/// read.
struct unit_work {
  std::shared_ptr<const merger> how;
  std::size_t units;
  std::vector<argument> arguments;
  /// Each request, and all together, are padded to a multiple of these with copies of their last
  /// unit.
  std::size_t granule = 1;
  std::size_t total_granule = 1;
  /// Whether a result has the same bits as when its request runs alone.
  bool is_exact = true;
  /// Whether the merged steps may need scratch memory.
  bool takes_scratch = false;
};

/// The description of a job: memory, and steps that run on it in order. Building it checks all that
/// can be checked before the driver sees it, touches no device, and throws `failure`.
class job_plan {
public:
  explicit job_plan(std::shared_ptr<engine> device) : owner{std::move(device)} {}

  // -- memory ---------------------------------------------------------------------------------

  region use(const device_memory& memory, usage how);

  /// Adds a slot that starts as `source`, with room for `capacity` bytes if that is more.
  region upload(host_memory source, std::size_t capacity = 0);

  region scratch(const block_kind& kind);

  /// Returns new resident memory, of which handles see the first `bytes`.
  device_memory allocate(const block_kind& kind, std::size_t bytes);

  /// Makes the first bytes of a transient slot a result. If they were uploaded from the same kind
  /// of container and nobody else holds it, it is reused.
  void download(region memory, host_factory make, bool same_container = false);

  // -- steps ----------------------------------------------------------------------------------

  template <class T>
  argument value(const T& x) {
    return bytes_value(std::as_bytes(std::span{&x, 1}));
  }

  /// Returns what `value` was given.
  template <class T>
  T value_of(const argument& given) const {
    T x;
    std::memcpy(static_cast<void*>(&x), &values[given.where.offset], sizeof x);
    return x;
  }

  argument bytes_value(std::span<const std::byte> bytes);

  /// Adds a launch, unless the range is empty.
  void launch(const std::shared_ptr<kernel_object>& kernel, const nd_range& range,
              std::vector<argument> arguments, std::optional<cutting> cut = {});

  /// Copies `from.bytes`. The regions may overlap.
  void copy(region from, region to);

  void copy_block(const block_copy_step& block);

  /// Repeats `pattern` over a buffer region whose size is a multiple of it.
  void fill(region to, std::span<const std::byte> pattern);

  void zero(region to);

  /// Has `verify` called with what the steps so far leave in a region. If it throws a
  /// `failure`, the work fails, and so does all that uses its resident results.
  void check(region status, std::function<void(std::span<const std::byte>)> verify);

  /// Tells whether the work is declared to change memory that outlives it.
  bool changes_resident() const noexcept;

  /// Begins the steps of another stage, whose errors are to start with `name`. Until `check_total`,
  /// each part's memory is counted by itself, as parts may come to share it.
  void begin_part(std::shared_ptr<const std::string> name);

  /// Throws if all the memory together is more than the device has.
  void check_total();

  /// Tells whether it may run for so long that it ends early with its actor or manager.
  bool is_open_ended() const noexcept { return jumps || (loop && loop->is_open_ended); }

  /// Returns the memory that exists for this work alone.
  std::size_t transient_bytes() const noexcept;

  /// Empties the plan, and keeps its room.
  void clear() noexcept;

  std::shared_ptr<engine> owner;
  std::vector<slot> slots;
  std::vector<step> steps;
  std::vector<std::byte> values;
  std::optional<repetition> loop;
  /// Whether a step is a `jump_step`.
  bool jumps = false;
  /// Whether the planner should fill `alike`, as its steps are all of the job.
  bool may_merge = false;
  std::optional<unit_work> alike;
  /// Set if all of the job is one launch, which writes each word of this result exactly once.
  std::optional<region> written_once;
  /// Whether the checking mode may put guard zones around the launches that follow.
  bool guardable = true;
  /// Each part's first step, and its name.
  std::vector<std::pair<std::size_t, std::shared_ptr<const std::string>>> parts;

private:
  region add(slot memory, std::size_t bytes);
  void count(std::size_t bytes);
  void note_write(region memory);

  /// Replaces an image with a copy in another form.
  void reform_image(argument& image, image_form form, std::vector<copy_step>& copies_back);

  std::size_t total_bytes_ = 0;
};

inline argument reads(region memory) {
  return {argument::kind::memory, memory, false};
}

inline argument writes(region memory) {
  return {argument::kind::memory, memory, true};
}

inline argument local_memory(std::size_t bytes) {
  return {argument::kind::local, {.bytes = bytes}};
}

/// Returns the pitches of a block without gaps, whose first size is in bytes.
inline driver::pitches tight_pitches(const dims& size) {
  return {size[0], size[0] * size.value_or(1, 1)};
}

/// Returns the engine on which `memory` was created, or null for another node's. Throws for a null
/// handle.
const std::shared_ptr<engine>& owner_of(const device_memory& memory);

/// Describes the memory of an image.
block_kind image_block(const image_shape& shape);

} // namespace compute::detail
