#include "core/distributed/objects.h"

#include <tarry/distributed/objects.h>

#include "core/serialize/contents.h"
#include "core/tensor/impl.h"

namespace tarry {
namespace core {
namespace {

Tensor as_tensor(const std::string& bytes) {
  return make_tensor(upload({kUInt8, {std::ssize(bytes)}}, bytes.data()));
}

Tensor length_of(const std::string& bytes) {
  const int64_t length = std::ssize(bytes);
  return make_tensor(upload({kInt64, {}}, &length));
}

DimVector numbers_in(const Array& array) {
  DimVector numbers(array.numel());
  download(array, numbers.data());
  return numbers;
}

// Sends `sent[rank]` bytes of `outgoing` to each rank in turn.
std::vector<std::string> exchange(const Tensor& outgoing, IntArrayRef sent, IntArrayRef received,
                                  const Member& member) {
  const std::string bytes = bytes_of(member.all_to_all(outgoing, received, sent).result);
  std::vector<std::string> strings;
  size_t start = 0;
  for (const int64_t length : received) {
    start += strings.emplace_back(bytes, start, length).size();
  }
  return strings;
}

}  // namespace

std::vector<std::string> all_gather_strings(const std::string& own, const Member& member) {
  const DimVector lengths = numbers_in(member.all_gather(length_of(own)).result);
  const Tensor copies = as_tensor(own).expand({member.size(), -1}).flatten();
  return exchange(copies, DimVector(member.size(), std::ssize(own)), lengths, member);
}

}  // namespace core

namespace distributed {

using namespace core;

std::vector<std::string> all_gather_object(const std::string& object, ProcessGroup group) {
  TARRY_CALL("all_gather_object");
  return all_gather_strings(object, Member(group));
}

std::vector<std::string> gather_object(const std::string& object, int root, ProcessGroup group) {
  TARRY_CALL("gather_object");
  const Member member(group);
  const Array lengths = member.gather(length_of(object), root).result;
  DimVector sent(member.size());
  sent[root] = std::ssize(object);
  const bool is_root = member.is_root(root);
  std::vector<std::string> objects = exchange(
      as_tensor(object), sent, is_root ? numbers_in(lengths) : DimVector(member.size()), member);
  if (!is_root) objects.clear();
  return objects;
}

std::string broadcast_object(const std::string& object, int root, ProcessGroup group) {
  TARRY_CALL("broadcast_object");
  const Member member(group);
  const int64_t length = numbers_in(member.broadcast(length_of(object), root).result)[0];
  const Tensor bytes = as_tensor(member.is_root(root) ? object : std::string(length, '\0'));
  return bytes_of(member.broadcast(bytes, root).result);
}

}  // namespace distributed
}  // namespace tarry
