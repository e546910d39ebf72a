// Each rank reads the parts of the saved pieces that its own pieces meet. Nothing of the program's
// changes until all ranks have all that they need.
#include <tarry/autograd.h>
#include <tarry/distributed/checkpoint.h>
#include <tarry/distributed/process_group.h>

#include <filesystem>

#include "core/autograd/placement.h"
#include "core/distributed/checkpoint/index.h"
#include "core/distributed/checkpoint/optimizer_state.h"
#include "core/distributed/metadata.h"
#include "core/record/host_copy.h"
#include "core/record/record.h"
#include "core/serialize/formats/safetensors.h"
#include "core/serialize/io.h"

namespace tarry::distributed {
namespace {

namespace fs = std::filesystem;
using namespace core;
using namespace core::checkpoint;
using formats::quote;
using formats::refuse;
using serialize::Metadata;
using serialize::StateDict;

class Reader {
 public:
  explicit Reader(fs::path folder)
      : folder_(std::move(folder)), index_(read_index(folder_ / kIndexFile)) {}

  const Index& index() const { return index_; }
  fs::path path_of(const std::string& file) const {
    return folder_ / folder_of(index_.generation) / file;
  }

  const SavedTensor& find(const std::string& name) const {
    const auto found = index_.tensors.find(name);
    if (found == index_.tensors.end()) refuse("{} has no tensor {}", folder_.string(), quote(name));
    return found->second;
  }

  // A new tensor of the saved type, under `sharding`, or plain if that is null.
  Tensor read(const std::string& name, const ShardingPtr& sharding, Device device) {
    const SavedTensor& saved = find(name);
    const Box wanted = sharding ? sharding->box() : Box::whole(saved.type.shape);
    std::vector<const Piece*> needed;
    for (const Piece& piece : saved.pieces) {
      if (intersection(piece.box, wanted).numel() == 0) continue;
      start_of(name, piece);  // Before anything is allocated on the index's word.
      needed.push_back(&piece);
    }
    const ir::Type type{saved.type.dtype, wanted.sizes};
    std::string bytes(type.bytes(), '\0');
    for (const Piece* piece : needed) copy_part(name, *piece, wanted, bytes);
    Array own = array_from(std::move(bytes), type, device);
    return make_tensor(sharding ? distributed_array(sharding, std::move(own)) : std::move(own));
  }

 private:
  using Entries = std::map<std::string, formats::SafetensorsHeader::Entry>;

  // No file stays open, as there may be thousands.
  template <typename Body>
  auto with_file(int rank, const Body& body) const {
    const fs::path path = path_of(file_of(rank));
    return attempt("read", path.string(), [&] { return body(input_from_file(path)); });
  }

  // Where a piece's elements are in its file.
  uint64_t start_of(const std::string& name, const Piece& piece) {
    if (!headers_.contains(piece.rank)) {
      Entries& entries = headers_[piece.rank];
      for (auto& entry : with_file(piece.rank, formats::read_safetensors_header).entries) {
        entries.emplace(entry.name, entry);
      }
    }
    const Entries& entries = headers_[piece.rank];
    const ir::Type type{find(name).type.dtype, piece.box.sizes};
    const auto found = entries.find(name);
    if (found == entries.end() ||
        ir::Type{found->second.dtype, DimVector(IntArrayRef(found->second.sizes))} != type) {
      refuse("{} does not have the {} of {} that the index lists",
             path_of(file_of(piece.rank)).string(), ir::to_string(type), quote(name));
    }
    return found->second.begin;
  }

  void copy_part(const std::string& name, const Piece& piece, const Box& wanted,
                 std::string& bytes) {
    const size_t width = elementSize(find(name).type.dtype);
    const Box part = intersection(piece.box, wanted);
    const auto within = [&](const Box& held) {
      return cut({nullptr, held.sizes, ir::dense_strides(held.sizes)}, held, part);
    };
    const Array from = within(piece.box);
    const Array to = within(wanted);
    std::string span(ir::extent(from.sizes, from.strides) * width, '\0');
    const uint64_t start = start_of(name, piece) + from.offset * width;
    with_file(piece.rank, [&](const auto& input) { input.read(start, span.data(), span.size()); });
    copy_elements(reinterpret_cast<std::byte*>(bytes.data()) + to.offset * width, to.strides,
                  reinterpret_cast<const std::byte*>(span.data()), from.strides, part.sizes, width);
  }

