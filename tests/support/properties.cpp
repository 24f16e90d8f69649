#include <conform/types/plan.hpp>
#include <doctest/doctest.h>
#include <map>
#include <memory>
#include <ostream>
#include <random>
#include <string>
#include <vector>

#include "support/corpus.hpp"
#include "support/reference.hpp"

namespace test {
namespace {

using namespace conform;
using sizes = std::vector<std::string>;

constexpr int variations = 4;

bool is_ranked(const std::string& shape) { return shape.starts_with('['); }

// Splits at the commas that are outside min(...) and max(...).
sizes sizes_of(const std::string& shape) {
  sizes all;
  int depth = 0;
  for (const char c : is_ranked(shape) ? shape.substr(1, shape.size() - 2) : "") {
    if (all.empty()) all.emplace_back();
    depth += (c == '(' ? 1 : 0) - (c == ')' ? 1 : 0);
    if (c == ',' && depth == 0) {
      all.emplace_back();
    } else {
      all.back() += c;
    }
  }
  return all;
}

std::string join(const sizes& parts, const char* separator) {
  std::string out;
  for (const std::string& part : parts) out.append(out.empty() ? "" : separator).append(part);
  return out;
}

template <class F>
std::string map_sizes(const std::string& inputs, F change) {
  sizes shapes = split(inputs, ';');
  for (std::string& shape : shapes) {
    if (!is_ranked(shape)) continue;
    sizes axes = sizes_of(shape);
    for (std::string& size : axes) size = change(size);
    shape = "[" + join(axes, ",") + "]";
  }
  return join(shapes, ";");
}

// A name such as N12 has its value in it, so the numbers go in by dropping the letter.
std::string with_numbers(std::string expression) {
  std::erase(expression, 'N');
  context c;
  return std::string(c.parse_dim(expression).to_text());
}

// Whatever `got` states, `expected` has.
void check_consistent(const std::string& got, const std::string& expected) {
  if (got == "...") return;
  const sizes stated = split(got, ';');
  const sizes real = split(expected, ';');
  REQUIRE(stated.size() == real.size());
  for (std::size_t i = 0; i < real.size(); ++i) {
    if (!is_ranked(stated[i])) continue;
    const sizes some = sizes_of(stated[i]);
    const sizes all = sizes_of(real[i]);
    REQUIRE(some.size() == all.size());
    for (std::size_t axis = 0; axis < all.size(); ++axis) {
      if (some[axis] != "?") CHECK(with_numbers(some[axis]) == all[axis]);
    }
  }
}

// A typed call whose types are chosen at run time, which lets every row have its plan made and run.
class planned_call {
 public:
  planned_call(const row& r, std::mt19937& random, bool with_names) {
    for (const std::string& shape : split(r.inputs, ';')) {
      std::vector<detail::dim_descriptor>& dims = dims_.emplace_back();
      for (const std::string& size : sizes_of(shape)) {
        const auto style = random() % (with_names && size != "1" ? 3 : 2);
        if (style > 0) values_.push_back(std::stoll(size));
        const std::string& name = *names_.emplace_back(std::make_unique<std::string>(style == 2 ? "N" + size : ""));
        dims.push_back({style == 0 ? std::stoll(size) : -1, name});
      }
      const auto kind = is_ranked(shape) ? detail::argument_kind::shape : detail::argument_kind::absent;
      arguments_.push_back({kind, {}, static_cast<int>(dims.size()), dims.data()});
    }
    const auto rule = rules().find(r.op)->with(r.attributes).erased();
    *plan_ = detail::planner::make({rule, arguments_.data(), static_cast<int>(arguments_.size())});
  }

  const detail::plan& plan() const { return *plan_; }

