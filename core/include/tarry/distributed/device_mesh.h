// Ranks laid out as a grid, over whose dimensions a tensor is split or copied.
//
//   dist::DeviceMesh mesh({2, 4}, {"dp", "tp"});
//   dist::DeviceMesh row = mesh["tp"];  // This rank and the three others of its row.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include <tarry/array_ref.h>
#include <tarry/distributed/process_group.h>

namespace tarry::core {
struct Mesh;
}

namespace tarry::distributed {

// A small handle. Meshes last until the process exits, and serve tensors on any device.
class DeviceMesh {
 public:
  // Every rank of the world calls it, with the same arguments. Flushes and blocks. `ranks` fill the
  // grid in row-major order, and are by default all of the world's.
  explicit DeviceMesh(IntArrayRef shape, const std::vector<std::string>& names = {},
                      std::vector<int> ranks = {});
  // Otherwise `DeviceMesh({4})` could also mean a copy of `DeviceMesh(4)`.
  [[gnu::always_inline]] explicit DeviceMesh(std::initializer_list<int64_t> shape)
      : DeviceMesh(IntArrayRef(shape), {}) {}
  explicit DeviceMesh(const core::Mesh& mesh) : mesh_(&mesh) {}

  int64_t ndim() const { return static_cast<int64_t>(shape().size()); }
  IntArrayRef shape() const;
  int64_t size() const;
  int64_t size(int64_t dim) const;
  // Empty if the dimensions have none.
  const std::vector<std::string>& names() const;
  // In the world's numbers, row by row.
  const std::vector<int>& ranks() const;
  bool is_member() const;

  // The rest throws on a rank that is not a member.

  IntArrayRef coordinate() const;
  // The ranks that differ from this one only along `dim`.
  ProcessGroup group(int64_t dim) const;
  ProcessGroup group(const std::string& name) const;
  // All of the mesh, in the order of ranks().
  ProcessGroup group() const;

  // The part that has this rank and only these dimensions, which keep their order. It is local.
  DeviceMesh slice(const std::vector<std::string>& names) const;
  DeviceMesh operator[](const std::string& name) const { return slice({name}); }

  bool operator==(const DeviceMesh& other) const;
  bool operator!=(const DeviceMesh& other) const { return !(*this == other); }

  const core::Mesh& impl() const { return *mesh_; }

 private:
  const core::Mesh* mesh_;
};

}  // namespace tarry::distributed
