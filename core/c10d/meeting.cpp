// Each member leaves a card in the store and reads the others'. That tells it all that a launcher's
// variables would have, and the ranks then meet in the usual way.
#include "core/c10d/meeting.h"

#include <tarry/distributed/collectives.h>
#include <tarry/error.h>

#include <set>

#include "backend/transport/directory.h"
#include "backend/transport/pairing.h"
#include "backend/transport/wording.h"
#include "core/c10d/table.h"
#include "core/distributed/groups.h"
#include "core/record/call.h"
#include "core/record/engine.h"

namespace c10d::detail {
namespace {

using namespace tarry::backend;
using tarry::fail;
using tarry::core::call_name;
using tarry::core::Groups;
namespace dist = tarry::distributed;

struct Card {
  std::string network;  // These two as in Listing.
  std::string host;
  std::string process;
  std::string job;  // For a process that is in none yet, a name that it proposes.
  int world_rank = -1;
  int free_group_id = 0;
};

Card own_card(const Settings& settings) {
  // A process id may be taken again in another namespace.
  static const std::string process = make_secret();
  const Listing here = Listing::here("", {}, settings.host);
  if (!dist::is_initialized()) return {here.network, here.host, process, make_secret()};
  return {here.network,     here.host, process, Groups::job_name(), dist::ProcessGroup().rank(),
          Groups::free_id()};
}

std::string encode_card(const Card& card) {
  return encode(Words{card.network, card.host, card.process, card.job,
                      std::to_string(card.world_rank), std::to_string(card.free_group_id)});
}

Card decode_card(const Store::Bytes& bytes) {
  const Words words = decode_words(std::string(bytes.begin(), bytes.end()));
  if (words.size() != 6) fail(call_name(), "a rank's entry in the store makes no sense");
  const auto number = [&](size_t i) { return static_cast<int>(to_number(words[i])); };
  return {words[0], words[1], words[2], words[3], number(4), number(5)};
}

class Introductions {
 public:
  Introductions(const std::shared_ptr<Store>& store, int rank, int size, Settings settings)
      : store_(fresh_part_of(store, size), store),
        rank_(rank),
        size_(size),
        settings_(std::move(settings)) {
    exchange_cards();
    check_cards();
  }

  dist::ProcessGroup start_job(const std::string& hostname) {
    // A launcher would blame the wrong process if the program numbers its ranks in another way.
    if (settings_.rank != rank_ || settings_.world_size != size_) settings_.launcher.clear();
    settings_.rank = rank_;
    settings_.world_size = size_;
    settings_.job = cards_[0].job;
    settings_.master_is_store = false;
    const bool has_one_host = all_share(&Card::network) && all_share(&Card::host);
    settings_.nodes = has_one_host ? Nodes::kOne : Nodes::kSeveral;
    const FileDescriptor reservation = has_one_host ? FileDescriptor() : agree_on_master(hostname);
    return Groups::start(settings_);
  }

  dist::ProcessGroup add_group() const {
    std::vector<int> ranks;
    int id = 0;
    for (const Card& card : cards_) {
      ranks.push_back(card.world_rank);
      id = std::max(id, card.free_group_id);
    }
    const dist::ProcessGroup group = Groups::add(id, std::move(ranks));
    dist::barrier(group);  // The store's server must not go while a member is still reading.
    return group;
  }

 private:
  // Groups may follow each other on one store, and none starts before the last had all its members.
  static std::string fresh_part_of(const std::shared_ptr<Store>& store, int size) {
    const std::string prefix = fmt::format("tarry/groups of {}", size);
    return fmt::format("{}/{}", prefix, (store->add(prefix, 1) - 1) / size);
  }

