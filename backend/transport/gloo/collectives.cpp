#include "backend/transport/gloo/collectives.h"

#include "backend/transport/combine.h"
#include "backend/transport/matching.h"
#include "ir/ops/ops.h"

namespace tarry::backend::gloo {
namespace {

namespace ops = ir::ops;

constexpr int64_t kChunkBytes = shm::kSlotBytes;

// Up to this, a second trip over the network costs more than sending every host everything.
constexpr int64_t kMaxBytesToSendWhole = 64 << 10;

// A leader may be late only because one of its members is, and a member's wait for its leader may
// be the leader's for another host. So those who wait at second hand time out later, and the error
// that stands names the rank that is really absent.
constexpr auto kLeadersSlack = std::chrono::milliseconds(500);
constexpr auto kMembersSlack = 2 * kLeadersSlack;

// What each of `parts` gets of a chunk.
int64_t split_chunk(int parts) {
  constexpr int64_t kLine = kCacheLine;
  return std::max<int64_t>(kChunkBytes / parts / kLine, 1) * kLine;
}

}  // namespace

std::span<std::byte> Collectives::Scratch::take(int64_t bytes) {
  if (std::ssize(bytes_) < bytes) bytes_ = std::vector<std::byte>(bytes);
  return std::span(bytes_).first(bytes);
}

Collectives::Collectives(const Roster& roster, const Hosts& hosts, const Network& network,
                         const shm::Group& local)
    : roster_(roster),
      hosts_(hosts),
      slots_(local),
      bell_(local.self().network_bell),
      rank_(roster.rank()),
      host_(hosts.of(rank_)) {
  // Each host starts with the next, so that they do not all turn to the same one first.
  for (int i = 1; i < hosts.count(); ++i) other_hosts_.push_back((host_ + i) % hosts.count());
  for (int i = 0; i < kStages; ++i) {
    chunks_.push_back({.by_host = std::vector<Scratch>(hosts.count()), .batch = {network, bell_}});
  }
}

void Collectives::run(const CollectiveCall& call) {
  op_name_ = call.op->name;
  try {
    dispatch(call);
  } catch (...) {
    for (Chunk& chunk : chunks_) chunk.batch.clear();  // The caller may now free its buffers.
    throw;
  }
}

void Collectives::dispatch(const CollectiveCall& call) {
  using Self = Collectives;
  call_ = &call;
  if (call.op == &ops::all_reduce) {
    pipeline(kChunkBytes, {&Self::send_partials, &Self::reduce_share, &Self::hand_out_chunk});
  } else if (call.op == &ops::reduce) {
    pipeline(split_chunk(hosts_.count() - 1), {&Self::send_partials, &Self::reduce_share});
  } else if (call.op == &ops::reduce_scatter) {
    pipeline(split_chunk(roster_.size()),
             {&Self::send_partials, &Self::reduce_share, &Self::hand_out_rows});
  } else if (call.op == &ops::all_gather) {
    pipeline(split_chunk(roster_.size()), {&Self::send_rows, &Self::hand_out_table});
  } else if (call.op == &ops::broadcast) {
    pipeline(kChunkBytes,
             {&Self::send_shares_from_root, &Self::spread_share, &Self::hand_out_chunk});
  } else if (call.op == &ops::gather || call.op == &ops::scatter) {
    trade(call.segments.front().count * width());
  } else if (call.op == &ops::all_to_all) {
    all_to_all();
  } else if (call.op == &ops::barrier) {
    barrier();
  } else {
    fail(call.op->name, "is not a collective");
  }
}

// Takes each chunk through the stages, each of which first waits for what the one before it posted.
// A chunk's parcels travel while the chunks around it are worked on. All members take the same
// steps in the same order, which is what matches a send with its receive.
void Collectives::pipeline(int64_t capacity, const std::array<Stage, kStages>& stages) {
  Cutter cutter(*call_, capacity);
  int64_t cut = 0;
  for (int64_t step = 0; step < cut + kStages - 1; ++step) {
    Chunk& next = chunks_[step % kStages];
    next.bytes = cutter.next(next.pieces);
    if (next.bytes > 0) ++cut;
    for (int stage = 0; stage < kStages; ++stage) {
      const int64_t number = step - stage;
      if (number < 0 || number >= cut) continue;
      Chunk& chunk = chunks_[number % kStages];
      await(chunk);
      if (stages[stage] != nullptr) (this->*stages[stage])(chunk);
    }
  }
}

void Collectives::barrier() {
  meet();
  if (leads()) {
    Chunk& chunk = chunks_.front();
    const std::span<std::byte> token = chunk.own.take(1);
    for (const int host : other_hosts_) {
      post(chunk, leader(host), {token, chunk.by_host[host].take(1)});
    }
    await(chunk);
  }
  meet();
}

void Collectives::all_to_all() {
  const CollectiveCall& call = *call_;
  const int64_t row = 2 * int64_t{roster_.size()};
  std::vector<int64_t> own(row);
  std::vector<int64_t> all(row * roster_.size());
  write_counts(call, own.data());
  dispatch({.op = &ops::all_gather,
            .dtype = kInt64,
            .segments = {{reinterpret_cast<std::byte*>(own.data()),
                          reinterpret_cast<std::byte*>(all.data()), row}}});
  call_ = &call;
  trade(match_counts(roster_, [&](int member) { return &all[member * row]; }) * width());
}

// Moves each route's bytes straight to its member. `longest` must be the same on all of them.
void Collectives::trade(int64_t longest) {
  find_routes(*call_, rank_, roster_.size(), routes_);
  local_routes_.clear();
  for (const int member : hosts_.members(host_)) local_routes_.push_back(routes_[member]);

  const int64_t capacity = shm::Slots::lane_bytes(hosts_.largest_size());
  for (int64_t step = 0; step * capacity < longest; ++step) {
    Chunk& chunk = chunks_[step % kStages];
    await(chunk);
    for (const int host : other_hosts_) {
      for (const int member : hosts_.members(host)) {
        post(chunk, member, routes_[member].part(step * capacity, capacity));
      }
    }
    if (call_->root < 0 || root_host() == host_) {
      slots_.trade(op_name_, local_routes_, step * capacity, capacity);
    }
  }
  for (Chunk& chunk : chunks_) await(chunk);
}

// Sends each host this one's partial result for that host's share.
void Collectives::send_partials(Chunk& chunk) {
  reduce_on_host(chunk);
  if (!leads()) return;
  const auto type_on = [&](int host) { return partial_type(call_->dtype, hosts_.size(host)); };
  const int64_t count = share(chunk, host_).count;
  for (const int host : other_hosts_) {
    post(chunk, leader(host),
         {share(chunk, host).in(chunk.partial, type_on(host_)),
          chunk.by_host[host].take(count * static_cast<int64_t>(elementSize(type_on(host))))});
  }
}

void Collectives::reduce_on_host(Chunk& chunk) {
  const bool is_table = call_->op == &ops::reduce_scatter;
  if (is_alone() && !is_table) {
    chunk.partial = chunk.pieces.front().input;
    return;
  }
  const int row_count = is_table ? roster_.size() : 1;
  const auto for_each_run = [&](auto visit) {
    for (int member = 0; member < row_count; ++member) {
      const int64_t row = is_table ? hosts_.row(member) * chunk.bytes : 0;
      for (const Piece& piece : chunk.pieces) {
        visit(piece.input + member * piece.stride, row + piece.offset, piece.bytes);
      }
    }
  };
  if (!leads()) {
    for_each_run([&](const std::byte* input, int64_t offset, int64_t bytes) {
      copy(slots_.outbox() + offset, input, bytes);
    });
    return meet();
  }

  meet();
  const int64_t widening =
      static_cast<int64_t>(elementSize(partial_type(call_->dtype, hosts_.size(host_)))) / width();
  std::byte* partial = chunk.own.take(row_count * chunk.bytes * widening).data();
  for_each_run([&](const std::byte* input, int64_t offset, int64_t bytes) {
    sources_.clear();
    for (const int member : hosts_.members(host_)) {
      sources_.push_back(member == rank_ ? input : slots_.inbox(hosts_.place(member)) + offset);
    }
    combine_partly(call_->dtype, call_->reduction, sources_, partial + offset * widening,
                   bytes / width());
  });
  chunk.partial = partial;
}

// Combines the hosts' partial results in host order, whichever host does it.
void Collectives::reduce_share(Chunk& chunk) {
  if (!leads()) return;
  const Range own = share(chunk, host_);
  sources_.clear();
  types_.clear();
  for (int host = 0; host < hosts_.count(); ++host) {
    const ScalarType type = types_.emplace_back(partial_type(call_->dtype, hosts_.size(host)));
    sources_.push_back(host == host_ ? own.in(chunk.partial, type).data()
                                     : chunk.by_host[host].data());
  }
  const std::span<std::byte> result = call_->op == &ops::reduce_scatter
                                          ? chunk.by_host[host_].take(own.count * width())
                                          : own.in(chunk.pieces.front().output, call_->dtype);
  combine_partials(call_->dtype, call_->reduction, roster_.size(), sources_, types_, result.data(),
                   own.count);
  if (call_->op == &ops::all_reduce) spread_share(chunk);
}

void Collectives::send_shares_from_root(Chunk& chunk) {
  if (!leads()) return;
  std::byte* data = chunk.pieces.front().output;
  if (rank_ != call_->root) {
    return post(chunk, call_->root, {{}, share(chunk, host_).in(data, call_->dtype)});
  }
  for (const int host : other_hosts_) {
    post(chunk, leader(host), {share(chunk, host).in(data, call_->dtype), {}});
  }
}

// Completes each leader's output from the shares of the others. A root has all of it already.
void Collectives::spread_share(Chunk& chunk) {
  if (!leads() || goes_whole(chunk) || host_ == root_host()) return;
  std::byte* data = chunk.pieces.front().output;
  for (const int host : other_hosts_) {
    if (host == root_host()) continue;
    post(chunk, leader(host),
         {share(chunk, host_).in(data, call_->dtype), share(chunk, host).in(data, call_->dtype)});
  }
}

void Collectives::hand_out_chunk(Chunk& chunk) {
  std::byte* output = chunk.pieces.front().output;
  copy(output, publish(output, chunk.bytes), chunk.bytes);
}

void Collectives::hand_out_rows(Chunk& chunk) {
  const std::byte* row = publish(chunk.by_host[host_].data(), hosts_.size(host_) * chunk.bytes) +
                         hosts_.place(rank_) * chunk.bytes;
  for (const Piece& piece : chunk.pieces) copy(piece.output, row + piece.offset, piece.bytes);
}

void Collectives::send_rows(Chunk& chunk) {
  const auto fill = [&](std::byte* row) {
    for (const Piece& piece : chunk.pieces) copy(row + piece.offset, piece.input, piece.bytes);
  };
  if (!leads()) {
    fill(slots_.outbox());
    return meet();
  }

  std::byte* table = chunk.own.take(roster_.size() * chunk.bytes).data();
  fill(table + hosts_.row(rank_) * chunk.bytes);
  meet();
  for (const int member : hosts_.members(host_)) {
    if (member == rank_) continue;
    copy(table + hosts_.row(member) * chunk.bytes, slots_.inbox(hosts_.place(member)), chunk.bytes);
  }
  for (const int host : other_hosts_) {
    post(chunk, leader(host),
         {rows(chunk, host_).in(table, call_->dtype), rows(chunk, host).in(table, call_->dtype)});
  }
}

void Collectives::hand_out_table(Chunk& chunk) {
  const std::byte* table = publish(chunk.own.data(), roster_.size() * chunk.bytes);
  for (int member = 0; member < roster_.size(); ++member) {
    const std::byte* row = table + hosts_.row(member) * chunk.bytes;
    for (const Piece& piece : chunk.pieces) {
      copy(piece.output + member * piece.stride, row + piece.offset, piece.bytes);
    }
  }
}

// Whether each leader of an all_reduce or a broadcast takes all of the chunk as its share. Between
// two hosts that sends no more, unless partial results are wider than the result.
bool Collectives::goes_whole(const Chunk& chunk) const {
  if (chunk.bytes * (hosts_.count() - 1) <= kMaxBytesToSendWhole) return true;
  return hosts_.count() == 2 && partial_type(call_->dtype, hosts_.largest_size()) == call_->dtype;
}

// The elements that a host's leader is the first to have the result for.
Collectives::Range Collectives::share(const Chunk& chunk, int host) const {
  const int64_t count = chunk.bytes / width();
  if (call_->op == &ops::reduce_scatter) return rows(chunk, host);
  if (call_->op == &ops::reduce) return {0, host == root_host() ? count : 0};
  if (goes_whole(chunk)) return {0, count};

  const bool has_root = call_->op == &ops::broadcast;
  const int parts = has_root ? hosts_.count() - 1 : hosts_.count();
  const int part = has_root && host > root_host() ? host - 1 : host;
  const int64_t start = count * part / parts;
  return {start, count * (part + 1) / parts - start};
}

Collectives::Range Collectives::rows(const Chunk& chunk, int host) const {
  const int64_t count = chunk.bytes / width();
  return {hosts_.first_row(host) * count, hosts_.size(host) * count};
}

int Collectives::leader(int host) const {
  return host == root_host() ? call_->root : hosts_.members(host).front();
}

void Collectives::meet() { slots_.meet(op_name_, leads() ? Clock::duration() : kMembersSlack); }

// Gives every member of this host the leader's bytes, until their next meeting.
const std::byte* Collectives::publish(const std::byte* bytes, int64_t count) {
  if (is_alone()) return bytes;
  if (leads()) copy(slots_.outbox(), bytes, count);
  meet();
  return leads() ? bytes : slots_.inbox(hosts_.place(leader(host_)));
}

// The receive goes first, since the peer holds its payload back until it hears of it.
void Collectives::post(Chunk& chunk, int member, const Route& route) {
  const uint64_t tag = tag_of(roster_.number(), Traffic::kCollective);
  chunk.batch.receive(roster_.world_rank(member), tag, route.in);
  chunk.batch.send(roster_.world_rank(member), tag, route.out);
}

void Collectives::await(Chunk& chunk) {
  const bool has_followers = hosts_.count() < roster_.size();
  roster_.wait(
      op_name_, bell_, [&] { return chunk.batch.has_finished(); },
      [&](int member) { return chunk.batch.awaits(roster_.world_rank(member)); },
      has_followers ? kLeadersSlack : Clock::duration());
  chunk.batch.clear();
}

}  // namespace tarry::backend::gloo