  std::string run() const {
    std::vector<std::int64_t> registers(detail::plan::most_steps);
    const auto at = [&](int i) -> std::int64_t& { return registers[static_cast<std::size_t>(i)]; };
    const detail::program steps{plan_->steps, plan_->step_count, plan_->results, plan_->result_count};
    if (!detail::program::passes(steps, values_.data(), registers.data())) return "error";
    sizes outputs;
    for (int i = 0; i < plan_->output_count; ++i) {
      const auto& output = plan_->outputs[i];
      sizes axes;
      for (int axis = 0, next = output.first_result; axis < output.rank; ++axis) {
        const auto& dim = plan_->dims[output.first_dim + axis];
        const bool fixed = dim.kind == detail::dim_kind::fixed || dim.kind == detail::dim_kind::named_fixed;
        axes.push_back(std::to_string(fixed ? dim.size : at(plan_->results[next++])));
      }
      outputs.push_back(std::string(element_name(output.element)) + "[" + join(axes, ",") + "]");
    }
    return join(outputs, ";");
  }

 private:
  std::vector<std::vector<detail::dim_descriptor>> dims_;
  std::vector<std::unique_ptr<std::string>> names_;
  std::vector<detail::argument_descriptor> arguments_;
  std::vector<std::int64_t> values_;
  std::unique_ptr<detail::plan> plan_ = std::make_unique<detail::plan>();
};

constexpr std::int64_t highest = INT64_MAX;
constexpr std::int64_t extremes[] = {0,
                                     1,
                                     3037000500,
                                     std::int64_t{1} << 32,
                                     highest / 4,
                                     highest / 2,
                                     highest / 2 + 1,
                                     highest - 1,
                                     highest,
                                     highest,
                                     -1,
                                     -2,
                                     -highest,
                                     INT64_MIN};

// Replaces each integer that is not part of a word or of a quoted text.
template <class F>
std::string map_integers(const std::string& source, F change) {
  std::string out;
  for (std::size_t at = 0, end = 0; at < source.size(); at = end) {
    const char c = source[at];
    end = c == '"' ? source.find('"', at + 1) + 1 : at + 1;
    const bool is_number = c == '-' ? detail::is_digit(source[end]) : detail::is_digit(c);
    while ((is_number || detail::is_letter(c)) && (detail::is_letter(source[end]) || detail::is_digit(source[end])))
      ++end;
    const std::string word = source.substr(at, end - at);
    out += is_number ? std::to_string(change(std::stoll(word))) : word;
  }
  return out;
}

// A product that overflows on its way to a 0 is 0 to whichever stage knows of the 0 in time.
bool overflows_beside_zero(const row& r) {
  bool zero = false;
  bool overflows = false;
  const auto note_zero = [&](std::int64_t number) { return zero = zero || number == 0; };
  map_integers(r.attributes + r.inputs, note_zero);
  for (const std::string& shape : split(r.inputs, ';')) {
    std::int64_t product = 1;
    for (const std::string& size : sizes_of(shape)) {
      overflows = overflows || (size != "0" && __builtin_mul_overflow(product, std::stoll(size), &product));
    }
  }
  return zero && overflows;
}

// Equal numbers mostly change together, so that the row gets past the rule's comparisons and into its arithmetic.
row made_extreme(row r, std::mt19937& random) {
  const auto pick = [&] { return extremes[random() % std::size(extremes)]; };
  const auto odds = 2 + random() % 4;
  const bool together = random() % 4 > 0;
  std::map<std::int64_t, std::int64_t> changes;
  const auto change = [&](std::int64_t number) {
    if (!together || !changes.contains(number)) changes[number] = random() % odds == 0 ? pick() : number;
    return changes[number];
  };
  r.attributes = map_integers(r.attributes, change);
  const bool may_be_negative = random() % 8 == 0;
  r.inputs = map_integers(r.inputs, [&](std::int64_t number) {
    const std::int64_t size = change(number);
    return size >= 0 || may_be_negative ? size : number;
  });
  return r;
}

}  // namespace

void check_extremes(const std::vector<row>& rows, int rounds) {
  std::mt19937 random(5);
  for (int i = 0; i < rounds; ++i) {
    const row r = made_extreme(rows[random() % rows.size()], random);
    // The notation has no negative sizes, but a difference can be one.
    const std::string inputs = map_sizes(r.inputs, [](const std::string& s) { return s[0] == '-' ? "0+" + s : s; });
    const answer got = reference(r.op, r.attributes, inputs);
    INFO(r.describe(), " gave ", got.text);
    CHECK((got.ok ? got.text.find('-') == std::string::npos : got.text.starts_with(r.op + ": ")));
    if (inputs != r.inputs) {
      CHECK(!got.ok);
      continue;
    }
    for (const bool with_names : {false, true}) {
      const planned_call call(r, random, with_names);
      if (call.plan().refuted) {
        CHECK((with_names || !got.ok));
      } else if (!call.plan().runs_engine) {
        REQUIRE(call.plan().missing_output < 0);
        const std::string planned = call.run();
        if (got.ok == (planned != "error") || !overflows_beside_zero(r))
          CHECK(planned == (got.ok ? got.text : "error"));
      }
    }
  }
}

void check_hiding(const std::vector<row>& rows) {
  std::mt19937 random(1);
  for (const row& r : rows) {
    for (int i = 0; r.is_valid() && i < 2 * variations; ++i) {
      const unsigned odds = 2 + static_cast<unsigned>(i) % 3;
      sizes shapes =
          split(map_sizes(r.inputs, [&](const std::string& s) { return random() % odds == 0 ? "?" : s; }), ';');
      for (std::string& shape : shapes) {
        if (i >= variations && is_ranked(shape) && random() % odds == 0) shape = "?";
      }
      const answer got = reference(r.op, r.attributes, join(shapes, ";"));
      INFO(r.describe(), " hidden as ", join(shapes, ";"), " gave ", got.text);
      CHECK(got.ok);
      if (got.ok) check_consistent(got.text, r.expected);
    }
  }
}

void check_naming(const std::vector<row>& rows) {
  std::mt19937 random(2);
  int accepted = 0;
  for (const row& r : rows) {
    for (int i = 0; r.is_valid() && i < variations; ++i) {
      // Equal sizes get one name. A name may rightly be refuted where only this value of it fits.
      const auto chosen = i == 0 ? ~0UL : random();
      const std::string inputs = map_sizes(r.inputs, [&](const std::string& s) {
        return s != "1" && (chosen >> (std::stoul(s) % 31)) % 2 == 1 ? "N" + s : s;
      });
      const answer got = reference(r.op, r.attributes, inputs);
      INFO(r.describe(), " named as ", inputs, " gave ", got.text);
      if (got.ok) check_consistent(got.text, r.expected);
      if (!got.ok) CHECK(got.text.find('N') != std::string::npos);
      accepted += got.ok && inputs != r.inputs ? 1 : 0;
    }
  }
  CHECK(accepted > 0);
}

void check_plans(const std::vector<row>& rows) {
  std::mt19937 random(3);
  for (const row& r : rows) {
    for (int i = 0; i < variations; ++i) {
      const bool with_names = i % 2 == 1;
      const planned_call call(r, random, with_names);
      INFO(r.describe(), ", variation ", i);
      if (call.plan().refuted) {
        CHECK((with_names || !r.is_valid()));
      } else if (!call.plan().runs_engine) {
        REQUIRE(call.plan().missing_output < 0);
        CHECK(call.run() == r.expected);
      }
    }
  }
}

void check_planned(const std::vector<row>& rows) {
  std::mt19937 random(4);
  for (const row& r : rows) {
    for (int i = 0; r.is_valid() && i < variations; ++i) {
      const planned_call call(r, random, i % 2 == 1);
      INFO(r.describe(), ", variation ", i);
      CHECK((call.plan().refuted || !call.plan().runs_engine));
    }
  }
}

}  // namespace test
