#pragma once

#include <random>
#include <string>

namespace conform::test {

// The source of a graph whose tensors are [1,1,size], with sizes that are computed from H and W in many ways.
class random_graph {
 public:
  std::string source = "t0:f32[1,1,H] t1:f32[1,1,W] ";

  explicit random_graph(unsigned seed) : random_(seed) {
    for (const int end = tensors_ + 2 + between(0, 5); tensors_ < end; ++tensors_) {
      const std::string made = step();
      source += "t" + std::to_string(tensors_) + "=" + made + " ";
    }
    source += "->t" + std::to_string(tensors_ - 1);
  }

 private:
  int between(int low, int high) { return low + static_cast<int>(random_() % static_cast<unsigned>(high - low + 1)); }
  std::string list(int low, int high) { return "[" + std::to_string(between(low, high)) + "]"; }
  std::string pick(std::initializer_list<const char*> words) {
    return words.begin()[between(0, static_cast<int>(words.size()) - 1)];
  }
  std::string tensor() { return "t" + std::to_string(between(0, 2) == 0 ? between(0, tensors_ - 1) : tensors_ - 1); }

  // Braces fix the order in which the pieces are drawn.
  static std::string joined(std::initializer_list<std::string> pieces) {
    std::string all;
    for (const std::string& piece : pieces) all += piece;
    return all;
  }

  std::string define(std::initializer_list<std::string> call) {
    const std::string name = "v" + std::to_string(values_++);
    source += name + "=" + joined(call) + " ";
    return name;
  }

  // An i64[1].
  std::string value(int depth = 0) {
    switch (between(0, depth < 2 ? 6 : 1)) {
      case 0: return list(-4, 9);
      case 1:
      case 2: return define({"Shape(", tensor(), ") .start=2"});
      case 3: return define({pick({"Div(", "Mod(", "Mul("}), value(depth + 1), ",", list(1, 4), ")"});
      case 4:
        return define({"Where(", define({pick({"Less(", "Equal("}), value(2), ",", value(2), ")"}), ",", value(2), ",",
                       value(2), ")"});
      case 5: {
        const std::string real = define({"Cast(", value(depth + 1), ") .to=1"});
        const std::string scaled =
            define({pick({"Mul(", "Div("}), real, ",", pick({"0.7", "1.5", "3.0", "0.6", "1.3"}), ")"});
        return define({"Cast(", define({pick({"Floor(", "Ceil(", "Identity("}), scaled, ")"}), ") .to=7"});
      }
      default: return define({pick({"Add(", "Sub(", "Min(", "Max("}), value(depth + 1), ",", value(depth + 1), ")"});
    }
  }

  std::string step() {
    const std::string x = tensor();
    switch (between(0, 8)) {
      case 0:
        return joined({"MaxPool(", x, ") .kernel_shape=", list(2, 4), " .strides=", list(1, 3),
                       pick({"", " .ceil_mode=1", " .pads=[1,0]"})});
      case 1: return joined({"ConvTranspose(", x, ",f32[1,1,2]) .strides=", list(1, 3)});
      case 2:
        return joined({"Slice(", x, ",", value(), ",", between(0, 1) == 0 ? value() : "[9223372036854775807]", ",[2],",
                       pick({"[1]", "[1]", "[2]", "[-1]"}), ")"});
      case 3: return joined({"Pad(", x, ",", define({"Concat([0],", value(), ") .axis=0"}), ",,[2])"});
      case 4: return joined({"Resize(", x, ",,[1.0,1.0,", pick({"2.0", "0.5", "0.7", "1.5"}), "])"});
      case 5: return joined({"Concat(", x, ",", tensor(), ") .axis=2"});
      case 6: return joined({"Add(", x, ",", tensor(), ")"});
      case 7: return joined({"Reshape(", define({"Reshape(", x, ",", pick({"[-1,2]", "[3,-1]"}), ")"}), ",[1,1,-1])"});
      default: return joined({"Gather(", x, ",", define({"Range(", value(2), ",", value(), ",1)"}), ") .axis=2"});
    }
  }

  std::mt19937 random_;
  int tensors_ = 2;
  int values_ = 0;
};

}  // namespace conform::test
