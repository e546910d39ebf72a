#include "core/record/on_host.h"

#include "core/record/host_copy.h"
#include "core/record/recorder.h"

namespace tarry::core {
namespace {

struct Source {
  const std::byte* first = nullptr;
  CellPtr cell = nullptr;  // Keeps the value from being donated.
};

// Empty unless every piece is at hand.
std::vector<Source> locate(ArrayRef<const Array*> pieces) {
  std::vector<Source> sources;
  sources.reserve(pieces.size());
  const Engine::Lock lock = Engine::get().lock();
  for (const Array* piece : pieces) {
    const Storage& storage = *piece->storage;
    if (storage.device != kCPU || storage.receives > 0 || storage.on_use) return {};
    if (storage.escaped) {
      sources.push_back({host_address(*piece)});
    } else if (storage.cell && storage.cell->was_read) {
      const std::byte* const start = storage.cell->buffer->memory.get();
      sources.push_back({start + piece->offset * elementSize(storage.dtype), storage.cell});
    } else {
      return {};
    }
  }
  return sources;
}

}  // namespace

Array fill_on_host(const ir::Type& type, const std::function<void(std::byte*)>& fill) {
  Engine& engine = Engine::get();
  auto cell = std::make_shared<Cell>(Cell{.type = type, .was_read = true});
  cell->buffer = engine.runtime().allocate_for_host(engine.lane(kCPU), type.bytes());
  fill(cell->buffer->memory.get());
  return whole_array(std::move(cell), type.shape, kCPU);
}

std::optional<Array> stack_on_host(ArrayRef<const Array*> pieces) {
  const std::vector<Source> sources = locate(pieces);
  if (sources.empty()) return std::nullopt;
  const ir::Type piece = pieces[0]->type();
  const DimVector strides = ir::dense_strides(piece.shape);
  ir::Type whole{piece.dtype, {static_cast<int64_t>(pieces.size())}};
  whole.shape.append(piece.shape);
  return fill_on_host(whole, [&](std::byte* target) {
    for (size_t i = 0; i < pieces.size(); ++i) {
      copy_elements(target + i * piece.bytes(), strides, sources[i].first, pieces[i]->strides,
                    piece.shape, elementSize(piece.dtype));
    }
  });
}

}  // namespace tarry::core