  void exchange_cards() {
    Store::Keys keys;
    for (int rank = 0; rank < size_; ++rank) keys.push_back(std::to_string(rank));
    const std::string card = encode_card(own_card(settings_));
    if (store_.compareSet(keys[rank_], "", card) != card) {
      fail(call_name(), "rank {} is taken in this store, by another process or an earlier run",
           rank_);
    }
    try {
      store_.wait(keys, settings_.timeout);
    } catch (const tarry::Error&) {
      std::vector<int> absent;
      for (int rank = 0; rank < size_; ++rank) {
        if (!store_.check({keys[rank]})) absent.push_back(rank);
      }
      if (!absent.empty()) {
        fail(call_name(), "rank {} timed out after {} ms waiting for {} of {} to come to the store",
             rank_, settings_.timeout.count(), name_ranks(absent), size_);
      }
    }
    for (const Store::Bytes& bytes : store_.multiGet(keys)) cards_.push_back(decode_card(bytes));
  }

  void check_cards() const {
    std::set<std::string> processes;
    std::set<int> world_ranks;
    for (const Card& card : cards_) {
      processes.insert(card.process);
      world_ranks.insert(card.world_rank);
    }
    if (std::ssize(processes) < size_) {
      fail(call_name(), "two ranks are in one process, but each needs its own");
    }
    const bool all_are_new = world_ranks == std::set{-1};
    const bool are_of_one_job =
        !world_ranks.contains(-1) && std::ssize(world_ranks) == size_ && all_share(&Card::job);
    if (!all_are_new && !are_of_one_job) {
      fail(call_name(),
           "some members are already in a group without the others; a process's first group is its "
           "job, so make the group of all ranks first");
    }
  }

  bool all_share(std::string Card::*field) const {
    return std::ranges::count(cards_, cards_[0].*field, field) == size_;
  }

  // Returns what holds rank 0's port until it listens there.
  FileDescriptor agree_on_master(const std::string& hostname) {
    FileDescriptor reservation;
    if (rank_ == 0) {
      reservation = bind_tcp({own_address(hostname), 0});
      const Endpoint own = local_endpoint(reservation);
      store_.set("master", encode(Words{own.address, std::to_string(own.port)}));
    }
    const Words master = decode_words(store_.get_to_str("master"));
    settings_.master_address = master.at(0);
    settings_.master_port = static_cast<int>(to_number(master.at(1)));
    if (is_loopback(settings_.master_address) && !all_share(&Card::network)) {
      fail(call_name(),
           "the ranks are on several hosts, but rank 0 would listen on {}, its loopback; give it "
           "another Gloo device, or set TARRY_INTERFACE",
           settings_.master_address);
    }
    return reservation;
  }

  std::string own_address(const std::string& hostname) const {
    if (!hostname.empty()) return resolve(hostname).front();
    if (!settings_.interface.empty()) {
      const std::vector<std::string> addresses = addresses_of_interface(settings_.interface);
      if (!addresses.empty()) return addresses.front();
      fail(call_name(), "this host has no interface \"{}\" that is up", settings_.interface);
    }
    if (const auto* tcp = dynamic_cast<TCPStore*>(store_.getUnderlyingNonPrefixStore().get())) {
      const std::string address = resolve(tcp->getHost()).front();
      if (is_local(address)) return address;
    }
    return resolve(host_name()).front();
  }

  PrefixStore store_;
  const int rank_;
  const int size_;
  Settings settings_;
  std::vector<Card> cards_;
};

}  // namespace

dist::ProcessGroup meet(const std::shared_ptr<Store>& store, int rank, int size,
                        std::chrono::milliseconds timeout, const ProcessGroupGloo::Device& device) {
  if (store == nullptr) fail(call_name(), "the store is null");
  Settings settings = tarry::core::Engine::get().settings();
  if (!settings.has_timeout) settings.timeout = bounded(timeout);
  if (!device.interface.empty()) settings.interface = device.interface;
  Introductions members(store, rank, size, std::move(settings));
  return dist::is_initialized() ? members.add_group() : members.start_job(device.hostname);
}

}  // namespace c10d::detail
