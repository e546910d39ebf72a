// Every collective but the exchange, for a group that spans hosts.
#pragma once

#include <array>

#include "backend/transport/gloo/hosts.h"
#include "backend/transport/shm/slots.h"

namespace tarry::backend::gloo {

// One member of each host, its leader, speaks for the host on the network. The others reach it
// through their slots. Only ops in which no two members want the same bytes go from rank to rank.
class Collectives {
 public:
  Collectives(const Roster& roster, const Hosts& hosts, const Network& network,
              const shm::Group& local);

  void run(const CollectiveCall& call);

 private:
  // Memory that is kept between calls, and only grows.
  class Scratch {
   public:
    std::span<std::byte> take(int64_t bytes);
    std::byte* data() { return bytes_.data(); }

   private:
    std::vector<std::byte> bytes_;
  };

  // A step's worth of the call. That of an all_gather or a reduce_scatter is a table, with a row
  // of `bytes` for each member.
  struct Chunk {
    std::vector<Piece> pieces = {};
    int64_t bytes = 0;
    const std::byte* partial = nullptr;  // What this host's members come to.
    Scratch own = {};
    std::vector<Scratch> by_host;
    Batch batch;  // Last, so that it lets go of the scratch memory before that is freed.
  };

  // Of a chunk's elements.
  struct Range {
    template <typename Byte>
    std::span<Byte> in(Byte* elements, ScalarType dtype) const {
      return {elements + start * elementSize(dtype), count * elementSize(dtype)};
    }

    int64_t start = 0;
    int64_t count = 0;
  };

  using Stage = void (Collectives::*)(Chunk&);
  static constexpr int kStages = 3;

  void dispatch(const CollectiveCall& call);
  void pipeline(int64_t capacity, const std::array<Stage, kStages>& stages);
  void barrier();
  void all_to_all();
  void trade(int64_t longest);

  // The stages.
  void send_partials(Chunk& chunk);
  void reduce_share(Chunk& chunk);
  void send_shares_from_root(Chunk& chunk);
  void spread_share(Chunk& chunk);
  void hand_out_chunk(Chunk& chunk);
  void hand_out_rows(Chunk& chunk);
  void send_rows(Chunk& chunk);
  void hand_out_table(Chunk& chunk);

  void reduce_on_host(Chunk& chunk);
  bool goes_whole(const Chunk& chunk) const;
  Range share(const Chunk& chunk, int host) const;
  Range rows(const Chunk& chunk, int host) const;

  int leader(int host) const;
  bool leads() const { return leader(host_) == rank_; }
  int root_host() const { return call_->root < 0 ? -1 : hosts_.of(call_->root); }
  bool is_alone() const { return hosts_.size(host_) == 1; }
  void meet();
  const std::byte* publish(const std::byte* bytes, int64_t count);
  void post(Chunk& chunk, int member, const Route& route);
  void await(Chunk& chunk);
  int64_t width() const { return static_cast<int64_t>(elementSize(call_->dtype)); }

  const Roster& roster_;
  const Hosts& hosts_;
  shm::Slots slots_;
  Doorbell& bell_;
  const int rank_;
  const int host_;
  std::vector<int> other_hosts_;

  const CollectiveCall* call_ = nullptr;
  std::string_view op_name_;   // Of the caller's op, which may run another on the way.
  std::vector<Chunk> chunks_;  // One for each stage.

  // Kept between calls, to save allocating them.
  std::vector<const std::byte*> sources_;
  std::vector<ScalarType> types_;
  std::vector<Route> routes_;
  std::vector<Route> local_routes_;
};

}  // namespace tarry::backend::gloo
