// What all stores share, and the two that need nothing outside the process.
#include <tarry/c10d/stores.h>
#include <tarry/distributed/process_group.h>

#include <condition_variable>
#include <mutex>

#include "core/c10d/table.h"
#include "core/record/batch.h"
#include "core/record/call.h"
#include "core/record/engine.h"

namespace c10d {
namespace {

using namespace detail;
using tarry::fail;
using Bytes = Store::Bytes;

std::string text_of(const Bytes& bytes) { return {bytes.begin(), bytes.end()}; }
Bytes bytes_of(const std::string& text) { return {text.begin(), text.end()}; }

std::string users(const std::string& key) { return '/' + key; }
Words users(Words keys) {
  for (std::string& key : keys) key = users(key);
  return keys;
}

Words ask(Keeper& keeper, const Request& request, std::chrono::milliseconds timeout) {
  if (Reply reply = execute_in_job(keeper, request, deadline_after(timeout)))
    return std::move(*reply);
  std::string missing;
  for (const std::string& key : request.words) {
    if (keeper.execute({Request::kAwait, {key}}, Clock::now())) continue;
    missing += fmt::format("{}\"{}\"", missing.empty() ? "" : ", ", key.substr(1));
  }
  fail(tarry::core::call_name(), "timed out after {} ms waiting for {} in {}", timeout.count(),
       missing, keeper.describe());
}

class MemoryKeeper final : public Keeper {
 public:
  Reply execute(const Request& request, Clock::time_point deadline) override {
    std::unique_lock lock(mutex_);
    Reply reply;
    changed_.wait_until(lock, deadline,
                        [&] { return (reply = table_.apply(request)).has_value(); });
    if (request.writes()) changed_.notify_all();
    return reply;
  }
  std::string describe() const override { return "a HashStore"; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  Table table_;
};

}  // namespace

void detail::flush_for_store(bool will_wait) {
  namespace core = tarry::core;
  if (!tarry::distributed::is_initialized()) return;
  if (will_wait) {
    core::close_own_batch();
  } else {
    core::close_own_batch_unless_held();
  }
  core::Engine& engine = core::Engine::get();
  const core::Engine::Lock lock = engine.lock();
  engine.flush_own_now("a call of a store");
}

Reply detail::execute_in_job(Keeper& keeper, const Request& request, Clock::time_point deadline) {
  flush_for_store(false);
  if (Reply reply = keeper.execute(request, Clock::now()); reply || Clock::now() >= deadline) {
    return reply;
  }
  flush_for_store(true);
  return keeper.execute(request, deadline);
}

void Store::set(const std::string& key, const std::string& value) {
  TARRY_CALL("Store::set");
  set(key, bytes_of(value));
}

std::string Store::get_to_str(const std::string& key) {
  TARRY_CALL("Store::get_to_str");
  return text_of(get(key));
}

std::string Store::compareSet(const std::string& key, const std::string& expected,
                              const std::string& desired) {
  TARRY_CALL("Store::compareSet");
  return text_of(compareSet(key, bytes_of(expected), bytes_of(desired)));
}

void Store::append(const std::string& key, const Bytes& value) {
  TARRY_CALL("Store::append");
  while (true) {
    const Bytes seen = check({key}) ? get(key) : Bytes();
    Bytes longer = seen;
    longer.insert(longer.end(), value.begin(), value.end());
    if (compareSet(key, seen, longer) == longer) return;
  }
}

std::vector<Bytes> Store::multiGet(const Keys& keys) {
  TARRY_CALL("Store::multiGet");
  std::vector<Bytes> values;
  values.reserve(keys.size());
  for (const std::string& key : keys) values.push_back(get(key));
  return values;
}

void Store::multiSet(const Keys& keys, const std::vector<Bytes>& values) {
  TARRY_CALL("Store::multiSet");
  if (keys.size() != values.size()) {
    fail(tarry::core::call_name(), "got {} values for {} keys", values.size(), keys.size());
  }
  for (size_t i = 0; i < keys.size(); ++i) set(keys[i], values[i]);
}

void KeptStore::set(const std::string& key, const Bytes& value) {
  TARRY_CALL("Store::set");
  ask(*keeper_, {Request::kSet, {users(key), text_of(value)}}, timeout_);
}

void KeptStore::append(const std::string& key, const Bytes& value) {
  TARRY_CALL("Store::append");
  ask(*keeper_, {Request::kAppend, {users(key), text_of(value)}}, timeout_);
}

Bytes KeptStore::get(const std::string& key) {
  TARRY_CALL("Store::get");
  return multiGet({key}).at(0);
}

std::vector<Bytes> KeptStore::multiGet(const Keys& keys) {
  TARRY_CALL("Store::multiGet");
  std::vector<Bytes> values;
  for (const std::string& value : ask(*keeper_, {Request::kGet, users(keys)}, timeout_)) {
    values.push_back(bytes_of(value));
  }
  return values;
}

int64_t KeptStore::add(const std::string& key, int64_t value) {
  TARRY_CALL("Store::add");
  const Request request{Request::kAdd, {users(key), std::to_string(value)}};
  return to_number(ask(*keeper_, request, timeout_).at(0));
}

Bytes KeptStore::compareSet(const std::string& key, const Bytes& expected, const Bytes& desired) {
  TARRY_CALL("Store::compareSet");
  const Request request{Request::kCompareSet, {users(key), text_of(expected), text_of(desired)}};
  return bytes_of(ask(*keeper_, request, timeout_).at(0));
}

bool KeptStore::deleteKey(const std::string& key) {
  TARRY_CALL("Store::deleteKey");
  return !ask(*keeper_, {Request::kDelete, {users(key)}}, timeout_).empty();
}

bool KeptStore::check(const Keys& keys) {
  TARRY_CALL("Store::check");
  return execute_in_job(*keeper_, {Request::kAwait, users(keys)}, Clock::now()).has_value();
}

void KeptStore::wait(const Keys& keys, const std::chrono::milliseconds& timeout) {
  TARRY_CALL("Store::wait");
  ask(*keeper_, {Request::kAwait, users(keys)}, timeout);
}

int64_t KeptStore::getNumKeys() {
  TARRY_CALL("Store::getNumKeys");
  return std::ssize(ask(*keeper_, {Request::kList}, timeout_));
}

Store::Keys KeptStore::listKeys() {
  TARRY_CALL("Store::listKeys");
  Keys keys;
  for (const std::string& key : ask(*keeper_, {Request::kList}, timeout_)) {
    if (key.starts_with('/')) keys.push_back(key.substr(1));
  }
  return keys;
}

HashStore::HashStore() { keeper_ = std::make_shared<MemoryKeeper>(); }

PrefixStore::PrefixStore(std::string prefix, std::shared_ptr<Store> store)
    : prefix_(std::move(prefix)), store_(std::move(store)) {
  if (store_ == nullptr) fail("PrefixStore", "the store is null");
}

std::shared_ptr<Store> PrefixStore::getUnderlyingNonPrefixStore() const {
  const auto* inner = dynamic_cast<const PrefixStore*>(store_.get());
  return inner != nullptr ? inner->getUnderlyingNonPrefixStore() : store_;
}

Store::Keys PrefixStore::full(Keys keys) const {
  for (std::string& key : keys) key = full(key);
  return keys;
}

}  // namespace c10d
