// Chains as threaded code: every link ends in a tail call of the next, and passes it eight vectors,
// which is as many as the calling convention keeps in registers.

#include <utility>

#include "backend/cpu/kernels/pointwise_loops.h"
#include "backend/cpu/memory.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/kernels/pointwise_chains.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/kernels/pointwise_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarry::backend::cpu::HWY_NAMESPACE {
namespace {

template <typename T, typename Indices = std::make_index_sequence<8>>
struct Chain;

template <typename T, size_t... kIndex>
struct Chain<T, std::index_sequence<kIndex...>> {
  template <size_t>
  using Register = Vector<T>;
  using Function = void (*)(const Link*, std::byte* const*, int64_t, Register<kIndex>...);

  static constexpr int64_t kElements = sizeof...(kIndex) * kLanes<T>;
  static_assert(kBlock % kElements == 0);

  static void loop(const Instruction& instruction, std::byte* const* slots, int64_t blocks) {
    const Link* first = instruction.links.data();
    for (int64_t offset = 0; offset < blocks * kBlock; offset += kElements) {
      function_of(first)(first, slots, offset, (void(kIndex), splat(T{0}))...);
    }
  }

  template <typename Row, bool kSlotIsFirst, bool kSlotIsUniform>
  static void compute(const Link* link, std::byte* const* slots, int64_t offset,
                      Register<kIndex>... held) {
    const T* slot = reinterpret_cast<const T*>(slots[link->slot]) + (kSlotIsUniform ? 0 : offset);
    const T* third =
        reinterpret_cast<const T*>(slots[link->third]) + (link->third_is_uniform ? 0 : offset);
    ((held = apply<Row, kSlotIsFirst>(held, slot + (kSlotIsUniform ? 0 : kIndex * kLanes<T>),
                                      third + kIndex * kLanes<T>)),
     ...);
    function_of(link + 1)(link + 1, slots, offset, held...);
  }

  // The product is rounded, as it would be in a link of its own.
  template <typename Row, bool kSlotIsFirst>
  static void compute_scaled(const Link* link, std::byte* const* slots, int64_t offset,
                             Register<kIndex>... held) {
    const T* slot = reinterpret_cast<const T*>(slots[link->slot]) + offset;
    const Vector<T> scale = load(reinterpret_cast<const T*>(slots[link->third]));
    ((held = kSlotIsFirst ? Row::apply(load(slot + kIndex * kLanes<T>) * scale, held, held)
                          : Row::apply(held, load(slot + kIndex * kLanes<T>) * scale, held)),
     ...);
    function_of(link + 1)(link + 1, slots, offset, held...);
  }

  template <bool kIsLast>
  static void write(const Link* link, std::byte* const* slots, int64_t offset,
                    Register<kIndex>... held) {
    T* slot = reinterpret_cast<T*>(slots[link->slot]) + offset;
    (store(held, slot + kIndex * kLanes<T>), ...);
    if constexpr (!kIsLast) function_of(link + 1)(link + 1, slots, offset, held...);
  }

  static void prefetch(const Link* link, std::byte* const* slots, int64_t offset,
                       Register<kIndex>... held) {
    const std::byte* ahead = slots[link->slot] + offset * sizeof(T) + kPrefetchBytes;
#pragma GCC unroll 8
    for (size_t line = 0; line < kElements * sizeof(T); line += kCacheLine)
      __builtin_prefetch(ahead + line, 0, 2);
    function_of(link + 1)(link + 1, slots, offset, held...);
  }

  template <typename Row, bool kSlotIsFirst>
  static HWY_INLINE Vector<T> apply(Vector<T> held, const T* slot, const T* third) {
    const Vector<T> c = Row::kArity == 3 ? load(third) : held;
    if constexpr (kSlotIsFirst) return Row::apply(load(slot), held, c);
    return Row::apply(held, Row::kArity > 1 ? load(slot) : held, c);
  }

  template <typename Row>
  static Function choose(LinkForm form) {
    if constexpr (std::is_same_v<Row, rows::copy_row> || std::is_same_v<Row, rows::add_row> ||
                  std::is_same_v<Row, rows::sub_row>) {
      if (form.slot_is_scaled) {
        return form.slot_is_first ? compute_scaled<Row, true> : compute_scaled<Row, false>;
      }
    }
    if constexpr (Row::kYields != ir::Yields::kSame || Row::kDomain == ir::Domain::kBits) {
      return nullptr;
    } else if constexpr (Row::kArity == 1 && !std::is_same_v<Row, rows::copy_row>) {
      return compute<Row, false, false>;
    } else if (form.slot_is_first) {
      return form.slot_is_uniform ? compute<Row, true, true> : compute<Row, true, false>;
    } else {
      return form.slot_is_uniform ? compute<Row, false, true> : compute<Row, false, false>;
    }
  }

  static HWY_INLINE Function function_of(const Link* link) {
    return reinterpret_cast<Function>(link->function);
  }
};

Loop chain_loop(ScalarType dtype) {
  return dtype == kFloat64 ? Chain<double>::loop : Chain<float>::loop;
}

Link::Function op_link(const ir::OpDef& op, ScalarType dtype, LinkForm form) {
  Link::Function function = nullptr;
  visit_row(op, [&]<typename Row>(Row) {
    function = dtype == kFloat64
                   ? reinterpret_cast<Link::Function>(Chain<double>::choose<Row>(form))
                   : reinterpret_cast<Link::Function>(Chain<float>::choose<Row>(form));
  });
  return function;
}

Link::Function memory_link(MemoryLink kind, ScalarType dtype) {
  const auto of = [kind]<typename T>(T) {
    const typename Chain<T>::Function functions[] = {
        Chain<T>::prefetch, Chain<T>::template write<false>, Chain<T>::template write<true>};
    return reinterpret_cast<Link::Function>(functions[static_cast<size_t>(kind)]);
  };
  return dtype == kFloat64 ? of(double{}) : of(float{});
}

}  // namespace
}  // namespace tarry::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarry::backend::cpu {

HWY_EXPORT(chain_loop);
HWY_EXPORT(op_link);
HWY_EXPORT(memory_link);

Loop find_chain_loop(ScalarType dtype) { return HWY_DYNAMIC_DISPATCH(chain_loop)(dtype); }

Link::Function find_link(const ir::OpDef& op, ScalarType dtype, LinkForm form) {
  return HWY_DYNAMIC_DISPATCH(op_link)(op, dtype, form);
}

Link::Function find_link(MemoryLink kind, ScalarType dtype) {
  return HWY_DYNAMIC_DISPATCH(memory_link)(kind, dtype);
}

}  // namespace tarry::backend::cpu
#endif
