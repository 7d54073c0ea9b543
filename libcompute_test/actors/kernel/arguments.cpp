// Every type that a kernel can take, and every kind of range.

#include "support/fixture.hpp"

#include "actors/kernel/role_checks.hpp"

namespace test {
namespace {

/// Runs a kernel once on untyped data, which spares the tests a typed actor for each type.
template <class T>
std::vector<T> run_on(const source& code, const std::string& name, std::vector<T> values,
                      const std::vector<detail::role>& more_roles) {
  const auto data = must(mgr().make_buffer(std::move(values)));
  detail::kernel_description kernel{code, name};
  kernel.range = {nd_range{.global = {data.size()}, .local = {1}}};
  kernel.roles = more_roles;
  kernel.roles.insert(kernel.roles.begin(), fixed{data}.description);
  const auto spawned = must(detail::run_now(*detail::access::state(mgr()),
                                            detail::spawn_task(kernel, detail::make_adapter())));
  must(ask<void>(caf::actor_cast<actor_of<void(launch)>>(std::any_cast<caf::actor>(spawned)),
                 launch{}));
  return must(data.read());
}

const std::string& adders() {
  static const auto text = [] {
    std::string all =
        "#define ADD(T) kernel void add_##T(global T* x, T y) { x[get_global_id(0)] += y; }\n"
        "#define ALL(T) ADD(T) ADD(T##2) ADD(T##3) ADD(T##4) ADD(T##8) ADD(T##16)\n"
        "ALL(char) ALL(uchar) ALL(short) ALL(ushort) ALL(int) ALL(uint) ALL(long) "
        "ALL(ulong) ALL(float)\n";
    return all + "#ifdef cl_khr_fp64\nALL(double)\n#endif\n";
  }();
  return text;
}

template <class T, std::size_t N>
void check_vector() {
  std::vector<vec<T, N>> values(3);
  auto expected = values;
  vec<T, N> addend{};
  for (std::size_t lane = 0; lane < N; ++lane) {
    addend[lane] = static_cast<T>(lane + 1);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i][lane] = static_cast<T>(20 * i + lane);
      expected[i][lane] = static_cast<T>(20 * i + 2 * lane + 1);
    }
  }
  const auto name = "add_" + to_string(element_type_of<vec<T, N>>);
  CAPTURE(name);
  CHECK(run_on(adders(), name, values, {fixed{addend}.description}) == expected);
}

template <class T, std::size_t... Ns>
void check_type() {
  CHECK(run_on<T>(adders(), "add_" + to_string(element_type_of<T>), {1, 2, 3},
                  {fixed{T{100}}.description}) == std::vector<T>{101, 102, 103});
  (check_vector<T, Ns>(), ...);
}

TEST_CASE("scalars and vectors pass by value and as elements") {
  check_type<std::int8_t, 2, 3, 4, 8, 16>();
  check_type<std::uint8_t, 4>();
  check_type<std::int16_t, 3>();
  check_type<std::uint16_t, 8>();
  check_type<std::int32_t, 2>();
  check_type<std::uint32_t, 16>();
  check_type<std::int64_t, 3>();
  check_type<std::uint64_t, 16>();
  check_type<float, 2, 3, 4, 8, 16>();
  if (current_device().fp64)
    check_type<double, 3, 16>();
  else
    skip("arguments of double", "the device has no fp64");
}

TEST_CASE_TEMPLATE("a scalar and the lanes of a vector add up", T, char, short, int, float) {
  using wide = std::conditional_t<std::is_same_v<T, char>, std::int8_t, T>;
  const auto name = to_string(element_type_of<wide>);
  const auto sum = must(
      mgr().spawn("kernel void sum(global T* out, T x, V v) { *out = x + v.x + v.y + v.z + v.w; }",
                  "sum", build_options{.macros = {{"T", name}, {"V", name + '4'}}},
                  nd_range{.global = {1}}, out<T>{}, scalar<T>{}, scalar<vec<wide, 4>>{}));
  CHECK(must(ask<std::vector<T>>(sum, T{11}, vec<wide, 4>{1, 2, 3, 4})) == std::vector<T>{21});
}

TEST_CASE("half is storage") {
  const auto doubled = run_on<half>("kernel void twice(global half* x) { size_t i = "
                                    "get_global_id(0); vstore_half(2 * vload_half(i, x), i, x); }",
                                    "twice", {half{0.25}, half{-1000}}, {});
  CHECK(doubled == std::vector{half{0.5}, half{-2000}});
}

