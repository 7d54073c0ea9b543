// Values, the manager, kernel actors, resident data, pipelines, replays and streams.
// Its argument is the folder with the samples.

#include "support.hpp"

#include <compute/flow.hpp>
#include <compute/native.hpp>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <future>

namespace released {
namespace {

constexpr auto text = R"(
  #define I get_global_id(0)
  kernel void add(global const int* x, global int* y, int n) { y[I] = x[I] + n; }
  kernel void times(global int* x, int n) { x[I] *= n; }
  kernel void keep(global const int* x, global int* y, global int* count, local int* spare,
                   constant int* limit) {
    spare[0] = x[I];
    if (spare[0] < *limit)
      y[atomic_inc(count)] = spare[0];
  }
  kernel void lanes(global float4* x, global half* y) { vstore_half(x[I].w, I, y); }
  kernel void count_to(global int* x, global int* stop, int goal) { *stop = ++*x >= goal; }
  kernel void invert(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
    int2 at = (int2)(I, get_global_id(1));
    write_imagef(to, at, 1 - read_imagef(from, how, at));
  }
)";

using int_actor = actor_of<ints(ints)>;

template <class... Enums>
bool are_numbered_from(int first, Enums... values) {
  return ((static_cast<int>(values) == first++) && ...);
}

void values(world&) {
  using enum errc;
  EXPECT(are_numbered_from(1, no_device, not_set_up, invalid_source, build_failed, unknown_kernel,
                           signature_mismatch, unexpected_message, invalid_argument, invalid_range,
                           out_of_memory, unsupported, overloaded, function_failed, cancelled,
                           deadline_exceeded, shut_down, driver_error, invalid_expression,
                           too_many_steps, unreachable, not_permitted, out_of_bounds, device_lost));
  EXPECT(compute::to_string(make_error(overloaded, "busy")) == to_string(overloaded) + ": busy");
  EXPECT(std::string{COMPUTE_VERSION} >= "1.0.0" && COMPUTE_FIRST_TYPE_ID > 0);

  const dims size{4, 3};
  EXPECT(size.size() == 2 && !size.empty() && size[1] == *(size.data() + 1));
  EXPECT(size.value_or(2, 1) == 1 && to_string(size) == "4x3");

  static_assert(element<float> && !element<bool>);
  static_assert(
      std::is_same_v<std::tuple<char2, uchar3, short4, ushort8, int16, uint2>,
                     std::tuple<vec<std::int8_t, 2>, vec<std::uint8_t, 3>, vec<std::int16_t, 4>,
                                vec<std::uint16_t, 8>, vec<int, 16>, vec<unsigned, 2>>>);
  static_assert(sizeof(long2) + sizeof(ulong3) + sizeof(half4) + sizeof(double2) == 72);
  constexpr element_type four = element_type_of<float4>;
  EXPECT(four == element_type{.kind = element_kind::floating_point, .size = 16, .lanes = 4});
  EXPECT(four.scalar().vector(4) == four && to_string(four) == "float4");
  EXPECT(element_type_of<int>.kind == element_kind::signed_integer);
  EXPECT(element_type_of<unsigned>.kind == element_kind::unsigned_integer);
  EXPECT(element_type_of<std::byte>.kind == element_kind::raw);
  EXPECT(element_type_of<dims>.kind == element_kind::structure);
  EXPECT(element_type{}.kind == element_kind::unknown);
  EXPECT(half{1.5}.bits == 0x3e00 && static_cast<float>(half{1.5}) == 1.5F);

  EXPECT(pixel_format{channel_order::gray, channel_type::unorm16}.size() == 2);
  EXPECT(pixel_format{channel_order::rgb, channel_type::unsigned8}.channels() == 3);
  EXPECT(pixel_format{channel_order::bgra, channel_type::unsigned16}.size() == 8);
  EXPECT(pixel_format{.type = channel_type::real16} != pixel_format{.type = channel_type::real32});
  EXPECT(to_string(pixel_format{channel_order::rgba, channel_type::unorm8}) == "rgba unorm8");
  EXPECT(are_numbered_from(0, address_mode::none, address_mode::clamp_to_edge, address_mode::clamp,
                           address_mode::repeat, address_mode::mirrored_repeat));
  EXPECT(are_numbered_from(0, filter_mode::nearest, filter_mode::linear));
  EXPECT(are_numbered_from(0, device_type::cpu, device_type::gpu, device_type::accelerator));
  using kind = parameter_kind;
  EXPECT(are_numbered_from(0, kind::value, kind::global_pointer, kind::constant_pointer,
                           kind::local_pointer, kind::image_2d, kind::image_3d, kind::sampler,
                           kind::other));
}

void devices(world& on) {
  const device best = must(on.mgr.default_device());
  EXPECT(on.mgr.devices().at(best.index).name == best.name && best.available && best.node.empty());
  EXPECT(must(on.mgr.find_device(to_string(best.type))).type == best.type);
  EXPECT(fails(on.mgr.find_device("abacus"), errc::no_device));
  const platform& driver = best.platform;
  for (const auto& name :
       {best.vendor, best.profile, best.version, best.language_version, best.driver_version,
        driver.name, driver.vendor, driver.profile, driver.version, driver.extensions.at(0)})
    EXPECT(!name.empty());
  for (const auto figure :
       {best.compute_units, best.vector_width, best.global_memory, best.max_allocation,
        best.local_memory, best.constant_memory, best.alignment, best.max_group_size,
        best.max_local_size[0], best.max_image_2d[1], best.max_image_3d[2]})
    EXPECT(figure > 0);
  EXPECT(best.images && best.has_extension(best.extensions.at(0)));
  EXPECT(best.fp64 == best.has_extension("cl_khr_fp64"));
  static_assert(
      requires { best.clock_mhz + best.shares_host_memory + best.correctly_rounded_fp32; });
  const manager second{on.system, std::to_string(best.index)};
  EXPECT(must(second.default_device()).index == best.index);
}

void programs(world& on, const std::string& samples) {
  using warning_mode = build_options::warning_mode;
  build_options options{.macros = {{"STEP", "2"}},
                        .include_dirs = {samples + "/kernels"},
                        .language_version = "1.2",
                        .warnings = warning_mode::none,
                        .raw = "-D MORE=3"};
  options.single_precision_constant = options.denorms_are_zero = options.opt_disable = false;
  options.mad_enable = options.no_signed_zeros = options.unsafe_math_optimizations = true;
  options.finite_math_only = options.fast_relaxed_math = true;
  options.fp32_correctly_rounded_divide_sqrt = options.nv_verbose = false;
  EXPECT(warning_mode::normal != warning_mode::as_errors);
  const auto code = source::join({source::file(samples + "/kernels/scale.cl"),
                                  "kernel void six(global int* x) { *x = STEP * MORE; }"});
  const program built = must(on.mgr.build(code, options, must(on.mgr.default_device())));
  EXPECT(built.device().available && built.log().find("error") == std::string::npos);
  const kernel_info& six = built.kernels().at(1);
  EXPECT(to_string(six) == "six(global int* x)" && six.name == "six" && six.local_memory < 64);
  EXPECT(six.max_group_size >= six.preferred_group_size && six.required_local_size.empty());
  const parameter_info& x = six.parameters.at(0);
  EXPECT(x.name == "x" && x.type_name == "int" && x.kind == parameter_kind::global_pointer);
  EXPECT(x.type == element_type_of<int> && x.readable && x.writable &&
         to_string(x) == "global int* x");
  EXPECT(on.ask<ints>(on.mgr.spawn(built, "six", nd_range{{1}}, out<int>{}), launch{}) == ints{6});
  EXPECT(on.ask<ints>(on.mgr.spawn(code, "six", options, nd_range{{1}}, out<int>{}), launch{}) ==
         ints{6});
  EXPECT(fails(on.mgr.build("nonsense"), errc::build_failed));
}

void roles(world& on) {
  const auto& mgr = on.mgr;
  const auto length = [](const ints& x) { return x.size(); };
  const actor_of<ints(ints, int)> add =
      must(mgr.spawn(text, "add", in<int>{2}, out<int>{length}, scalar<int>{}, target{},
                     limits{.requests = 10, .bytes = 1000}));
  EXPECT(must(on.ask_and<ints>([] {}, add, ints{1, 2}, 3)) == ints{4, 5});
  EXPECT(fails(on.ask_and<ints>([] {}, add, ints{1}, 3), errc::invalid_argument));

  const nd_range second{.global = {1}, .local = {1}, .offset = {1}, .round_up = true};
  EXPECT(on.ask<ints>(mgr.spawn(text, "add", second, in<int>{}, out<int>{2}.zeroed(), fixed{1}),
                      ints{1, 2}) == ints{0, 3});
  EXPECT(on.ask<ints>(mgr.spawn(text, "keep", nd_range{.local = {1}}, in<int>{},
                                out<int>{}.trimmed_by(2), scratch<int>{1}.zeroed(), local<int>{1},
                                fixed{must(mgr.make_buffer(ints{5}))}),
                      ints{9, 4, 7}) == ints{4});
  const auto [same, last] = on.ask<std::vector<float4>, std::vector<half>>(
      mgr.spawn(text, "lanes", in_out<float4>{1}, out<half>{}), std::vector{float4{1, 2, 3, 4}});
  EXPECT(same.at(0)[2] == 3 && same.at(0).lanes[0] == 1 && last.at(0) == half{4});

  const auto mapped = mgr.spawn(
      text, "times", [](int count) { return nd_range{.global = {count}}; }, in_out<int>{}, fixed{3},
      map_request{[](int count) -> caf::expected<ints> {
        if (count > 9)
          return make_error(errc::unsupported, "too many");
        return ints(static_cast<std::size_t>(count), 1);
      }},
      map_reply{[](const ints& x, int count) { return x.back() + count; }});
  EXPECT(on.ask<int>(mapped, 2) == 5);
  EXPECT(fails(on.ask_and<int>([] {}, *mapped, 10), errc::unsupported));

  host_array<int> pinned = must(mgr.make_host_array<int>(2));
  std::fill(pinned.begin(), pinned.end(), 2);
  pinned[1] = *pinned.data() + 1;
  const auto resident = on.ask<buffer<int>>(
      mgr.spawn(text, "times", in_out<host_array<int>, buffer<int>>{}, fixed{2}), pinned);
  EXPECT(must(resident.read()) == ints{4, 6} && pinned.size() == 2 && !pinned.empty());
  must(resident.write(pinned));
  EXPECT(must(must(mgr.make_buffer(pinned)).read()) == must(resident.read()));
  EXPECT(pinned != host_array<int>{}); // NOLINT(readability-container-size-empty)
}

void buffers(world& on) {
  const buffer<int> all = must(on.mgr.make_buffer<int>(4, target{}));
  must(all.fill(1));
  must(all.write(ints{2, 3}, 1));
  const auto tail = must(all.slice(2, 2));
  const auto copy = must(all.clone());
  must(all.copy_from(tail, 0));
  must(all.ready());
  EXPECT(must(all.read_unordered()) == ints{3, 1, 3, 1} && must(copy.read(1, 2)) == ints{2, 3});
  EXPECT(must(all.reinterpret<std::byte>()).size() == 16 && all != copy && buffer<int>{}.empty());
  const array_block left{.array = {2, 2}, .origin = {0, 0}, .size = {1, 2}};
  const array_block right{{2, 2}, {1, 0}, {1, 2}};
  must(all.write_block(left, {7, 8}));
  must(copy.copy_block_from(all, left, right));
  EXPECT(must(copy.read_block(right)) == ints{7, 8});
  ints mine(3);
  must(copy.read_into(mine, 1));
  EXPECT(mine == ints{7, 3, 8} && fails(all.slice(3, 2), errc::invalid_argument));
}

void images(world& on) {
  const image_shape shape{.size = {1, 2}, .format = {}};
  host_image picture = must(on.mgr.make_host_image(shape, 8));
  std::ranges::fill(picture.bytes(), std::byte{0});
  picture.row<uchar4>(1)[0] = {1, 2, 3, 4};
  EXPECT(picture.shape() == shape && picture.row_pitch() == 8);
  const fixed how{
      sampler{.filter = filter_mode::nearest, .address = address_mode::clamp, .normalized = false}};
  const auto inverted = on.ask<image>(
      on.mgr.spawn(text, "invert", in<host_image>{}, how, out<image>{shape.format}), picture);
  must(inverted.ready());
  EXPECT(must(must(inverted.clone()).read()).row<uchar4>(1, 0)[0] == uchar4{254, 253, 252, 251});
  const auto back = on.mgr.spawn(text, "invert", in<image>{}, how, out<host_image>{shape});
  const image blank = must(on.mgr.make_image(inverted.shape()));
  must(blank.write(picture));
  for (const auto& start : {blank, must(on.mgr.make_image(picture))})
    EXPECT(on.ask<host_image>(back, start).row(1)[0] == std::byte{254});
}

void tickets(world& on) {
  const auto times = must(on.mgr.spawn(text, "times", in_out<int>{}, fixed{2}, ticket{}));
  const auto ask = [&](const ticket& mine, const std::function<void()>& meanwhile) {
    return on.ask_and<ints>(meanwhile, times, ints{1}, mine);
  };
  const gate first;
  const gate second;
  const ticket served{first};
  const ticket dropped{second};
  const ticket late;
  late.set_deadline(std::chrono::steady_clock::now());
  EXPECT(served.status() == ticket_status::queued &&
         to_string(ticket_status::running) == "running");
  EXPECT(must(ask(served, [&] { first.open(); })) == ints{2});
  EXPECT(fails(ask(dropped, [&] { EXPECT(dropped.cancel()); }), errc::cancelled));
  EXPECT(fails(ask(ticket{second}, [&] { second.cancel(); }), errc::cancelled));
  EXPECT(fails(ask(late, [] {}), errc::deadline_exceeded));
  EXPECT(served.status() == ticket_status::complete && late.status() == ticket_status::failed);
}

void without_blocking(world& on) {
  std::promise<std::size_t> size;
  on.system.spawn([&size, async = async_manager{on.mgr.async()}](caf::event_based_actor* self) {
    async.make_buffer<int>(3).then(
        self, [&size](const buffer<int>& made) { size.set_value(made.size()); },
        [&size](caf::error&) { size.set_value(0); });
  });
  EXPECT(size.get_future().get() == 3);
  const basic_manager<pending>& calls = on.mgr.async();
  EXPECT(fails(calls.spawn(text, "absent", in<int>{}).get(), errc::unknown_kernel));
}

void shared_objects(world& on) {
  const native::context ours = must(native::context_of(on.mgr));
  const device adopted =
      must(native::adopt_context(on.mgr, {.device = ours.device, .handle = ours.handle}));
  auto* const object = clCreateBuffer(ours.handle, CL_MEM_READ_WRITE, 8, nullptr, nullptr);
  const auto values = must(native::adopt_buffer<int>(on.mgr, object, adopted));
  EXPECT(fails(native::adopt_image(on.mgr, object, adopted), errc::invalid_argument));
  clReleaseMemObject(object);
  const native::borrower fill = [](cl_command_queue queue, std::span<const native::memory> lent) {
    const int seven = 7;
    clEnqueueFillBuffer(queue, lent[0].handle, &seven, 4, lent[0].offset, lent[0].bytes, 0, nullptr,
                        nullptr);
  };
  must(native::lend(fill, values));
  EXPECT(must(values.read()) == ints{7, 7});
}

void pipelines(world& on) {
  const int_actor twice = must(on.mgr.spawn(text, "times", in_out<int>{}, fixed{2}));
  EXPECT(on.ask<ints>(on.mgr.spawn(chain(twice, twice), limits{}), ints{1}) == ints{4});

  pipeline_builder<ints, ticket> builder;
  const port<ints> doubled = builder.add("twice", twice, std::get<0>(builder.inputs()));
  const auto first = builder.add(
      "first", [](const ints& x) { return x.front(); }, doubled);
  const pipeline<std::tuple<ints, ticket>, std::tuple<buffer<int>, int>> steps =
      builder.finish(doubled.as<buffer<int>>(), first);
  EXPECT(steps.graphviz().starts_with("digraph"));
  const auto [all, one] = on.ask<buffer<int>, int>(on.mgr.spawn(steps), ints{3, 4}, ticket{});
  EXPECT(must(all.read()) == ints{6, 8} && one == 6);

  const auto produce = [left = 3]() mutable {
    return left-- > 0 ? std::optional{ints{left}} : std::nullopt;
  };
  ints seen;
  must(stream_through(
      on.system, twice, produce, [&](const ints& x) { seen.push_back(x[0]); },
      stream_options{.chunks = 2, .bytes = 64, .stop = std::stop_token{}}));
  EXPECT(seen == ints{4, 2, 0});
  EXPECT(must(stream_reduce(on.system, twice, produce, 1,
                            [](int sum, const ints& x) { return sum + x[0]; })) == 7);
#ifdef COMPUTE_HAS_FLOWS
  on.self->wait_for(on.system.spawn([&](caf::event_based_actor* self) {
    self->make_observable()
        .just(ints{5})
        .compose(flow_through(self, twice))
        .for_each([&](const ints& x) { seen = x; });
  }));
  EXPECT(seen == ints{10});
#endif
}

void replays(world& on) {
  const auto code = must(on.mgr.build(text));
  const auto make = [&] { return must(on.mgr.make_buffer<int>(1)); };
  const auto counter = make();
  const auto stop = make();
  const auto copy = make();
  recording<int> loop;
  const command copied = must(loop.copy(counter, copy));
  const command counted =
      must(loop.launch(code, "count_to", {{1}}, counter, stop, std::get<0>(loop.inputs())));
  must(loop.depend(copied, counted));
  must(loop.repeat_until(stop, 9));
  const replay<std::tuple<int>, std::tuple<ints, std::uint64_t>> steps =
      loop.finish(copy, rounds{});
  EXPECT(on.ask<ints, std::uint64_t>(on.mgr.spawn(steps), 4) == std::tuple{ints{4}, 4U});

  recording<> thrice;
  thrice.fill(copy, 5);
  thrice.launch(code, "times", {{1}}, counter, 2);
  thrice.repeat(3);
  EXPECT(on.ask<ints, ints>(on.mgr.spawn(thrice.finish(copy, counter)), launch{}) ==
         std::tuple{ints{5}, ints{32}});
}

void figures(world& on) {
  const statistics seen = must(on.ask_and<statistics>([] {}, on.mgr.handle(), caf::get_atom_v));
  EXPECT(seen.requests > seen.errors && seen.errors > 0 && seen.latency_ns > 0 &&
         seen.launches > 0);
  EXPECT(seen.builds + seen.disk_cache_hits > 0 && seen.memory_cache_hits > 0);
  EXPECT(seen.bytes_uploaded > 0 && seen.bytes_downloaded > 0 && seen.device_allocations > 0);
  EXPECT(seen.device_bytes_in_use + seen.device_bytes_idle > 0);
  static_assert(
      requires { seen.host_allocations + seen.host_bytes_in_use + seen.host_bytes_idle; });
  EXPECT(on.mgr.statistics().anonymous_failures == 0);
}

} // namespace
} // namespace released

int main(int, char** argv) {
  using namespace released;
  caf::actor_system_config config;
  setup(config);
  return run(config,
             {values, devices, [&](world& on) { programs(on, argv[1]); }, roles, buffers, images,
              tickets, without_blocking, shared_objects, pipelines, replays, figures});
}
