#include "algorithms/sort/radix_sort.hpp"

#include "values/checked.hpp"

namespace compute::detail {

namespace {

constexpr std::size_t radix = 256;

} // namespace

kernel_family sort_family(const family_key& key) {
  if (key.kernels == strategy::cpu)
    return make_family(key, "sort", {{"waves", 2, {1, 2, 4, 8}}});
  auto family = make_family(key, "sort",
                            {{"items",
                              (key.kernels == strategy::ptx ? 96 : 64) / key.element_size,
                              {4, 8, 12, 16, 20, 24, 32}},
                             {"waves", 32, {4, 8, 16, 32, 64, 128}}});
  family.fits = [size = key.element_size, room = local_room(key)](const tuning& x) {
    return 256 * (std::max<std::size_t>(x.at("items") * size, 32) + 44) <= room;
  };
  return family;
}

radix_sort::radix_sort(program_builder& builder, const element_type& key, std::size_t value_size,
                       bool is_descending)
    : flip_{is_descending ? UINT64_MAX : 0}, for_gpu_{builder.kernels != strategy::cpu},
      has_board_{builder.kernels == strategy::ptx}, key_size_{key.size} {
  const auto values = builder.tune(sort_family(builder.key(std::max(key.size, value_size))));
  tile_ = for_gpu_ ? radix * values.at("items") : 32768;
  most_chunks_ = values.at("waves") * std::max<std::size_t>(builder.owner->info().compute_units, 1);
  if (!for_gpu_ && builder.owner->quirks().cuts_loops_short) {
    // A work item loops over its chunk, and over the counts of all chunks.
    tile_ = 4096;
    most_chunks_ = 128;
  }
  builder.define("KEY", to_string(unsigned_type(key.size)));
  builder.define("KEY_BYTES", key.size);
  if (key.kind == element_kind::floating_point)
    builder.define("INFINITY_BITS", key.size == 4 ? "0x7f800000u" : "0x7ff0000000000000ul");
  else
    builder.define("SIGNED", key.kind == element_kind::signed_integer ? 1U : 0U);
  if (value_size > 0)
    builder.define("PAYLOAD", to_string(unsigned_type(value_size)));
  builder.add(
#include "algorithms/sort/sort.cl.inc"
  );
  if (for_gpu_) {
    if (builder.owner->quirks().miscompiles_scatter)
      builder.options.raw = "-cl-opt-disable";
    builder.define("GROUP", radix);
    builder.define("ACC", "uint");
    builder.define("compute_identity()", "0");
    builder.define("compute_combine(a, b)", "((a) + (b))");
    builder.define("TILE", "(GROUP * ITEMS)");
    // Three groups then fit a compute unit.
    if (has_board_ && value_size == 0)
      builder.options.raw = "-cl-nv-maxrregcount=80";
    builder.add(
#include "algorithms/group_scan.cl.inc"
    );
    builder.add(has_board_ ?
#include "algorithms/sort/sort_board.cl.inc"
                           :
#include "algorithms/sort/sort_counts.cl.inc"
    );
  }
  builder.add(for_gpu_ ?
#include "algorithms/sort/sort_gpu.cl.inc"
                       :
#include "algorithms/sort/sort_cpu.cl.inc"
  );
  const auto program = builder.build();
  count_ = {program, "count_digits"};
  scatter_ = {program, "scatter"};
  if (for_gpu_ && !has_board_)
    sum_ = {program, "sum_counts"};
}

void radix_sort::plan(job_plan& plan, std::span<array> arrays, std::size_t length,
                      std::size_t bytes) const {
  if (length == 0)
    return;
  const auto chunk = has_board_ ? tile_ : round_up(divide_up(length, most_chunks_), tile_);
  const auto chunks = divide_up(length, chunk);
  const bool needs_counts = !for_gpu_ || length > tile_;
  const auto counts = plan.scratch(
      {radix * (has_board_ ? key_size_ + 1 + 2 * chunks : chunks + 1) * sizeof(std::uint32_t)});
  for (std::uint32_t shift = 0; shift < 8 * bytes; shift += 8) {
    std::vector arguments{reads(arrays[0].from), writes(counts),    plan.value(length),
                          plan.value(chunk),     plan.value(flip_), plan.value(shift)};
    if (needs_counts && has_board_ && shift == 0) {
      plan.zero(counts);
      count_.launch(plan, std::min(chunks, most_chunks_ / 4), arguments);
    } else if (needs_counts && !has_board_) {
      count_.launch(plan, chunks, arguments);
      if (for_gpu_)
        sum_.launch(plan, radix, {writes(counts), plan.value(static_cast<std::uint32_t>(chunks))});
    }
    for (auto& next : arrays) {
      if (&next != arrays.data())
        arguments.push_back(reads(next.from));
      next.from = shift % 16 == 0 ? next.spare : next.sorted;
      arguments.push_back(writes(next.from));
    }
    scatter_.launch(plan, chunks, std::move(arguments));
  }
}

} // namespace compute::detail
