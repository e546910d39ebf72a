#include <tarry/autograd.h>
#include <tarry/distributed/sharded_tensor.h>
#include <tarry/execution.h>
#include <tarry/factories.h>

#include <sstream>

#include "core/distributed/metadata.h"
#include "core/ops/compose.h"
#include "core/record/record.h"
#include "core/sharding/blocks.h"

namespace tarry::distributed {

using namespace core;

namespace {

Box box_of(const ShardMetadata& shard) {
  return {DimVector(IntArrayRef(shard.offsets)), DimVector(IntArrayRef(shard.sizes))};
}

void check_shards(IntArrayRef sizes, const std::vector<ShardMetadata>& shards, int ranks) {
  std::vector<Box> boxes;
  for (const ShardMetadata& shard : shards) {
    if (shard.rank < 0 || shard.rank >= ranks) {
      fail(call_name(), "a shard is for rank {}, but the group has {}", shard.rank, ranks);
    }
    boxes.push_back(box_of(shard));
  }
  try {
    check_cover(sizes, boxes,
                [&](size_t i) { return fmt::format("a shard of rank {}", shards[i].rank); });
  } catch (const Error& error) {
    fail(call_name(), "{}", error.what());
  }
}

// A line for each: its dtype, its device, its offsets and its sizes.
std::string described(const std::vector<LocalShard>& shards, IntArrayRef sizes) {
  std::ostringstream text;
  for (const auto& [tensor, offsets] : shards) {
    check_plain(array_of(tensor));
    if (tensor.sizes().size() != sizes.size() || offsets.size() != sizes.size()) {
      fail(call_name(), "the shard {} at {} does not have the dimensions of {}", describe(tensor),
           ir::to_string(offsets), ir::to_string(sizes));
    }
    text << static_cast<int>(tensor.scalar_type()) << ' ' << tensor.is_cuda();
    for (const int64_t number : offsets) text << ' ' << number;
    for (const int64_t number : tensor.sizes()) text << ' ' << number;
    text << '\n';
  }
  return text.str();
}

std::string described(const std::vector<ShardMetadata>& shards) {
  std::string text;
  for (const ShardMetadata& shard : shards) {
    text += fmt::format("{}{} at {} on rank {}", text.empty() ? "" : ", ",
                        ir::to_string(shard.sizes), ir::to_string(shard.offsets), shard.rank);
  }
  return text;
}

std::vector<Block> blocks_of(const ShardedTensor& tensor, int own_rank) {
  std::vector<Block> blocks;
  auto local = tensor.local_shards().begin();
  for (const ShardMetadata& shard : tensor.metadata()) {
    Block& block = blocks.emplace_back(Block{shard.rank, box_of(shard)});
    if (shard.rank == own_rank) block.array = array_of(local++->tensor);
  }
  return blocks;
}

// The user holds them too, and could have resized or moved one.
void check_unchanged(const std::vector<Block>& blocks, const TensorOptions& options) {
  for (const Block& block : blocks) {
    const Array& array = block.array;
    if (!array.storage) continue;
    if (array.type() != ir::Type{options.dtype(), block.box.sizes} ||
        array.device() != options.device().type()) {
      fail(call_name(), "the shard at {} has changed its type or its device",
           ir::to_string(block.box.offsets));
    }
  }
}

void check_out(const Tensor& out, bool is_wanted, const ir::Type& type) {
  if (!is_wanted) {
    if (out.defined()) fail(call_name(), "`out` is given, but only the destination takes one");
    return;
  }
  if (!out.defined()) fail(call_name(), "`out` must be {}, but is undefined", ir::to_string(type));
  if (array_of(out).type() != type) {
    fail(call_name(), "`out` must be {}, but is {}", ir::to_string(type), describe(out));
  }
  check_plain(array_of(out));
  check_writable(array_of(out));
}

}  // namespace

ShardedTensor::ShardedTensor(std::vector<LocalShard> local_shards, IntArrayRef sizes,
                             ProcessGroup group)
    : local_shards_(std::move(local_shards)), sizes_(sizes.vec()), group_(group), options_(kCPU) {
  TARRY_CALL("ShardedTensor");
  check_same_on_all("the sizes " + ir::to_string(sizes), group);
  ir::check_shape(call_name(), sizes);
  const std::vector<std::string> texts =
      share_or_throw(group, [&] { return described(local_shards_, sizes); });
  for (int rank = 0; rank < group.size(); ++rank) {
    std::istringstream text(texts[rank]);
    int dtype = 0;
    for (bool is_cuda = false; text >> dtype >> is_cuda;) {
      const auto own = TensorOptions(static_cast<ScalarType>(dtype)).device(is_cuda ? kCUDA : kCPU);
      if (metadata_.empty()) options_ = own;
      if (own.dtype() != options_.dtype() || own.device() != options_.device()) {
        fail(call_name(), "rank {} has a shard of {} on {}, but rank {} one of {} on {}",
             metadata_[0].rank, ir::name_of(options_.dtype()), options_.device().str(), rank,
             ir::name_of(own.dtype()), own.device().str());
      }
      ShardMetadata& shard = metadata_.emplace_back(ShardMetadata{sizes_, sizes_, rank});
      for (int64_t& number : shard.offsets) text >> number;
      for (int64_t& number : shard.sizes) text >> number;
    }
  }
  check_shards(sizes, metadata_, group.size());
}

void ShardedTensor::gather(int dst, const Tensor& out) const {
  TARRY_CALL("ShardedTensor::gather");
  const Member member(group_, ir::Why::kRequest);
  const std::vector<Block> from = blocks_of(*this, member.rank());
  const auto checked_request = [&] {
    check_out(out, member.is_root(dst), {dtype(), DimVector(sizes())});
    check_unchanged(from, options_);
    return fmt::format("the destination {}", dst);
  };
  check_all_same(share_or_throw(group_, checked_request), group_);

  const NoGradGuard no_grad;
  // A shard that is a view of `out` must be read before anything is written over it.
  const auto is_in_out = [&](const LocalShard& shard) { return shard.tensor.is_alias_of(out); };
  const bool is_staged = out.defined() && (out.device().type() != options_.device().type() ||
                                           std::ranges::any_of(local_shards_, is_in_out));
  const Tensor whole = is_staged ? empty(sizes_, options_) : out;
  move_blocks(from, Block{dst, Box::whole(sizes_), out.defined() ? array_of(whole) : Array()},
              array_of(empty({0}, options_)), member);
  if (is_staged) out.copy_(whole);
  flush();
}

ShardedTensor ShardedTensor::reshard(std::vector<ShardMetadata> shards) const {
  TARRY_CALL("ShardedTensor::reshard");
  const Member member(group_, ir::Why::kRequest);
  const std::vector<Block> from = blocks_of(*this, member.rank());
  const auto checked_request = [&] {
    check_unchanged(from, options_);
    return described(shards);
  };
  check_all_same(share_or_throw(group_, checked_request), group_);
  check_shards(sizes_, shards, member.size());

  ShardedTensor result = *this;
  result.metadata_ = std::move(shards);
  result.local_shards_.clear();
  for (const ShardMetadata& shard : result.metadata_) {
    if (shard.rank != member.rank()) continue;
    result.local_shards_.push_back({empty(shard.sizes, options_), shard.offsets});
  }
  move_blocks(from, blocks_of(result, member.rank()), array_of(empty({0}, options_)), member);
  flush();
  return result;
}

}  // namespace tarry::distributed
