// For a family of modules over one, two or three dimensions, written once as a template.
//
//   template <size_t D> class BlurNd : public BuiltInLayer { ... };
//   TARRY_SPATIAL_MODULES(Blur);  // Blur1d, Blur2d and Blur3d.
#pragma once

#include <tarry/expanding_array.h>
#include <tarry/nn/layer.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of class names.
#define TARRY_SPATIAL_MODULE(Family, D)                                        \
  class Family##D##dImpl : public Cloneable<Family##D##dImpl, Family##Nd<D>> { \
   public:                                                                     \
    using Cloneable::Cloneable;                                                \
  };                                                                           \
  TARRY_LAYER_HOLDER(Family##D##d)
// NOLINTEND(bugprone-macro-parentheses)

#define TARRY_SPATIAL_MODULES(Family) \
  TARRY_SPATIAL_MODULE(Family, 1);    \
  TARRY_SPATIAL_MODULE(Family, 2);    \
  TARRY_SPATIAL_MODULE(Family, 3)
