#include "core/sharding/replicas.h"

#include "core/distributed/metadata.h"
#include "core/record/call.h"
#include "core/record/engine.h"
#include "core/serialize/contents.h"
#include "ir/fail.h"

namespace tarry::core {

bool checks_replicas() { return Engine::get().settings().check_replicas; }

void check_replicas(const Array& piece, const Sharding& sharding, std::string_view what) {
  if (!checks_replicas() || std::ranges::none_of(sharding.splits, &Split::is_replicate)) return;
  const Mesh& mesh = *sharding.mesh;
  const std::vector<std::string> digests = share_text(
      ir::to_string(piece.type()) + std::to_string(std::hash<std::string>()(bytes_of(piece))),
      mesh.everyone);
  const DimVector strides = ir::dense_strides(mesh.shape);
  for (int64_t place = 0; place < std::ssize(digests); ++place) {
    int64_t first = place;
    for (size_t i = 0; i < mesh.ndim(); ++i) {
      if (sharding.splits[i].is_replicate()) first -= mesh.coordinate_of(place)[i] * strides[i];
    }
    if (digests[place] == digests[first]) continue;
    fail(call_name(),
         "{}, {}, counts as {}, but differs between ranks {} and {} (TARRY_CHECK_REPLICAS)", what,
         ir::to_string({piece.dtype(), sharding.sizes}), to_string(sharding), mesh.ranks[first],
         mesh.ranks[place]);
  }
}

void check_replicas(const Array& whole, const Mesh& mesh, std::string_view what) {
  if (checks_replicas()) check_replicas(whole, Sharding(mesh, whole.sizes), what);
}

}  // namespace tarry::core
