// Products that are large enough to be packed, sliced, transposed or handed to BLAS.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "ir/text.h"
#include "tests/backend/ops/harness/machine.h"

namespace tarry::backend::cpu {
namespace {

struct Shape {
  int64_t m, n, k;
};

// Small integers, so that every sum is exact in any order.
Numbers integers(int64_t count, std::minstd_rand& random) {
  Numbers numbers(count);
  for (Number& number : numbers) number = static_cast<int>(random() % 17) - 8;
  return numbers;
}

struct Factor {
  const Numbers& data;
  int64_t rows, columns;
  bool transposed;

  std::string view() const {
    return fmt::format("{{[{}, {}] [{}, {}]}}", rows, columns, transposed ? 1 : columns,
                       transposed ? rows : 1);
  }

  Numbers times(const Numbers& vector) const {
    Numbers result(rows);
    const Number* element = data.data();
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) {
        result[i] += element[transposed ? j * rows + i : i * columns + j] * vector[j];
      }
    }
    return result;
  }
};

// Compares c x with a (b x) + bias x for an x with no zeros, which shows any wrong element of c.
void check_product(const char* dtype, const Shape& shape, bool transpose_a, bool transpose_b) {
  const auto [m, n, k] = shape;
  std::minstd_rand random(1);
  const Numbers a_data = integers(m * k, random);
  const Numbers b_data = integers(k * n, random);
  const Numbers bias = integers(n, random);
  Numbers x(n);
  for (Number& number : x) number = 1 + random() % 1000;
  const Factor a = {a_data, m, k, transpose_a};
  const Factor b = {b_data, k, n, transpose_b};

  const std::string text = fmt::format(R"(
      input %0: {0}[{1}]
      input %1: {0}[{2}]
      input %2: {0}[{6}]
      %3 = matmul %0{3}, %1{4}
      %4 = matmul %0{3}, %1{4}, %2{{[{5}, {6}] [0, 1]}}
      output %3, %4)",
                                       dtype, m * k, k * n, a.view(), b.view(), m, n);
  SCOPED_TRACE(text);
  Machine machine(ir::parse_graph(text));
  machine.set(0, a_data);
  machine.set(1, b_data);
  machine.set(2, bias);

  const Numbers plain = a.times(b.times(x));
  Numbers biased = plain;
  const Number shift = Factor{bias, 1, n, false}.times(x)[0];
  for (Number& number : biased) number += shift;
  on_every_device([&](Device& device) {
    machine.run(device);
    EXPECT_EQ((Factor{machine.get(3), shape.m, shape.n, false}.times(x)), plain);
    EXPECT_EQ((Factor{machine.get(4), shape.m, shape.n, false}.times(x)), biased);
  });
}

void check_layouts(const char* dtype, const Shape& shape) {
  for (const bool transpose_a : {false, true}) {
    for (const bool transpose_b : {false, true})
      check_product(dtype, shape, transpose_a, transpose_b);
  }
}

TEST(CpuProduct, IsExactWhenOneSideIsShort) {
  const Shape shapes[] = {{32, 2101, 40}, {32, 304, 600}, {16, 130, 4200}, {1, 600, 300},
                          {700, 333, 32}, {301, 50, 530}, {107, 32, 2100}};
  for (const Shape& shape : shapes) {
    check_layouts("f32", shape);
    check_layouts("f64", shape);
  }
}

TEST(CpuProduct, IsExactWhenAllSidesAreLong) { check_layouts("f32", {515, 530, 521}); }

}  // namespace
}  // namespace tarry::backend::cpu
