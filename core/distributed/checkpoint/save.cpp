// The ranks agree on an index, each writes its own pieces, and the first commits them.
#include <tarry/autograd.h>
#include <tarry/distributed/checkpoint.h>
#include <tarry/distributed/process_group.h>

#include <filesystem>

#include "core/autograd/placement.h"
#include "core/distributed/checkpoint/folder.h"
#include "core/distributed/checkpoint/index.h"
#include "core/distributed/checkpoint/optimizer_state.h"
#include "core/distributed/metadata.h"
#include "core/distributed/parameters.h"
#include "core/serialize/io.h"
#include "core/sharding/view.h"

namespace tarry::distributed {
namespace {

namespace fs = std::filesystem;
using namespace core;
using namespace core::checkpoint;
using serialize::Metadata;
using serialize::StateDict;

// What one rank has.
struct Holdings {
  Index index;
  StateDict pieces;
};

Holdings holdings_of(const StateDict& tensors, int rank) {
  Holdings own{{.random = {random_state()}}, {}};
  for (const auto& tensor : tensors) {
    const Array& array = array_of(tensor.value());
    const ShardingPtr sharding = gradient_sharding(array);  // With nothing Partial.
    const Box box = sharding ? sharding->box() : Box::whole(array.sizes);
    own.index.tensors[tensor.key()] = {array.type(), {{rank, box}}};
    own.pieces.insert(tensor.key(),
                      make_tensor(sharding ? piece_of(array, *sharding, ir::Why::kRead) : array));
  }
  return own;
}

// Of the ranks that hold the same piece, the lowest writes it.
Index merged(const std::vector<std::string>& indices) {
  Index all;
  for (const std::string& text : indices) {
    const Index own = parse_index(text);
    all.random.push_back(own.random[0]);
    for (const auto& [name, tensor] : own.tensors) {
      SavedTensor& saved =
          all.tensors.try_emplace(name, SavedTensor{tensor.type, {}}).first->second;
      const Piece& piece = tensor.pieces[0];
      if (saved.type != tensor.type) {
        formats::refuse("{} is {} on rank {}, but {} on a lower one", formats::quote(name),
                        ir::to_string(tensor.type), piece.rank, ir::to_string(saved.type));
      }
      const bool is_new = std::ranges::count(saved.pieces, piece.box, &Piece::box) == 0;
      if (is_new && piece.box.numel() > 0) saved.pieces.push_back(piece);
    }
  }
  check_pieces(all);
  return all;
}

void write_pieces(const fs::path& shards, const Index& index, const StateDict& pieces, int rank) {
  StateDict written;
  for (const auto& piece : pieces) {
    if (std::ranges::count(index.tensors.at(piece.key()).pieces, rank, &Piece::rank) == 0) continue;
    written.insert(piece.key(), piece.value());
  }
  if (!written.is_empty()) serialize::write_safetensors(written, shards / file_of(rank));
}

void write_skeleton(const fs::path& path, const Archive& skeleton) {
  attempt("write", path.string(), [&] {
    write_atomically(path, [&](const auto& output) { write_contents(skeleton, output); });
  });
}

// A line for each of the optimizer's parameters, with its name if it has one.
std::string parameters_of(const optim::Optimizer& optimizer, const StateDict& tensors) {
  std::map<Origin, std::string> names;
  for (const auto& tensor : tensors) names.try_emplace(origin_of(*tensor), tensor.key());
  std::string text;
  for (const optim::OptimizerParamGroup& group : optimizer.param_groups()) {
    for (const Tensor& parameter : group.params()) text += names[origin_of(parameter)] + '\n';
  }
  return text;
}

// The optimizer's tensors join `tensors`. They go by number, so a number must mean the same to all.
std::optional<Archive> take_in(const optim::Optimizer* optimizer, StateDict& tensors,
                               ProcessGroup world) {
  std::optional<Archive> skeleton;
  const std::vector<std::string> lists = share_or_throw(world, [&] {
    for (const auto& tensor : tensors) {
      if (!tensor->defined()) fail(call_name(), "the tensor '{}' is undefined", tensor.key());
    }
    if (optimizer == nullptr) return std::string("none");
    std::string parameters = parameters_of(*optimizer, tensors);
    skeleton = split_optimizer(*optimizer, tensors);
    return parameters;
  });
  for (size_t rank = 1; rank < lists.size(); ++rank) {
    if (lists[rank] == lists[0]) continue;
    fail(call_name(),
         "the optimizers of ranks 0 and {} have different parameters; save each with torch::save()",
         rank);
  }
  return skeleton;
}

void save_all(const fs::path& folder, StateDict tensors, const optim::Optimizer* optimizer,
              const Metadata& metadata) {
  const NoGradGuard no_grad;
  const ProcessGroup world = init_process_group();
  const bool is_first = world.rank() == 0;
  const std::optional<Archive> skeleton = take_in(optimizer, tensors, world);
  const Holdings own = holdings_of(tensors, world.rank());
  const auto indices = share_or_throw(world, [&] { return to_json(own.index); });
  Index index = attempt("save to", folder.string(), [&] { return merged(indices); });
  index.has_optimizer = skeleton.has_value();
  index.metadata = metadata;
  index.generation = std::stoll(share_or_throw(
      world, [&] { return is_first ? std::to_string(begin_generation(folder)) : ""; })[0]);

  const fs::path shards = folder / folder_of(index.generation);
  std::string text;
  try {
    all_or_none(world, [&] {
      if (is_first) text = to_json(index);
      if (is_first && skeleton) write_skeleton(shards / kOptimizerFile, *skeleton);
      write_pieces(shards, index, own.pieces, world.rank());
    });
  } catch (const Error&) {
    if (is_first) remove_generation(folder, index.generation);
    throw;
  }
  all_or_none(world, [&] {
    if (is_first) commit_generation(folder, index.generation, text);
  });
}

}  // namespace

void save_checkpoint(const std::string& folder, const StateDict& tensors,
                     const Metadata& metadata) {
  TARRY_CALL("save_checkpoint");
  save_all(folder, tensors, nullptr, metadata);
}

void save_checkpoint(const std::string& folder, const StateDict& tensors,
                     const optim::Optimizer& optimizer, const Metadata& metadata) {
  TARRY_CALL("save_checkpoint");
  save_all(folder, tensors, &optimizer, metadata);
}

}  // namespace tarry::distributed
