// What a DeviceMesh points to. Meshes never change and are never destroyed.
#pragma once

#include <tarry/distributed/device_mesh.h>
#include <tarry/small_vector.h>

namespace tarry::core {

struct Grid;

// Some of a grid's dimensions, through this rank.
struct Mesh {
  const Grid* grid = nullptr;
  uint32_t axes = 0;  // A bit for each of the grid's dimensions that it has.
  std::vector<std::string> grid_names = {};

  DimVector shape = {};
  std::vector<std::string> names = {};
  std::vector<int> ranks = {};
  // These three are not set on a rank that is no member.
  DimVector coordinate = {};
  std::vector<distributed::ProcessGroup> lines = {};  // By dimension.
  distributed::ProcessGroup everyone = {};

  size_t ndim() const { return shape.size(); }
  bool contains(const Mesh& other) const { return grid == other.grid && (other.axes & ~axes) == 0; }
  bool operator==(const Mesh& other) const { return grid == other.grid && axes == other.axes; }

  // Where a dimension of a mesh that it contains is in this one.
  size_t dim_of(const Mesh& part, size_t dim) const;
  // Of the rank at this place in `ranks`.
  DimVector coordinate_of(int64_t place) const;
};

// Throws unless this rank is a member.
const Mesh& joined_mesh(const distributed::DeviceMesh& mesh);

// The least mesh that contains both, or null if they are not slices of one.
const Mesh* spanning(const Mesh& a, const Mesh& b);

// The dimensions of `whole` that `part` lacks, or null if there are none.
const Mesh* rest_of(const Mesh& whole, const Mesh& part);

std::string to_string(const Mesh& mesh);

}  // namespace tarry::core
