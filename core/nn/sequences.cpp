#include <tarry/nn/sequences.h>

#include <tarry/factories.h>
#include <tarry/shape.h>

#include <algorithm>
#include <numeric>

#include "core/ops/compose.h"

namespace tarry::nn::utils::rnn {
namespace {

using core::call_name;
using core::describe;
using Counts = std::vector<int64_t>;

Tensor on_device(const Counts& numbers, Device device) {
  return tensor(numbers, TensorOptions(kInt64).device(device));
}

Counts read_counts(const Tensor& counts, const char* what) {
  if (counts.dim() != 1 || counts.numel() == 0 || !counts.is_cpu()) {
    fail(call_name(), "{} must be a vector on the CPU, and not empty, but got {}", what,
         describe(counts));
  }
  return counts.to_vector<int64_t>();
}

void check_falling(const Counts& counts, const char* what) {
  if (std::ranges::is_sorted(counts, std::greater()) && counts.back() > 0) return;
  fail(call_name(), "{} must be positive and must not rise, but got {}", what,
       ir::to_string(IntArrayRef(counts)));
}

// How many of the falling counts exceed 0, 1 and so on. It turns lengths into batch sizes, and
// back.
Counts conjugate(const Counts& counts) {
  Counts result(counts.front());
  for (const int64_t count : counts) {
    for (int64_t i = 0; i < count; ++i) ++result[i];
  }
  return result;
}

// Where the packed rows are among those of a padded [length * batch, ...].
Counts padded_rows(const Counts& steps, int64_t batch) {
  Counts rows;
  for (int64_t step = 0; step < std::ssize(steps); ++step) {
    for (int64_t i = 0; i < steps[step]; ++i) rows.push_back(step * batch + i);
  }
  return rows;
}

Tensor filled_rows(const Tensor& model, int64_t count, double value) {
  Counts sizes = model.sizes().vec();
  sizes[0] = count;
  return model.new_full(sizes, value);
}

PackedSequence packed(Tensor by_step, Counts lengths, bool enforce_sorted) {
  if (std::ssize(lengths) != by_step.size(1) || std::ranges::max(lengths) > by_step.size(0)) {
    fail(call_name(), "the lengths {} do not fit {} sequences of at most {} elements",
         ir::to_string(IntArrayRef(lengths)), by_step.size(1), by_step.size(0));
  }
  Tensor sorted_indices;
  if (!enforce_sorted) {
    Counts order(lengths.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](int64_t i) { return lengths[i]; });
    std::ranges::sort(lengths, std::greater());
    sorted_indices = on_device(order, by_step.device());
    by_step = by_step.index_select(1, sorted_indices);
  }
  check_falling(lengths, enforce_sorted ? "with enforce_sorted, the lengths" : "the lengths");
  const Counts steps = conjugate(lengths);
  const Tensor rows = on_device(padded_rows(steps, by_step.size(1)), by_step.device());
  return PackedSequence(by_step.flatten(0, 1).index_select(0, rows), on_device(steps, kCPU),
                        sorted_indices);
}

}  // namespace

PackedSequence::PackedSequence(Tensor data, Tensor batch_sizes, Tensor sorted_indices,
                               Tensor unsorted_indices)
    : data_(std::move(data)),
      batch_sizes_(std::move(batch_sizes)),
      sorted_indices_(std::move(sorted_indices)),
      unsorted_indices_(std::move(unsorted_indices)) {
  TARRY_CALL("PackedSequence");
  steps_ = read_counts(batch_sizes_, "batch_sizes");
  check_falling(steps_, "batch_sizes");
  if (sorted_indices_.defined() && !unsorted_indices_.defined()) {
    unsorted_indices_ = sorted_indices_.argsort();
  }
}

PackedSequence PackedSequence::with_data(Tensor data) const {
  PackedSequence copy = *this;
  copy.data_ = std::move(data);
  return copy;
}

PackedSequence PackedSequence::to(TensorOptions options) const {
  TARRY_CALL("PackedSequence::to");
  PackedSequence copy = with_data(data_.to(options));
  for (Tensor* order : {&copy.sorted_indices_, &copy.unsorted_indices_}) {
    if (order->defined()) *order = order->to(copy.data_.device());
  }
  return copy;
}

Tensor pad_sequence(TensorList sequences, bool batch_first, double padding_value,
                    std::string_view padding_side) {
  TARRY_CALL("pad_sequence");
  if (sequences.empty()) fail(call_name(), "it needs at least one sequence");
  if (padding_side != "right" && padding_side != "left") {
    fail(call_name(), "padding_side must be 'right' or 'left', but is '{}'", padding_side);
  }
  int64_t longest = 0;
  for (const Tensor& sequence : sequences) longest = std::max(longest, sequence.size(0));
  std::vector<Tensor> padded;
  for (const Tensor& given : sequences) {
    const Tensor sequence = given.to(sequences[0].dtype());
    const Tensor padding = filled_rows(sequence, longest - sequence.size(0), padding_value);
    padded.push_back(padding_side == "right" ? cat({sequence, padding}) : cat({padding, sequence}));
  }
  return stack(padded, batch_first ? 0 : 1);
}

PackedSequence pack_padded_sequence(const Tensor& input, const Tensor& lengths, bool batch_first,
                                    bool enforce_sorted) {
  TARRY_CALL("pack_padded_sequence");
  core::check_dims_at_least(input, 2);
  return packed(batch_first ? input.transpose(0, 1) : input, read_counts(lengths, "the lengths"),
                enforce_sorted);
}

PackedSequence pack_sequence(TensorList sequences, bool enforce_sorted) {
  TARRY_CALL("pack_sequence");
  Counts lengths;
  for (const Tensor& sequence : sequences) lengths.push_back(sequence.size(0));
  return packed(pad_sequence(sequences), std::move(lengths), enforce_sorted);
}

std::tuple<Tensor, Tensor> pad_packed_sequence(const PackedSequence& sequence, bool batch_first,
                                               double padding_value,
                                               std::optional<int64_t> total_length) {
  TARRY_CALL("pad_packed_sequence");
  const Counts& steps = sequence.steps();
  const Tensor& data = sequence.data();
  const int64_t batch = steps.front();
  const int64_t length = total_length.value_or(std::ssize(steps));
  const Counts rows = padded_rows(steps, batch);
  if (length < std::ssize(steps) || data.size(0) != std::ssize(rows)) {
    fail(call_name(), "{} must have {} rows, and the total length {} must be at least {}",
         describe(data), rows.size(), length, steps.size());
  }
  // Every gap takes one more row, which holds the padding.
  Counts sources(length * batch, data.size(0));
  for (int64_t i = 0; i < std::ssize(rows); ++i) sources[rows[i]] = i;
  Tensor padded = cat({data, filled_rows(data, 1, padding_value)})
                      .index_select(0, on_device(sources, data.device()))
                      .unflatten(0, {length, batch});
  if (batch_first) padded = padded.transpose(0, 1);
  const Tensor lengths = on_device(conjugate(steps), kCPU);
  const Tensor& order = sequence.unsorted_indices();
  if (!order.defined()) return {padded, lengths};
  return {padded.index_select(batch_first ? 0 : 1, order), lengths.index_select(0, order.cpu())};
}

}  // namespace tarry::nn::utils::rnn
