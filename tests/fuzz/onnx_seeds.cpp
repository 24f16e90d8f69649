// onnx_seeds DIRECTORY < SOURCES: writes a file for each graph that the tests spell out, and for some random ones.
#include <fstream>
#include <iostream>

#include "onnx/random_graphs.hpp"
#include "onnx/writer.hpp"

int main(int count, char** words) {
  if (count != 2) return 2;
  int index = 0;
  const auto write = [&](const std::string& source) {
    std::ofstream(words[1] + ("/seed" + std::to_string(index++)), std::ios::binary)
        << conform::test::onnx_writer::write(source);
  };
  for (std::string source; std::getline(std::cin, source);) write(source);
  for (unsigned seed = 0; seed < 50; ++seed) write(conform::test::random_graph(seed).source);
}
