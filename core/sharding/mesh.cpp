#include "core/sharding/mesh.h"

#include <bit>
#include <list>
#include <map>
#include <mutex>
#include <numeric>
#include <set>

#include "core/distributed/groups.h"
#include "core/distributed/metadata.h"
#include "core/record/call.h"
#include "core/tensor/layout.h"
#include "ir/fail.h"

namespace tarry {
namespace core {

using distributed::ProcessGroup;

struct Grid {
  DimVector shape;
  std::vector<int> ranks;
  int64_t place = -1;                     // This rank's in `ranks`, if it has one.
  std::vector<ProcessGroup> groups = {};  // By set of axes: the ranks through this one.
};

namespace {

// Each set of dimensions gets a group.
constexpr size_t kMaxDims = 8;

struct Registry {
  std::mutex mutex;
  std::list<Grid> grids;
  std::list<Mesh> meshes;
  std::map<std::vector<int>, ProcessGroup> groups;  // Grids share those with the same ranks.
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

bool has(uint32_t axes, size_t axis) { return (axes >> axis & 1) != 0; }

DimVector coordinate_in(IntArrayRef shape, int64_t place) {
  DimVector coordinate(shape.size());
  for (size_t dim = shape.size(); dim-- > 0; place /= shape[dim]) {
    coordinate[dim] = place % shape[dim];
  }
  return coordinate;
}

// Those that differ from this rank only along `axes`.
std::vector<int> ranks_along(const Grid& grid, uint32_t axes) {
  const DimVector own = coordinate_in(grid.shape, grid.place);
  std::vector<int> ranks;
  for (size_t place = 0; place < grid.ranks.size(); ++place) {
    DimVector other = coordinate_in(grid.shape, static_cast<int64_t>(place));
    for (size_t axis = 0; axis < own.size(); ++axis) {
      if (has(axes, axis)) other[axis] = own[axis];
    }
    if (other == own) ranks.push_back(grid.ranks[place]);
  }
  return ranks;
}

// A group's id comes from its axes and its first rank, so its members need not discuss it.
void connect(Grid& grid, int free_id) {
  const ProcessGroup world;
  auto& known = registry().groups;
  known.try_emplace(world.ranks(), world);
  grid.groups.resize(size_t{1} << grid.shape.size());
  for (uint32_t axes = 1; axes < grid.groups.size(); ++axes) {
    const std::vector<int> ranks = ranks_along(grid, axes);
    const int id = free_id + static_cast<int>(axes - 1) * world.size() + ranks[0];
    if (!known.contains(ranks)) known.emplace(ranks, Groups::add(id, ranks));
    grid.groups[axes] = known.at(ranks);
  }
}

const Grid& grid_of(IntArrayRef shape, const std::vector<int>& ranks, int free_id) {
  for (const Grid& grid : registry().grids) {
    if (shape.equals(grid.shape) && grid.ranks == ranks) return grid;
  }
  Grid grid{DimVector(shape), ranks};
  if (const auto own = std::ranges::find(ranks, ProcessGroup().rank()); own != ranks.end()) {
    grid.place = own - ranks.begin();
    connect(grid, free_id);
  }
  const std::lock_guard lock(registry().mutex);
  return registry().grids.emplace_back(std::move(grid));
}

const Mesh& mesh_of(const Grid& grid, uint32_t axes, const std::vector<std::string>& grid_names) {
  const std::lock_guard lock(registry().mutex);
  for (const Mesh& mesh : registry().meshes) {
    if (mesh.grid == &grid && mesh.axes == axes && mesh.grid_names == grid_names) return mesh;
  }
  Mesh& mesh = registry().meshes.emplace_back(Mesh{&grid, axes, grid_names});
  const bool is_member = grid.place >= 0;
  for (size_t axis = 0; axis < grid.shape.size(); ++axis) {
    if (!has(axes, axis)) continue;
    mesh.shape.push_back(grid.shape[axis]);
    if (!grid_names.empty()) mesh.names.push_back(grid_names[axis]);
    if (!is_member) continue;
    mesh.coordinate.push_back(coordinate_in(grid.shape, grid.place)[axis]);
    mesh.lines.push_back(grid.groups[size_t{1} << axis]);
  }
  if (is_member) mesh.everyone = grid.groups[axes];
  mesh.ranks = is_member ? mesh.everyone.ranks() : grid.ranks;
  return mesh;
}

std::string listed(const std::vector<int>& ranks) {
  return ir::to_string(DimVector(ranks.begin(), ranks.end()));
}

void check_layout(IntArrayRef shape, const std::vector<std::string>& names,
                  const std::vector<int>& ranks) {
  if (shape.empty() || shape.size() > kMaxDims) {
    fail(call_name(), "needs 1 to {} dimensions, but got {}", kMaxDims, ir::to_string(shape));
  }
  ir::check_shape(call_name(), shape);
  if (ir::numel(shape) != std::ssize(ranks)) {
    fail(call_name(), "the shape {} has places for {} ranks, but there are {}",
         ir::to_string(shape), ir::numel(shape), ranks.size());
  }
  Groups::check_ranks(ranks);
  const size_t different = std::set(names.begin(), names.end()).size();
  if (!names.empty() && (names.size() != shape.size() || different != shape.size())) {
    fail(call_name(), "the shape {} needs {} different names, or none", ir::to_string(shape),
         shape.size());
  }
}

const Mesh& make_mesh(IntArrayRef shape, const std::vector<std::string>& names,
                      std::vector<int> ranks) {
  const ProcessGroup world = distributed::init_process_group();
  if (ranks.empty()) ranks = world.ranks();
  check_same_on_all(fmt::format("the shape {} of ranks {}", ir::to_string(shape), listed(ranks)),
                    world);
  int free_id = 0;
  for (const std::string& id : share_text(std::to_string(Groups::free_id()), world)) {
    free_id = std::max(free_id, std::stoi(id));
  }
  check_layout(shape, names, ranks);
  return mesh_of(grid_of(shape, ranks, free_id), (uint32_t{1} << shape.size()) - 1, names);
}

size_t axis_of(const Mesh& mesh, size_t dim) {
  uint32_t axes = mesh.axes;
  for (; dim > 0; --dim) axes &= axes - 1;
  return std::countr_zero(axes);
}

size_t dim_named(const Mesh& mesh, const std::string& name) {
  const auto found = std::ranges::find(mesh.names, name);
  if (found == mesh.names.end()) {
    fail(call_name(), "{} has no dimension called \"{}\"", to_string(mesh), name);
  }
  return found - mesh.names.begin();
}

}  // namespace

size_t Mesh::dim_of(const Mesh& part, size_t dim) const {
  return std::popcount(axes & ((uint32_t{1} << axis_of(part, dim)) - 1));
}

DimVector Mesh::coordinate_of(int64_t place) const { return coordinate_in(shape, place); }

const Mesh& joined_mesh(const distributed::DeviceMesh& mesh) {
  if (mesh.is_member()) return mesh.impl();
  fail(call_name(), "rank {} is not in {}", ProcessGroup().rank(), to_string(mesh.impl()));
}

const Mesh* spanning(const Mesh& a, const Mesh& b) {
  if (a.contains(b)) return &a;
  if (b.contains(a)) return &b;
  return a.grid == b.grid ? &mesh_of(*a.grid, a.axes | b.axes, a.grid_names) : nullptr;
}

const Mesh* rest_of(const Mesh& whole, const Mesh& part) {
  const uint32_t axes = whole.axes & ~part.axes;
  return axes != 0 ? &mesh_of(*whole.grid, axes, whole.grid_names) : nullptr;
}

std::string to_string(const Mesh& mesh) {
  std::string dims;
  for (size_t dim = 0; dim < mesh.ndim(); ++dim) {
    dims += fmt::format("{}{}{}", dim > 0 ? ", " : "",
                        mesh.names.empty() ? "" : mesh.names[dim] + "=", mesh.shape[dim]);
  }
  return fmt::format("the mesh [{}] of ranks {}", dims, listed(mesh.ranks));
}

}  // namespace core

namespace distributed {

using namespace core;

DeviceMesh::DeviceMesh(IntArrayRef shape, const std::vector<std::string>& names,
                       std::vector<int> ranks) {
  TARRY_CALL("DeviceMesh");
  mesh_ = &make_mesh(shape, names, std::move(ranks));
}

IntArrayRef DeviceMesh::shape() const { return mesh_->shape; }
int64_t DeviceMesh::size() const { return std::ssize(mesh_->ranks); }
const std::vector<std::string>& DeviceMesh::names() const { return mesh_->names; }
const std::vector<int>& DeviceMesh::ranks() const { return mesh_->ranks; }
bool DeviceMesh::is_member() const { return mesh_->grid->place >= 0; }
bool DeviceMesh::operator==(const DeviceMesh& other) const { return *mesh_ == *other.mesh_; }

int64_t DeviceMesh::size(int64_t dim) const {
  TARRY_CALL("DeviceMesh::size");
  return mesh_->shape[wrap_dim(dim, ndim())];
}

IntArrayRef DeviceMesh::coordinate() const {
  TARRY_CALL("DeviceMesh::coordinate");
  return joined_mesh(*this).coordinate;
}

ProcessGroup DeviceMesh::group(int64_t dim) const {
  TARRY_CALL("DeviceMesh::group");
  return joined_mesh(*this).lines[wrap_dim(dim, ndim())];
}

ProcessGroup DeviceMesh::group(const std::string& name) const {
  TARRY_CALL("DeviceMesh::group");
  return joined_mesh(*this).lines[dim_named(*mesh_, name)];
}

ProcessGroup DeviceMesh::group() const {
  TARRY_CALL("DeviceMesh::group");
  return joined_mesh(*this).everyone;
}

DeviceMesh DeviceMesh::slice(const std::vector<std::string>& names) const {
  TARRY_CALL("DeviceMesh::slice");
  const Mesh& mesh = joined_mesh(*this);
  if (names.empty()) fail(call_name(), "needs at least one name");
  uint32_t axes = 0;
  for (const std::string& name : names) {
    const uint32_t bit = uint32_t{1} << axis_of(mesh, dim_named(mesh, name));
    if (bit <= axes) {
      fail(call_name(), "names must come once each, in the order of {}", to_string(mesh));
    }
    axes |= bit;
  }
  return DeviceMesh(mesh_of(*mesh.grid, axes, mesh.grid_names));
}

}  // namespace distributed
}  // namespace tarry
