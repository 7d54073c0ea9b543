#define DOCTEST_CONFIG_IMPLEMENT
#include "support/fixture.hpp"

#include <cstdlib>
#include <fstream>
#include <iostream>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
extern "C" std::size_t __sanitizer_get_current_allocated_bytes();
#else
#  include <malloc.h>
#endif

namespace test {

namespace {

device tested;
bool in_place = true;
std::unique_ptr<test_system> shared_system;

caf::actor_system_config& prepare(caf::actor_system_config& config, const configure& change) {
  setup(config);
  config.set("compute.in-place", in_place);
  if (change)
    change(config);
  return config;
}

/// Returns the device that `COMPUTE_DEVICE` names, or else all.
std::vector<device> devices_to_test() {
  const test_system probe;
  const char* const selector = std::getenv("COMPUTE_DEVICE");
  auto devices = probe.mgr.devices();
  if (selector != nullptr || devices.empty())
    return {must(probe.mgr.find_device(selector != nullptr ? selector : ""))};
  std::erase_if(devices, [](const device& next) { return !next.available; });
  return devices;
}

/// Leaves out the tests in the file that `COMPUTE_SKIPS` names. A line is `PATTERN | REASON`.
void leave_out(doctest::Context& tests) {
  const char* const path = std::getenv("COMPUTE_SKIPS");
  std::ifstream list{path != nullptr ? path : ""};
  for (std::string line; std::getline(list, line);) {
    const auto bar = line.find(" | ");
    const auto pattern = line.substr(0, bar);
    skip("the test '" + pattern + "'", line.substr(bar + 3));
    tests.addFilter("test-case-exclude", pattern.c_str());
  }
}

int run_all(int argc, char** argv) {
  int status = 0;
  for (const auto& next : devices_to_test()) {
    tested = next;
    for (const bool allowed : {true, false}) {
      if (!allowed && !next.shares_host_memory)
        continue;
      in_place = allowed;
      std::cout << "device " << next.index << ": " << next.name << (allowed ? "" : ", staged")
                << '\n'
                << std::flush;
      doctest::Context tests{argc, argv};
      leave_out(tests);
      status |= tests.run();
      shared_system = nullptr;
    }
  }
  return status;
}

} // namespace

test_system::test_system(const configure& change)
    : system{prepare(config, change)}, mgr{system, std::to_string(tested.index)}, self{system} {}

test_system& shared() {
  if (!shared_system)
    shared_system = std::make_unique<test_system>();
  return *shared_system;
}

const device& current_device() {
  return tested;
}

void skip(std::string_view what, std::string_view reason) {
  std::cout << "SKIPPED on " << tested.name << ": " << what << ", because " << reason << '\n';
}

std::ptrdiff_t heap_bytes() {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  return static_cast<std::ptrdiff_t>(__sanitizer_get_current_allocated_bytes());
#else
  const auto counts = ::mallinfo2();
  return static_cast<std::ptrdiff_t>(counts.uordblks + counts.hblkhd);
#endif
}

void check_error(const caf::error& error, errc code,
                 std::initializer_list<std::string_view> words) {
  const auto text = compute::to_string(error);
  INFO("expected ", compute::to_string(code), ", got ", text);
  CHECK((code_of(error) == code));
  for (const auto word : words)
    CHECK_MESSAGE(text.find(word) != std::string::npos, "it lacks ", std::string{word});
}

temporary_folder::temporary_folder() {
  auto name = (std::filesystem::temp_directory_path() / "compute-test-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr)
    throw std::runtime_error{"cannot create " + name};
  path = name;
}

temporary_folder::~temporary_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

std::string temporary_folder::write(const std::string& name, std::string_view bytes) const {
  const auto file = path / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream{file, std::ios::binary} << bytes;
  return file;
}

} // namespace test

int main(int argc, char** argv) {
  try {
    return test::run_all(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
