#include "tests/backend/ops/harness/op_case.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <iomanip>
#include <random>

#include "ir/text.h"

namespace tarry::backend {

int64_t Values::offset(IntArrayRef position) const {
  int64_t offset = 0;
  for (size_t dim = 0; dim < sizes.size(); ++dim) offset = offset * sizes[dim] + position[dim];
  return offset;
}

DimVector Values::position(int64_t offset) const {
  DimVector position(sizes.size());
  for (size_t dim = sizes.size(); dim-- > 0; offset /= sizes[dim]) {
    position[dim] = offset % sizes[dim];
  }
  return position;
}

namespace {

enum class Layout : uint8_t { kDense, kTransposed, kPadded, kSpaced, kRepeatRows, kRepeatColumns };
constexpr int kLayoutCount = 6;
constexpr int64_t kViewOffset = 3;

DimVector strides_for(Layout layout, DimVector sizes) {
  if (sizes.empty()) return sizes;
  const size_t last = sizes.size() - 1;
  const size_t rows = last > 0 ? last - 1 : 0;
  if (layout == Layout::kTransposed) std::swap(sizes[rows], sizes[last]);
  if (layout == Layout::kPadded) sizes[last] += 5;
  DimVector strides = ir::dense_strides(sizes);
  if (layout == Layout::kTransposed) std::swap(strides[rows], strides[last]);
  if (layout == Layout::kSpaced) {
    for (int64_t& stride : strides) stride *= 2;
  }
  if (layout == Layout::kRepeatRows) strides[rows] = 0;
  if (layout == Layout::kRepeatColumns) strides[last] = 0;
  return strides;
}

Numbers make_elements(const Argument& argument, ScalarType dtype, int64_t count, size_t seed) {
  const Numbers given = argument.elements ? argument.elements(dtype) : Numbers();
  std::minstd_rand random(seed + 1);
  random.discard(2);
  Numbers elements(count);
  for (int64_t i = 0; i < count; ++i) {
    Number value = 0;
    if (given.empty()) {
      value = argument.low + (argument.high - argument.low) * random() / 0x1p31L;
      if (!isFloatingType(dtype)) value = std::floor(value);
      if (dtype == kBool) value = value < 0 ? 0 : 1;
    } else {
      value = given[i % given.size()];
    }
    elements[i] = rounded(value, dtype);
  }
  return elements;
}

// One case as a graph of one node, with the call that its reference sees.
class Trial {
 public:
  // With `mixed`, only every other operand has the layout, and the rest are dense.
  Trial(const OpCase& op_case, ScalarType dtype, Layout layout, bool mixed)
      : case_(op_case), dtype_(dtype) {
    node_ = {.op = op_case.op, .attrs = op_case.attrs};
    call_.attrs = op_case.attrs;
    for (const Argument& argument : op_case.arguments) {
      const size_t index = node_.operands.size();
      const bool plain = (index == 0 && op_case.op->has(ir::kInPlace)) || (mixed && index % 2 == 0);
      if (argument.kind == Argument::kScalar) {
        add_scalar(argument.scalar);
      } else {
        const ScalarType own = argument.kind == Argument::kWideTensor ? ir::wide(dtype) : dtype;
        add_tensor(argument, argument.dtype.value_or(own), plain ? Layout::kDense : layout);
      }
    }
    if (op_case.declared_shape) {
      declared_.push_back({op_case.declared_dtype.value_or(dtype), *op_case.declared_shape});
    }
  }

  ScalarType dtype() const { return dtype_; }
  bool is_dense() const { return graph_.views.empty(); }

  // False if the op's rule refuses the call.
  bool add_results() {
    std::vector<ir::OperandType> operands;
    for (const ir::Operand& operand : node_.operands) operands.push_back(graph_.type_of(operand));
    std::vector<ir::Type> types;
    try {
      ir::infer({*node_.op, operands, node_.attrs, declared_}, types);
    } catch (const Error&) {
      return false;
    }
    for (const ir::Type& type : types) {
      node_.results.push_back(graph_.add_value(type));
      call_.results.push_back({type.dtype, type.shape, Numbers(type.numel())});
    }
    graph_.nodes.push_back(node_);
    return true;
  }

