#include "tests/stand_ins/nccl/call.h"

#include <array>
#include <cstring>
#include <set>
#include <utility>

#include "tests/stand_ins/nccl/communicator.h"

namespace tarry::stand_in::nccl {
namespace {

// Where the part that this rank gives to `peer` starts, if there is one.
std::optional<const char*> part_for(const Call& call, int peer) {
  const Signature& signature = call.signature;
  const auto* input = static_cast<const char*>(call.input);
  switch (signature.kind) {
    case Kind::kAllReduce:
    case Kind::kAllGather: return input;
    case Kind::kReduceScatter: return input + peer * signature.bytes();
    case Kind::kBroadcast: peer = call.comm->rank; [[fallthrough]];
    case Kind::kReduce:
    case Kind::kSend: return peer == signature.root ? std::optional(input) : std::nullopt;
    default: return {};
  }
}

// Where the part that comes from `peer` lands, if there is one.
std::optional<char*> place_of(const Call& call, int peer) {
  const Signature& signature = call.signature;
  auto* output = static_cast<char*>(call.output);
  switch (signature.kind) {
    case Kind::kAllReduce:
    case Kind::kReduceScatter: return output;
    case Kind::kAllGather: return output + peer * signature.bytes();
    case Kind::kReduce: peer = call.comm->rank; [[fallthrough]];
    case Kind::kBroadcast:
    case Kind::kRecv: return peer == signature.root ? std::optional(output) : std::nullopt;
    default: return {};
  }
}

// A collective's message is its part, if any, and then the signature.
void post_parts(const Call& call) {
  for (int peer = 0; peer < call.comm->size; ++peer) {
    std::string message;
    if (const auto part = part_for(call, peer)) message.assign(*part, call.signature.bytes());
    message.append(reinterpret_cast<const char*>(&call.signature), sizeof(Signature));
    call.comm->mesh.post({peer, Topic::kCollective, call.sequence}, std::move(message));
  }
}

void require_agreement(const Call& call, int peer, const std::string& message) {
  Signature theirs{};
  std::memcpy(&theirs, message.data() + message.size() - sizeof theirs, sizeof theirs);
  if (theirs == call.signature) return;
  breach("NCCL: the ranks disagree in collective " + std::to_string(call.sequence) + ": rank " +
         std::to_string(call.comm->rank) + " called " + call.signature.text() + " and rank " +
         std::to_string(peer) + " called " + theirs.text());
}

bool finish_collective(const Call& call) {
  const auto messages = call.comm->mesh.take_from_all(Topic::kCollective, call.sequence);
  if (!messages) return false;
  for (int peer = 0; peer < call.comm->size; ++peer) {
    require_agreement(call, peer, (*messages)[peer]);
  }
  for (int peer = 0; peer < call.comm->size; ++peer) {
    const auto place = place_of(call, peer);
    if (!place) continue;
    if (call.signature.reduces()) {
      reduce(call.signature, *messages, *place);
      break;
    }
    const bool in_place = peer == call.comm->rank && place == part_for(call, peer);
    if (!in_place) (*messages)[peer].copy(*place, call.signature.bytes());
  }
  return true;
}

// Data of the wrong size is dropped with no receipt, so neither side finishes.
bool finish_receive(const Call& call) {
  const int peer = call.signature.root;
  const auto data = call.comm->mesh.take({peer, Topic::kData, call.sequence});
  if (!data || data->size() != call.signature.bytes()) return false;
  data->copy(static_cast<char*>(call.output), data->size());
  call.comm->mesh.post({peer, Topic::kReceipt, call.sequence}, {});
  return true;
}

}  // namespace

size_t size_of(ncclDataType_t type) {
  static constexpr std::array<size_t, ncclNumTypes> kSizes = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
  return kSizes[type];
}

bool Signature::reduces() const {
  return kind == Kind::kAllReduce || kind == Kind::kReduce || kind == Kind::kReduceScatter;
}

size_t Signature::bytes() const { return count * size_of(type); }

const char* Signature::function() const {
  static constexpr std::array kNames = {"ncclAllReduce", "ncclBroadcast",     "ncclReduce",
                                        "ncclAllGather", "ncclReduceScatter", "ncclSend",
                                        "ncclRecv"};
  return kNames[static_cast<int>(kind)];
}

std::string Signature::text() const {
  return std::string(function()) + "(count " + std::to_string(count) + ", datatype " +
         std::to_string(type) + ", op " + std::to_string(op) + ", root " + std::to_string(root) +
         ")";
}

std::vector<Access> Call::accesses() const {
  if (signature.count == 0) return {};
  std::set<const char*> reads;
  std::set<const char*> writes;
  for (int peer = 0; peer < comm->size; ++peer) {
    if (const auto part = part_for(*this, peer)) reads.insert(*part);
    if (const auto place = place_of(*this, peer)) writes.insert(*place);
  }
  const auto own = part_for(*this, comm->rank);
  if (own && own == place_of(*this, comm->rank)) (signature.reduces() ? reads : writes).erase(*own);

  std::vector<Access> all;
  all.reserve(reads.size() + writes.size());
  for (const char* part : reads) all.push_back({part, signature.bytes(), false});
  for (const char* place : writes) all.push_back({place, signature.bytes(), true});
  return all;
}

void Call::advance() {
  if (done || stalls) return;
  const bool is_first_step = !std::exchange(posted, true);
  if (signature.is_collective()) {
    if (is_first_step) post_parts(*this);
    done = finish_collective(*this);
  } else if (signature.kind == Kind::kSend) {
    if (is_first_step) {
      const auto* data = static_cast<const char*>(input);
      comm->mesh.post({signature.root, Topic::kData, sequence}, {data, data + signature.bytes()});
    }
    done = comm->mesh.take({signature.root, Topic::kReceipt, sequence}).has_value();
  } else {
    done = finish_receive(*this);
  }
}

}  // namespace tarry::stand_in::nccl
