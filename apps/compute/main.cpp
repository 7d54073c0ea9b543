#include "command.hpp"
#include "host.hpp"
#include "signals.hpp"

#include <map>

namespace compute::cli {

command::command(const char* command_name, const char* command_summary,
                 action (*declare_options)(arguments&)) noexcept
    : name{command_name}, summary{command_summary}, declare{declare_options}, next{std::exchange(
                                                                                  first, this)} {}

namespace {

void add_network_options(const std::string& name, arguments& line, network_options& network) {
  const bool connects = name == "devices" || name == "matmul";
  if (connects)
    line.option("--node", network.nodes,
                "HOST:PORT of a server to use in place of this machine; "
                "may be repeated");
  if (!connects && name != "serve")
    return;
  line.option("--tls-cert", network.tls.certificate, "This side's certificate, in PEM form");
  line.option("--tls-key", network.tls.key, "The certificate's private key");
  line.option("--tls-ca", network.tls.authority, "The authority that signs the other side's");
}

void run(std::vector<std::string> words) {
  arguments line{"compute", "Runs OpenCL kernels as actors.", COMPUTE_VERSION};
  std::string selector;
  line.option("--device", selector, "An index, gpu, cpu or part of a name; or set COMPUTE_DEVICE");
  line.footer("The library's settings are taken as --compute.NAME=VALUE.");

  std::map<std::string, const command*> by_name;
  for (const auto* next = command::first; next != nullptr; next = next->next)
    by_name[next->name] = next;
  network_options network;
  std::map<std::string, std::pair<arguments, action>> commands;
  for (const auto& [name, known] : by_name) {
    auto options = line.command(name, known->summary);
    auto work = known->declare(options);
    add_network_options(name, options, network);
    commands.try_emplace(name, std::move(options), std::move(work));
  }

  const auto settings = std::stable_partition(
      words.begin(), words.end(), [](const auto& word) { return !word.starts_with("--compute."); });
  if (!line.parse({words.begin(), settings}))
    return;
  network.listens = commands.at("serve").first.chosen();
  host environment{selector, {settings, words.end()}, network};
  for (const auto& [name, declared] : commands)
    if (declared.first.chosen())
      declared.second(environment);
}

} // namespace

} // namespace compute::cli

int main(int argc, char** argv) {
  compute::cli::watch_signals();
  return compute::terminal::exit_status("compute", compute::cli::run, argc, argv);
}