TEST_CASE("a struct passes if its size is the device's") {
  struct particle {
    std::int8_t tag;
    float3 at;

    bool operator==(const particle&) const = default;
  };
  struct packed {
    std::int8_t tag;
    std::array<float, 3> at;
  };
  constexpr auto code = R"(
    typedef struct { char tag; float3 at; } particle;
    kernel void move(global particle* all, particle by) {
      all[get_global_id(0)].tag += by.tag;
      all[get_global_id(0)].at += by.at;
    }
  )";
  CHECK(run_on<particle>(code, "move", {{1, {1, 2, 3}}, {2, {4, 5, 6}}},
                         {fixed{particle{10, {1, 1, 1}}}.description}) ==
        std::vector<particle>{{11, {2, 3, 4}}, {12, {5, 6, 7}}});
  fails(mgr().spawn(code, "move", in<buffer<std::byte>>{}, fixed{packed{}}),
        errc::signature_mismatch, {"particle by", "16 bytes", "32 bytes"});
}

TEST_CASE("every work item knows its place") {
  constexpr auto code = R"(
    kernel void places(global long* out) {
      long cell = 0, value = 1000000000;
      const long offset[] = {10000000, 1000000, 10000000000}, local_id[] = {1000, 10000, 100000},
                 global_id[] = {1, 10, 100};
      for (int d = 2; d >= 0; --d) {
        long at = get_global_id(d) - get_global_offset(d);
        cell = cell * get_global_size(d) + at;
        value += get_global_offset(d) * offset[d] + get_local_id(d) * local_id[d] + at * global_id[d];
      }
      out[cell] = value;
    }
  )";
  for (const auto& range :
       {nd_range{{4, 4}, {1, 1}}, nd_range{{4, 4}, {2, 2}}, nd_range{{4, 4}, {2, 2}, {1, 3}},
        nd_range{{4, 3, 2}, {2, 1, 2}, {1, 3, 2}}}) {
    const auto& [global, group, offset, rounded] = range;
    std::vector<std::uint64_t> expected;
    for (std::size_t z = 0; z < global.value_or(2, 1); ++z)
      for (std::size_t y = 0; y < global[1]; ++y)
        for (std::size_t x = 0; x < global[0]; ++x)
          expected.push_back(1'000'000'000 + offset[2] * 10'000'000'000 + offset[0] * 10'000'000 +
                             offset[1] * 1'000'000 + z % group.value_or(2, 1) * 100'000 +
                             y % group[1] * 10'000 + x % group[0] * 1000 + z * 100 + y * 10 + x);
    const auto found = must(ask<std::vector<std::int64_t>>(
        must(mgr().spawn(code, "places", range, out<std::int64_t>{})), launch{}));
    CHECK(std::vector<std::uint64_t>(found.begin(), found.end()) == expected);
  }
}

TEST_CASE("a range is rounded up, and the result keeps its length") {
  using doubles = std::vector<double>;
  const auto add = mgr().spawn(R"(
      kernel void add(global const double* x, global const double* y, global double* sum, ulong n) {
        size_t i = get_global_id(0);
        sum[i] = i < n && get_global_size(0) == 1024 ? x[i] + y[i] : -1;
      })",
                               "add", nd_range{.global = {1000}, .local = {64}, .round_up = true},
                               in<double>{}, in<double>{}, out<double>{}, scalar<std::uint64_t>{});
  if (current_device().fp64)
    CHECK(must(ask<doubles>(must(add), iota<double>(1000), doubles(1000, 0.5),
                            std::uint64_t{1000})) == iota(1000, 0.5));
  else
    fails(add, errc::unsupported, {"fp64"});
}

TEST_CASE("a range with only a local size has a work item for each element") {
  const auto sizes =
      must(mgr().spawn("kernel void sizes(global int* x) { x[get_global_id(0)] += 10 * "
                       "get_global_size(0) + get_local_size(0); }",
                       "sizes", nd_range{.local = {4}, .round_up = true}, in_out<int>{}));
  CHECK(must(ask<std::vector<int>>(sizes, iota<int>(5))) == iota(5, 84));
  CHECK(must(ask<std::vector<int>>(sizes, iota<int>(0))).empty());
}

TEST_CASE("a device without fp64 says so") {
  auto lacking = current_device();
  lacking.fp64 = false;
  const detail::kernel_description kernel{
      .code = "", .name = "add", .roles = {in<double2>{}.description}};
  fails(detail::attempt([&] { detail::check_device_support(kernel, lacking); }), errc::unsupported,
        {"add", "no fp64"});
}

TEST_CASE_TEMPLATE("a kernel adds one twice in place", T, float, char, std::int64_t) {
  const auto add = must(mgr().spawn(adders(), "add_" + to_string(element_type_of<T>),
                                    in_out<buffer<T>>{}, fixed{T{1}}));
  const auto values = must(mgr().make_buffer(iota<T>(13)));
  must(ask<buffer<T>>(add, must(ask<buffer<T>>(add, values))));
  CHECK(must(values.read()) == iota(13, T{2}));
}

} // namespace
} // namespace test