  // Adds its node to a graph that is only ever compiled.
  void append_to(ir::Graph& all) const {
    const auto shift = [](int32_t& id, size_t by) {
      if (id != ir::kNone) id += static_cast<int32_t>(by);
    };
    ir::Node& node = all.nodes.emplace_back(node_);
    for (ir::Operand& operand : node.operands) {
      shift(operand.value, all.values.size());
      shift(operand.view, all.views.size());
      shift(operand.scalar, all.scalar_count);
    }
    for (ir::ValueId& result : node.results) shift(result, all.values.size());
    all.values.insert(all.values.end(), graph_.values.begin(), graph_.values.end());
    all.views.insert(all.views.end(), graph_.views.begin(), graph_.views.end());
    all.scalar_count += graph_.scalar_count;
    all.nodes.push_back({&ops::fence});  // Neighbours would get code for a shared launch as well.
  }

  void run() {
    SCOPED_TRACE(ir::to_text(graph_));
    case_.reference(call_);
    Machine machine(graph_);
    for (size_t value = 0; value < inputs_.size(); ++value) machine.set(value, inputs_[value]);
    machine.set_scalars(scalars_);
    std::vector<std::vector<std::byte>> verified(node_.results.size());
    on_every_device([&](Device& device) {
      compare(machine.run(device));
      for (size_t i = 0; i < node_.results.size(); ++i) {
        std::vector<std::byte> bytes = machine.bytes(node_.results[i]);
        if (same_bytes(bytes, verified[i])) continue;
        compare(machine.get(node_.results[i]), i);
        verified[i] = std::move(bytes);
      }
    });
  }

 private:
  static bool same_bytes(const std::vector<std::byte>& a, const std::vector<std::byte>& b) {
    return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0);
  }

  int32_t bind(const Scalar& value) {
    scalars_.push_back(value);
    return graph_.scalar_count++;
  }

  void add_scalar(const Scalar& value) {
    node_.operands.push_back({.scalar = bind(value)});
    const Number number = value.isFloatingPoint() ? Number(value.toDouble()) : value.toLong();
    call_.operands.push_back({value.type(), {}, {number}});
  }

  void add_tensor(const Argument& argument, ScalarType dtype, Layout layout) {
    const bool plain = layout == Layout::kDense;
    const DimVector strides = strides_for(layout, argument.sizes);
    const int64_t offset = plain ? 0 : kViewOffset;
    const int64_t stored = offset + ir::extent(argument.sizes, strides);

    ir::Operand operand = {graph_.add_value({dtype, plain ? argument.sizes : DimVector{stored}})};
    graph_.inputs.push_back({operand.value});
    if (!plain) {
      operand.view = static_cast<int32_t>(graph_.views.size());
      operand.scalar = bind(offset);
      graph_.views.push_back({argument.sizes, strides});
    }
    node_.operands.push_back(operand);

    const Numbers& memory =
        inputs_.emplace_back(make_elements(argument, dtype, stored, operand.value));
    Values& seen = call_.operands.emplace_back(Values{dtype, argument.sizes, {}});
    if (ir::numel(argument.sizes) > 0) read_view(&memory[offset], seen.sizes, strides, seen.data);
  }

  static void read_view(const Number* first, IntArrayRef sizes, IntArrayRef strides, Numbers& to) {
    if (sizes.empty()) return to.push_back(*first);
    for (int64_t i = 0; i < sizes[0]; ++i) {
      read_view(first + i * strides[0], sizes.slice(1), strides.slice(1), to);
    }
  }

  // The CPU reports the first bad index, and a GPU any one.
  void compare(const BadIndex& got) const {
    ArrayRef<BadIndex> allowed = call_.bad_indices;
    EXPECT_EQ(got.found, !allowed.empty());
    if (allowed.empty()) return;
    if (!tests_gpu()) allowed = allowed.slice(0, 1);
    const auto matches = [&](const BadIndex& want) {
      return got.index == want.index && got.size == want.size;
    };
    EXPECT_TRUE(std::ranges::any_of(allowed, matches))
        << "reported index " << got.index << " for size " << got.size;
  }

