// Lists the variables of a translation model, or with --summary its layers, without building it.
//
//   describe_model transformer|rnmt|insertion [KEY=VALUE...] [--summary]
#include <algorithm>
#include <conform/models/insertion.hpp>
#include <conform/models/rnmt.hpp>
#include <conform/models/transformer.hpp>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

using namespace conform;

namespace {

struct setting {
  std::string_view key;
  std::variant<layers::layer_size*, std::int64_t*> field;
};

std::vector<setting> settings_of(models::transformer_config& m) {
  return {{"Vs", &m.source_vocabulary},
          {"V", &m.target_vocabulary},
          {"D", &m.width},
          {"Le", &m.encoder_layer_count},
          {"Ld", &m.decoder_layer_count},
          {"He", &m.encoder_heads},
          {"Hd", &m.decoder_heads},
          {"Fe", &m.encoder_feed_forward_width},
          {"Fd", &m.decoder_feed_forward_width},
          {"enc_emb_max_shards", &m.encoder_max_shards},
          {"dec_emb_max_shards", &m.decoder_max_shards},
          {"P", &m.softmax_shards},
          {"K", &m.hypotheses},
          {"Tmax", &m.max_length}};
}

std::vector<setting> settings_of(models::rnmt_config& m) {
  return {{"Vs", &m.source_vocabulary},
          {"V", &m.target_vocabulary},
          {"Es", &m.source_embedding_width},
          {"Et", &m.target_embedding_width},
          {"C", &m.encoder_units},
          {"Le", &m.encoder_layer_count},
          {"D", &m.width},
          {"R", &m.decoder_units},
          {"Ld", &m.decoder_layer_count},
          {"A", &m.attention_width},
          {"enc_emb_max_shards", &m.encoder_max_shards},
          {"dec_emb_max_shards", &m.decoder_max_shards},
          {"P", &m.softmax_shards},
          {"K", &m.hypotheses},
          {"Tmax", &m.max_length}};
}

std::vector<setting> settings_of(models::insertion_config& m) {
  return {{"V", &m.vocabulary},
          {"Ve", &m.embedding_vocabulary},
          {"D", &m.width},
          {"L", &m.layer_count},
          {"H", &m.heads},
          {"F", &m.feed_forward_width},
          {"emb_max_shards", &m.max_shards},
          {"P", &m.softmax_shards}};
}

diagnostic complaint(const auto&... pieces) { return {.note = text::of(pieces...)}; }

// The settings may be separate arguments, or one line with spaces or commas between them.
result<void> read_settings(std::string_view line, const std::vector<setting>& settings) {
  detail::scanner in(line, "the settings");
  std::vector<std::string_view> seen;
  while (!in.done()) {
    const std::string_view key = in.name();
    if (key.empty()) in.fail("KEY=VALUE");
    if (in.failed()) break;
    const auto found = std::ranges::find(settings, key, &setting::key);
    if (found == settings.end()) {
      text keys;
      for (const setting& each : settings) keys.append(' ', each.key);
      return complaint("unknown key ", key, "; the keys are", keys);
    }
    if (std::ranges::count(seen, key) > 0) return complaint(key, " is given twice");
    seen.push_back(key);
    if (!in.accept('=')) return complaint(key, " needs a value, as in ", key, "=4");

    const std::string_view rest = line.substr(static_cast<std::size_t>(in.position()));
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n"));
    detail::scanner digits(word, "the value");
    const std::int64_t value = digits.number();
    const bool has_comma = digits.accept(',');
    if (digits.failed() || value < 1 || !(digits.done() || (has_comma && detail::is_letter(digits.peek())))) {
      return complaint(key, " must be a whole number from 1 to 2^63-1 but is ",
                       word.empty() ? "empty" : detail::excerpt(word));
    }
    in.advance(digits.position());
    std::visit([&](auto* field) { *field = value; }, found->field);
  }
  if (in.failed()) return in.error();
  return {};
}

void print_variables(const layers::parameter_tree& parameters) {
  for (const layers::parameter_entry& entry : parameters.entries(models::lingvo_names)) {
    std::cout << entry.name << '\t' << entry.shape.with_element(element_type::unspecified).to_text() << '\n';
  }
}

// A record can be long, so each of its tensors has a line of its own.
std::vector<std::string> output_lines(const shape_tree& outputs) {
  if (outputs.kind() != tree_kind::record && outputs.to_text().size() <= 48) return {std::string(outputs.to_text())};
  std::vector<std::string> lines;
  for (const tree_leaf& leaf : flatten_with_paths(outputs))
    lines.emplace_back(text::of(leaf.path, ' ', leaf.shape.to_text()).view());
  return lines;
}

void print_summary(const layers::prediction& model, std::int64_t bytes) {
  const auto print = [](const std::string& name, std::string_view kind, std::string_view count,
                        std::string_view output) {
    std::cout << std::left << std::setw(34) << name << ' ' << std::setw(21) << kind << ' ' << std::right
              << std::setw(12) << count << "  " << output << '\n';
  };
  print("layer", "kind", "parameters", "output");
  for (const layers::summary_row& row : model.summary) {
    const std::vector<std::string> lines = output_lines(row.outputs);
    if (row.kind.empty()) continue;
    const std::string_view path = row.path;
    const std::string indent(2 * static_cast<std::size_t>(row.depth), ' ');
    print(indent + std::string(path.substr(path.rfind('/') + 1)), row.kind, row.parameter_count, lines[0]);
    for (std::size_t i = 1; i < lines.size(); ++i) print("", "", "", lines[i]);
  }
  std::cout << "total: " << model.parameters.tensor_count() << " variables, " << model.parameters.count_formula()
            << " parameters, " << bytes << " bytes\n";
}

int refuse(const diagnostic& error, int status) {
  std::cerr << "describe_model: " << error.message() << '\n';
  return status;
}

template <class Model, class Config>
int describe(std::string_view line, bool summary) {
  Config config;
  if (const result<void> read = read_settings(line, settings_of(config)); !read) return refuse(read.error(), 2);
  const auto model = layers::pseudo_call(Model(config), models::translation_batch(), {}, {.summary = summary});
  if (!model) return refuse(model.error(), 1);
  const result<std::int64_t> bytes = model->parameters.bytes();
  if (!bytes) return refuse(bytes.error(), 1);
  summary ? print_summary(*model, *bytes) : print_variables(model->parameters);
  return std::cout.flush() ? 0 : refuse(complaint("cannot write the output"), 1);
}

}  // namespace

int main(int argc, char** argv) {
  constexpr std::string_view usage = "usage: describe_model transformer|rnmt|insertion [KEY=VALUE...] [--summary]";
  std::string_view model;
  std::string line;
  bool summary = false;
  for (const std::string_view argument : std::vector<std::string_view>(argv + 1, argv + argc)) {
    if (argument == "--help" || argument == "-h") {
      std::cout << usage << '\n';
      return 0;
    }
    if (argument == "--summary") {
      summary = true;
    } else if (argument.starts_with("--")) {
      return refuse(complaint("unknown option ", argument, "; ", usage), 2);
    } else if (model.empty()) {
      model = argument;
    } else {
      line.append(argument).append(" ");
    }
  }
  if (model == "transformer") return describe<models::transformer, models::transformer_config>(line, summary);
  if (model == "rnmt") return describe<models::rnmt, models::rnmt_config>(line, summary);
  if (model == "insertion") return describe<models::insertion, models::insertion_config>(line, summary);
  return refuse(complaint(model.empty() ? "no model is named" : "unknown model ", model, "; ", usage), 2);
}
