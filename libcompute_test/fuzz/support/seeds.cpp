#include "fuzz_input.hpp"

#include <filesystem>
#include <fstream>
#include <span>

// libFuzzer calls this before it reads the corpus, and ignores flags that start with two dashes.
extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  constexpr std::string_view flag = "--seeds=";
  for (const std::string_view word : std::span{*words, static_cast<std::size_t>(*count)}) {
    if (!word.starts_with(flag))
      continue;
    const std::filesystem::path folder = word.substr(flag.size());
    std::filesystem::create_directories(folder);
    std::size_t number = 0;
    for (const auto& seed : seeds())
      std::ofstream{folder / ("seed-" + std::to_string(++number)), std::ios::binary} << seed;
  }
  return 0;
}