  fs::path folder_;
  Index index_;
  std::map<int, Entries> headers_;
};

Tensor read_for(Reader& reader, const std::string& name, const Tensor& target) {
  if (!target.defined()) refuse("the tensor {} is undefined", quote(name));
  check_writable(array_of(target));
  const ir::Type& saved = reader.find(name).type;
  if (target.sizes() != saved.shape) {
    refuse("{} was saved as {}, but here has sizes {}", quote(name), ir::to_string(saved),
           ir::to_string(target.sizes()));
  }
  return reader.read(name, gradient_sharding(array_of(target)), target.device());
}

serialize::InputArchive read_optimizer(Reader& reader, const optim::Optimizer& optimizer) {
  if (!reader.index().has_optimizer) refuse("the checkpoint was saved without an optimizer");
  const std::string path = reader.path_of(kOptimizerFile);
  const auto skeleton =
      attempt("read", path, [&] { return read_archive(input_from_file(path), kCPU); });
  const auto read = [&](const std::string& name, const Tensor& parameter) {
    if (!parameter.defined()) return reader.read(name, nullptr, kCPU);
    const bool is_alike = parameter.sizes() == reader.find(name).type.shape;
    return reader.read(name, is_alike ? gradient_sharding(array_of(parameter)) : nullptr,
                       parameter.device());
  };
  return Archives::opened(join_optimizer(*skeleton, optimizer, read), path);
}

// On another number of ranks, those that the program has seeded alike stay in step, and the others
// stay apart.
RandomState state_for(const std::vector<RandomState>& saved, ProcessGroup world) {
  if (std::ssize(saved) == world.size()) return saved[world.rank()];
  const std::vector<std::string> states = share_text(to_json({.random = {random_state()}}), world);
  const uint64_t first_alike = std::ranges::find(states, states[world.rank()]) - states.begin();
  constexpr uint64_t kScatter = 0x9e3779b97f4a7c15;  // Far from any seed that a user would add.
  RandomState state = saved[0];
  state.cpu.seed += first_alike * kScatter;
  if (state.gpu) state.gpu->seed += first_alike * kScatter;
  return state;
}

// It may fail on some ranks and not on others, which then go back to what they had.
void load_on_all(optim::Optimizer& optimizer, serialize::InputArchive& archive,
                 ProcessGroup world) {
  serialize::OutputArchive before;
  all_or_none(world, [&] { optimizer.save(before); });
  try {
    all_or_none(world, [&] { optimizer.load(archive); });
  } catch (const Error&) {
    auto earlier =
        Archives::opened(std::make_shared<Archive>(Archives::contents(before)), "the optimizer");
    optimizer.load(earlier);
    throw;
  }
}

Metadata load_all(const fs::path& folder, const StateDict& tensors, optim::Optimizer* optimizer) {
  const NoGradGuard no_grad;
  const ProcessGroup world = init_process_group();
  std::optional<Reader> reader;
  std::vector<Tensor> loaded;
  serialize::InputArchive archive;
  all_or_none(world, [&] {
    reader.emplace(folder);
    for (const auto& tensor : tensors) loaded.push_back(read_for(*reader, tensor.key(), *tensor));
    if (optimizer != nullptr) archive = read_optimizer(*reader, *optimizer);
  });
  check_same_on_all(folder_of(reader->index().generation), world);
  if (optimizer != nullptr) load_on_all(*optimizer, archive, world);

  auto next = loaded.begin();
  for (const auto& tensor : tensors) tensor->copy_(std::exchange(*next++, {}));
  set_random_state(state_for(reader->index().random, world));
  return reader->index().metadata;
}

}  // namespace

Metadata load_checkpoint(const std::string& folder, const StateDict& tensors) {
  TARRY_CALL("load_checkpoint");
  return load_all(folder, tensors, nullptr);
}

Metadata load_checkpoint(const std::string& folder, const StateDict& tensors,
                         optim::Optimizer& optimizer) {
  TARRY_CALL("load_checkpoint");
  return load_all(folder, tensors, &optimizer);
}

bool has_checkpoint(const std::string& folder) {
  std::error_code unreadable;  // Then loading it will say why.
  return fs::exists(fs::path(folder) / kIndexFile, unreadable) || unreadable;
}

}  // namespace tarry::distributed
