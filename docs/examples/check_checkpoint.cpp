// Names the model in a weights file and checks every tensor's shape, without reading the weights.
// Exits with 0 if it fits, 1 if it does not or cannot be read, and 2 on a wrong command line.
#include <charconv>
#include <conform/checkpoints/safetensors.hpp>
#include <conform/checkpoints/schemas.hpp>
#include <cstdio>
#include <optional>
#include <string_view>
#include <vector>

namespace {

int usage(std::FILE* to, int status) {
  std::fputs(
      "usage: check_checkpoint FILE [SIZE=NUMBER...]\n"
      "FILE is a safetensors file, the index of its shards, or a header saved as JSON.\n"
      "SIZE=NUMBER states what the shapes do not determine, such as heads=32.\n",
      to);
  return status;
}

std::optional<conform::checkpoint_size> parse_size(std::string_view argument) {
  const std::size_t equals = argument.find('=');
  if (equals == std::string_view::npos) return std::nullopt;
  conform::checkpoint_size size{std::string(argument.substr(0, equals))};
  const char* const end = argument.data() + argument.size();
  const auto [stop, error] = std::from_chars(argument.data() + equals + 1, end, size.value);
  return stop == end && error == std::errc() ? std::optional(size) : std::nullopt;
}

int fail(const conform::diagnostic& error) {
  std::printf("error: %s\n", error.message().c_str());
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  if (arguments.empty()) return usage(stderr, 2);
  if (arguments[0] == "--help" || arguments[0] == "-h") return usage(stdout, 0);
  std::vector<conform::checkpoint_size> given;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const auto size = parse_size(arguments[i]);
    if (!size) return usage(stderr, 2);
    given.push_back(*size);
  }

  const auto header = conform::read_safetensors(arguments[0]);
  if (!header) return fail(header.error());
  const auto report = conform::identify_checkpoint(conform::schemas::all(), header->tensors, given);
  if (report) std::fputs(report->to_text().c_str(), stdout);
  for (const conform::diagnostic& problem : header->problems) fail(problem);
  if (!report) return fail(report.error());
  return report->fits() && header->problems.empty() ? 0 : 1;
}
