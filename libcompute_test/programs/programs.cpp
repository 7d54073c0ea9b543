// Building programs: options, includes, encodings, information and the caches.

#include "support/fixture.hpp"

#include "programs/disk_cache.hpp"
#include "programs/snapshot.hpp"

#include <fstream>
#include <future>

namespace test {
namespace {

namespace fs = std::filesystem;

constexpr auto writes_value = "kernel void value(global int* out) { out[0] = VALUE; }\n";

int value_from(test_system& where, const source& code, const build_options& options = {}) {
  const auto kernel =
      must(where.mgr.spawn(code, "value", nd_range{.global = {1}}, options, out<int>{}));
  return must(post_from<std::vector<int>>(where.self, kernel, launch{}).get()).at(0);
}

configure cache_in(const fs::path& folder, std::int64_t bytes = 1 << 28) {
  return [=](caf::actor_system_config& config) {
    config.set("compute.cache-dir", folder.string());
    config.set("compute.cache-size", bytes);
  };
}

std::vector<fs::path> files_in(const fs::path& folder) {
  return {fs::directory_iterator{folder}, {}};
}

build_options with_value(const std::string& value) {
  return {.macros = {{"VALUE", value}}};
}

TEST_CASE("macros keep their spaces and quotes, and stay one line") {
  CHECK(value_from(shared(), writes_value, with_value("sizeof(\"a b\") + ' '")) == 36);
  CHECK(value_from(shared(), writes_value, {.raw = "-D 'VALUE=1 + 2'"}) == 3);
  fails(mgr().build(writes_value, with_value("1\nkernel void k() {}")), errc::invalid_source);
  fails(mgr().build(writes_value, {.macros = {{"A B", "1"}}}), errc::invalid_source, {"A B"});
  CHECK(!mgr().build(writes_value, {.raw = "-DVALUE=1 -cl-no-such-flag"}));
}

TEST_CASE("every flag reaches the compiler, and the log outlives a successful build") {
  CHECK(value_from(
            shared(), writes_value,
            {.macros = {{"VALUE", "__FAST_RELAXED_MATH__ + __OPENCL_C_VERSION__ + sizeof(1.0)"}},
             .language_version = "1.1",
             .single_precision_constant = true,
             .denorms_are_zero = true,
             .mad_enable = true,
             .no_signed_zeros = true,
             .unsafe_math_optimizations = true,
             .finite_math_only = true,
             .fast_relaxed_math = true,
             .nv_verbose = true}) == 115);
  // The folder's name makes the text new to the driver's own cache, which may keep no log.
  const auto warns =
      "kernel void k(global char* x) { *x = 1000; } // " + temporary_folder{}.path.string();
  if (driver::quirks_of(current_device()).nvidia_compiler) {
    skip("the warning modes", "NVIDIA's compiler does not warn of the test's source");
    CHECK(must(mgr().build(warns, {.nv_verbose = true})).log().find("registers") !=
          std::string::npos);
    return;
  }
  CHECK(must(mgr().build(warns)).log().find("changes value") != std::string::npos);
  using mode = build_options::warning_mode;
  fails(mgr().build(warns, {.warnings = mode::as_errors}), errc::build_failed, {"changes value"});
  CHECK(must(mgr().build(warns, {.warnings = mode::none})).log().find("changes") ==
        std::string::npos);
}

TEST_CASE("includes are found, and a changed header is never served stale") {
  const temporary_folder folder;
  const auto main = folder.write("my kernels/main.cl", R"(
    #include "parts/near.h"
    #include "parts/near.h"
    #if 0
    #  include "absent.h"
    #else
    #  include <far.h>
    #endif
  )");
  folder.write(
      "my kernels/parts/near.h",
      "#ifndef NEAR\n#define NEAR\n#include \"nested.h\"\nint ten() { return 10; }\n#endif");
  folder.write("other headers/far.h", "#pragma once\n#define VALUE (ten() * NESTED)");
  const auto code = source::join({source::file(main), writes_value});
  const build_options options{.include_dirs = {folder.path / "other headers"}};
  for (const int nested : {1, 2}) {
    folder.write("my kernels/parts/nested.h", "#define NESTED " + std::to_string(nested));
    CHECK(value_from(shared(), code, options) == 10 * nested);
  }
  folder.write("my kernels/parts/nested.h", "\n\nint broken = ;");
  fails(mgr().build(code, options), errc::build_failed, {"my kernels/parts/nested.h:3"});
}

TEST_CASE("a log that ignores #line is given the user's files and lines") {
  const temporary_folder folder;
  folder.write("v.h", "\n");
  const auto main = folder.write("main.cl", "\n#include \"v.h\"\n");
  const auto input = detail::snapshot{source::join({source::file(main), "\n"}), {}}.lay_out();
  CHECK(input.with_real_paths("<kernel>:4:1 <kernel>:8: " + input.folder->string() + "/2.h:2:5") ==
        main + ":2:1 <source 2>:1: " + (folder.path / "v.h:1:5").string());
}

TEST_CASE("a kernel without parameters runs, beside one that has some") {
  const auto code =
      std::string{"kernel void idle() {}\n__kernel void rest( void ) {}\n"} + writes_value;
  const auto built = must(mgr().build(code, with_value("3")));
  must(ask<void>(must(mgr().spawn(built, "idle", nd_range{.global = {1}})), launch{}));
  CHECK(to_string(built.kernels().at(1)) == "rest()");
  CHECK(value_from(shared(), code, with_value("3")) == 3);
}

TEST_CASE("an include whose name is a macro is never stale either") {
  const temporary_folder folder;
  const auto main = folder.write("a b/main.cl", std::string{"#include HEADER\n"} + writes_value);
  for (const int value : {1, 2}) {
    folder.write("a b/v.h", "#define VALUE " + std::to_string(value));
    CHECK(value_from(shared(), source::file(main), {.macros = {{"HEADER", "\"v.h\""}}}) == value);
  }
}

TEST_CASE("files build as editors save them") {
  const temporary_folder folder;
  const std::string plain = "#define VALUE \\\r\n 5\r\n";
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char c : plain) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  const auto main =
      folder.write("main.cl", std::string{"\xEF\xBB\xBF#include \"v.h\"\r\n"} + writes_value);
  for (const auto& header : {plain, "\xEF\xBB\xBF" + plain, little, big, "// caf\xE9\n" + plain}) {
    folder.write("v.h", header);
    CHECK(value_from(shared(), source::file(main)) == 5);
  }
}

TEST_CASE("programs, kernels and devices describe themselves") {
  const auto built = must(mgr().build(R"(
    typedef float4 colour;
    kernel void second(global const colour* in, constant int* table, local short* tile, ulong n) {}
    kernel void first(global int* out) {
      local int tile[64];
      tile[get_local_id(0)] = out[0];
      barrier(CLK_LOCAL_MEM_FENCE);
      out[1] = tile[out[2]];
    }
  )"));
  REQUIRE(built.kernels().size() == 2);
  const auto& first = built.kernels()[0];
  const auto& second = built.kernels()[1];
  CHECK(to_string(first) == "first(global int* out)");
  CHECK(first.local_memory >= 256);
  CHECK(first.preferred_group_size >= 1);
  CHECK(first.max_group_size >= first.preferred_group_size);
  CHECK(to_string(second) ==
        "second(global const colour* in, constant int* table, local short* tile, ulong n)");
  CHECK(second.parameters[0].type == element_type_of<float4>);
  const auto& info = built.device();
  CHECK(info.name == current_device().name);
  CHECK(info.version.starts_with("OpenCL "));
  CHECK(info.platform.profile.ends_with("_PROFILE"));
  CHECK(info.has_extension("cl_khr_byte_addressable_store"));
}

TEST_CASE("concurrent requests for a program cause one build") {
  const test_system fresh{cache_in("", 0)};
  std::vector<pending<program>> builds;
  builds.reserve(8);
  for (int i = 0; i < 8; ++i)
    builds.push_back(fresh.mgr.async().build(writes_value, with_value("8")));
  for (auto& build : builds)
    CHECK(must(std::move(build)).kernels().size() == 1);
  CHECK(fresh.mgr.statistics().builds == 1);
}

TEST_CASE("the disk cache serves the next manager, and a damaged entry is rebuilt") {
  const temporary_folder folder;
  const auto builds = [&](const std::string& value) {
    test_system next{cache_in(folder.path)};
    CHECK(value_from(next, writes_value, with_value(value)) == std::stoi(value));
    fails(next.mgr.spawn(writes_value, "value", with_value(value), in<float>{}),
          errc::signature_mismatch, {"int* out"});
    return next.mgr.statistics().builds;
  };
  CHECK(builds("1") == 1);
  CHECK(builds("1") == 0);
  const auto entry = files_in(folder.path).at(0);
  fs::resize_file(entry, fs::file_size(entry) / 2);
  CHECK(builds("1") == 1);
  std::fstream{entry, std::ios::in | std::ios::out}.seekp(-9, std::ios::end) << "damage";
  CHECK(builds("1") == 1);
  CHECK(builds("1") == 0);
  CHECK(builds("2") == 1);
}

TEST_CASE("an entry with the right checksum is rebuilt if a parameter has an impossible type") {
  const temporary_folder folder;
  const auto builds = [&] {
    const test_system next{cache_in(folder.path)};
    const auto built = must(next.mgr.build(R"(
      typedef struct { int a, b, c; } triple;
      kernel void k(int n, global void* raw, global float3* v, triple t, sampler_t s) {}
    )"));
    CHECK(built.kernels().at(0).parameters.at(0).type == element_type_of<int>);
    return next.mgr.statistics().builds;
  };
  CHECK(builds() == 1);
  CHECK(builds() == 0);
  for (const auto& type : {element_type{element_kind::signed_integer, 4, 0},
                           {element_kind::signed_integer, 64},
                           {element_kind::floating_point, 12, 3},
                           {element_kind::structure, 0},
                           {element_kind::unknown, 0, 0}}) {
    auto entry = detail::disk_cache::read(files_in(folder.path).at(0)).value();
    entry.kernels.at(0).parameters.at(0).type = type;
    detail::disk_cache{folder.path, SIZE_MAX}.store(entry);
    CHECK(builds() == 1);
  }
}

TEST_CASE("the disk cache is bounded, and an unusable folder only costs time") {
  const temporary_folder folder;
  test_system unusable{cache_in(fs::path{folder.write("file", "")} / "below")};
  CHECK(value_from(unusable, writes_value, with_value("1")) == 1);

  const auto cache = folder.path / "cache";
  must(test_system{cache_in(cache)}.mgr.build(writes_value, with_value("1")));
  const auto oldest = files_in(cache).at(0);
  fs::last_write_time(oldest, fs::last_write_time(oldest) - std::chrono::minutes{1});
  const auto room = static_cast<std::int64_t>(fs::file_size(oldest) * 3 / 2);
  must(test_system{cache_in(cache, room)}.mgr.build(writes_value, with_value("2")));
  CHECK(files_in(cache).size() == 1);
  CHECK(!fs::exists(oldest));
}

} // namespace
} // namespace test