  // Rounding is monotonic, so the bounds of the allowed error can be rounded as the result was.
  void compare(const Numbers& got, size_t result) const {
    const Values& want = call_.results[result];
    const bool pointwise = case_.op->kind == ir::OpKind::kPointwise;
    const bool is_f64 = want.dtype == kFloat64;
    const Number epsilon = isFloatingType(want.dtype) ? (is_f64 ? 0x1p-52L : 0x1p-23L) : 0;
    const double tolerance = tests_gpu() && !is_f64
                                 ? case_.gpu_f32_tolerance.value_or(case_.tolerance)
                                 : case_.tolerance;
    Number scale = pointwise ? (is_f64 ? 0x1p-1022L : 0x1p-126L) : 1;
    for (const Number value : want.data) {
      if (!pointwise && std::isfinite(value)) scale = std::max(scale, std::abs(value));
    }
    for (size_t i = 0; i < got.size(); ++i) {
      const Number exact = want.data[i];
      const Number error =
          std::isfinite(exact) ? tolerance * epsilon * std::max(scale, std::abs(exact)) : 0;
      bool agrees = std::isnan(exact) ? std::isnan(got[i])
                                      : got[i] >= rounded(exact - error, want.dtype) &&
                                            got[i] <= rounded(exact + error, want.dtype);
      if ((pointwise || tolerance == 0) && epsilon > 0 && exact == 0) {
        agrees = got[i] == 0 && std::signbit(got[i]) == std::signbit(exact);
      }
      if (agrees) continue;
      std::vector<Number> arguments;
      for (const Values& operand : call_.operands) {
        if (pointwise) arguments.push_back(operand.data[i % operand.data.size()]);
      }
      FAIL() << std::setprecision(18) << "element " << i << " of result " << result << " is "
             << got[i] << ", not " << exact << " " << testing::PrintToString(arguments);
    }
  }

  const OpCase& case_;
  ScalarType dtype_;
  ir::Graph graph_;
  ir::Node node_;
  std::vector<ir::Type> declared_;
  std::vector<Numbers> inputs_;
  std::vector<Scalar> scalars_;
  Call call_;
};

int count_tensors(const OpCase& op_case) {
  return std::ranges::count_if(op_case.arguments, [](const Argument& argument) {
    return argument.kind != Argument::kScalar;
  });
}

std::vector<Trial> trials_of(const OpCase& op_case) {
  const ArrayRef<ScalarType> dtypes = op_case.only_dtypes.empty()
                                          ? ArrayRef<ScalarType>(kAllScalarTypes)
                                          : ArrayRef<ScalarType>(op_case.only_dtypes);
  const int tensors = count_tensors(op_case);
  std::vector<Trial> trials;
  for (const ScalarType dtype : dtypes) {
    for (int layout = 0; layout < (tensors > 0 ? kLayoutCount : 1); ++layout) {
      for (const bool mixed : {false, true}) {
        if (mixed && (tensors < 2 || Layout(layout) != Layout::kTransposed)) continue;
        Trial trial(op_case, dtype, Layout(layout), mixed);
        if (trial.add_results()) trials.push_back(std::move(trial));
      }
    }
  }
  return trials;
}

// The trials are of one case, and there is at least one.
std::vector<Trial> sample_of(std::vector<Trial> trials, Sample sample) {
  const bool has_f32 = std::ranges::count(trials, kFloat32, &Trial::dtype) > 0;
  const ScalarType chosen = has_f32 ? kFloat32 : trials.back().dtype();
  std::vector<Trial> kept;
  for (Trial& trial : trials) {
    if (sample == Sample::kAll || trial.dtype() == chosen ||
        (sample == Sample::kDenseDtypes && trial.is_dense())) {
      kept.push_back(std::move(trial));
    }
  }
  return kept;
}

}  // namespace

void check(const OpCase& op_case) {
  std::vector<Trial> trials = trials_of(op_case);
  ASSERT_FALSE(trials.empty()) << "the rule refuses this case for every dtype";
  if (tests_sample()) trials = sample_of(std::move(trials), op_case.sample);
  if (tests_gpu()) {
    // A GPU compiles the kernels of one graph in parallel, and keeps them.
    ir::Graph all;
    for (const Trial& trial : trials) trial.append_to(all);
    gpu().compile(all);
  }
  for (Trial& trial : trials) {
    trial.run();
    if (testing::Test::HasFailure()) return;
  }
}

}  // namespace tarry::backend
