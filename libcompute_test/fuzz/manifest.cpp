// Any manifest file is refused with an error, or judges requests without a crash.

#include "support/fuzz_input.hpp"
#include "support/sample_kernels.hpp"

#include "serve_manifests.hpp"

#include <sstream>

namespace {

using namespace compute;
using namespace compute::detail;

/// Gives each number the same `bits`, and all memory the same `length`.
void judge(const manifest& rules, const kernel_info& kernel, const nd_range& range,
           std::uint64_t bits, std::size_t length) {
  std::vector<manifest::given> arguments;
  for (const auto& parameter : kernel.parameters) {
    if (parameter.kind == parameter_kind::value)
      arguments.push_back({reinterpret_cast<const std::byte*>(&bits), parameter.type.size});
    else
      arguments.push_back({nullptr, length, {length, length, length}});
  }
  try {
    rules.check_request(range, arguments);
  } catch (const failure&) {
    // The request would be refused.
  }
}

std::map<std::string, manifest_text> read(std::string_view text) {
  std::istringstream file{std::string{text}};
  try {
    return cli::read_manifests(file);
  } catch (const std::exception&) {
    return {};
  }
}

} // namespace

std::vector<std::string> seeds() {
  std::vector<std::string> texts{
      R"({"version":1,"kernels":{"scale":{"range":{"global":[[1,99]],"local":[[8,8]]},
"parameters":[{"name":"x","role":"in","length":"n == 0 ? 0 : (n - 1) * step + 1"},
{"name":"y","role":"scratch","length":4},{"name":"n","role":"scalar"},
{"name":"step","role":"scalar"},{"name":"tile","role":"local","length":"local_0"}],
"requires":["step >= 1"]}}})",
      R"({"version":1,"kernels":{"blur":{"range":{"global":[[1,9],[1,9]],"offset":[[0,1],[0,1]]},
"parameters":[{"name":"from","role":"in","length":["global_0 + offset_0","global_1"]},
{"name":"to","role":"out","length":[1,1.5,1]},{"name":"how","role":"sampler"},
{"name":"taps","role":"in_out","length":"ceil(r) + 1"},{"name":"r","role":"scalar"}]}}})"};
  const auto kernels = sample_kernels();
  for (std::size_t i = 0; i < texts.size(); ++i)
    const manifest accepted{read(texts[i]).at(kernels[i].name), kernels[i]};
  texts.emplace_back(R"({"version":2,"kernels":{"scale":{"independent":true,
"range":{"global":[[1,99]]},"parameters":[{"name":"x","role":"in","length":"n"},
{"name":"y","role":"out","length":"n"},{"name":"n","role":"element_count"},
{"name":"step","role":"scalar"},{"name":"tile","role":"local","length":8}]}}})");
  require(manifest{read(texts.back()).at("scale"), kernels[0]}.is_independent());
  // Mutation makes no text that is deep enough for the stack, and a lost key causes no crash.
  require(
      read(R"({"version":)" + std::string(100'000, '[') + std::string(100'000, ']') + '}').empty());
  require(read(R"({"version":1,)" + texts[0].substr(1)).empty());
  return texts;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto kernels = sample_kernels();
  const auto declared = read(as_text(data, size));
  for (const auto& kernel : kernels) {
    if (!declared.contains(kernel.name))
      continue;
    try {
      const manifest rules{declared.at(kernel.name), kernel};
      for (const nd_range& range : {nd_range{{16}, {8}}, nd_range{{4, 4}, {}, {1, 0}}}) {
        judge(rules, kernel, range, 2, 4096);
        judge(rules, kernel, range, UINT64_MAX, 0);
      }
    } catch (const failure&) {
      // The server would not start.
    }
  }
  return 0;
}
