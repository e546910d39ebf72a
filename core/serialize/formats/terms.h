// A pickle's instructions, parsed into the expression that they spell. A call is only noted.
#pragma once

#include <string_view>
#include <vector>

#include <tarry/scalar_type.h>

namespace tarry::core::formats {

// The names that a pickle may mention. Any other is refused.
enum class Global : uint8_t {
  kOrderedDict,
  kRebuildTensor,
  kRebuildParameter,
  kSize,
  kDevice,
  kTypedContainer,  // TorchScript's wrappers, which return their first argument.
  kScriptClass,
  kStorageClass,
  kDtype,
};

using TermId = uint32_t;

struct Term {
  enum Kind : uint8_t {
    kNone,
    kBool,
    kInt,
    kFloat,
    kString,
    kGlobal,
    kTuple,
    kList,
    kDict,        // Its parts are keys and values in turn.
    kCall,        // Of `global`. Its parts are the arguments.
    kInstance,    // Of a TorchScript class. Its one part is its state, once that is set.
    kPersistent,  // Its parts name a storage.
  };

  Kind kind = kNone;
  Global global = {};
  ScalarType dtype = {};  // Of a kStorageClass or a kDtype.
  int64_t number = 0;     // For a kFloat, its bits.
  std::string_view text = {};
  std::vector<TermId> parts = {};
};

// Terms may share parts, and may even contain themselves. They borrow the pickle's bytes.
struct Terms {
  std::vector<Term> all;
  TermId root = 0;
};

Terms parse_terms(std::string_view pickle, size_t most_terms);

}  // namespace tarry::core::formats
