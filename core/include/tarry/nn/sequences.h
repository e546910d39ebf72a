// Batches of sequences that differ in length: padded to the longest, or packed without gaps.
//
//   namespace rnn = tarry::nn::utils::rnn;
//   auto [packed, state] = lstm->forward_with_packed_input(rnn::pack_sequence(sentences, false));
//   auto [outputs, lengths] = rnn::pad_packed_sequence(packed);
#pragma once

#include <tarry/tensor.h>

namespace tarry::nn::utils::rnn {

// The first elements of all sequences, then the second ones and so on, longest sequence first.
class PackedSequence {
 public:
  // It reads `batch_sizes`.
  explicit PackedSequence(Tensor data, Tensor batch_sizes, Tensor sorted_indices = {},
                          Tensor unsorted_indices = {});

  const Tensor& data() const { return data_; }
  // How many sequences have an element at each step. It is on the CPU.
  const Tensor& batch_sizes() const { return batch_sizes_; }
  // The order by length, and its inverse. They are undefined if the sequences came in that order.
  const Tensor& sorted_indices() const { return sorted_indices_; }
  const Tensor& unsorted_indices() const { return unsorted_indices_; }

  PackedSequence to(TensorOptions options) const;
  PackedSequence cpu() const { return to(kCPU); }
  PackedSequence cuda() const { return to(kCUDA); }
  bool is_cuda() const { return data_.is_cuda(); }

  // Not in LibTorch: batch_sizes() as numbers, and the same sequences with other elements.
  const std::vector<int64_t>& steps() const { return steps_; }
  PackedSequence with_data(Tensor data) const;

 private:
  Tensor data_;
  Tensor batch_sizes_;
  Tensor sorted_indices_;
  Tensor unsorted_indices_;
  std::vector<int64_t> steps_;
};

// Sequences [length, ...] as [longest, batch, ...]. The side is "right" or "left".
Tensor pad_sequence(TensorList sequences, bool batch_first = false, double padding_value = 0,
                    std::string_view padding_side = "right");

// Both read the lengths. With `enforce_sorted`, none may exceed the one before it.
PackedSequence pack_padded_sequence(const Tensor& input, const Tensor& lengths,
                                    bool batch_first = false, bool enforce_sorted = true);
PackedSequence pack_sequence(TensorList sequences, bool enforce_sorted = true);

// The padded sequences in their first order, and on the CPU their lengths, for which it reads that
// order.
std::tuple<Tensor, Tensor> pad_packed_sequence(const PackedSequence& sequence,
                                               bool batch_first = false, double padding_value = 0,
                                               std::optional<int64_t> total_length = {});

}  // namespace tarry::nn::utils::rnn
