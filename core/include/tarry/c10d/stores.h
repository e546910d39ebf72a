// Tables of keys and values that processes share. Ranks meet through one.
//
//   c10d::TCPStore store("10.0.0.1", {.port = 29500, .isServer = rank == 0});
//   if (rank == 0) store.set("run", name);
//   std::string run = store.get_to_str("run");  // Waits for it.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace c10d {

// The built-in stores serve any number of threads. In a job their calls flush first, since what
// they wait for may depend on this rank's collectives.
class Store {
 public:
  using Bytes = std::vector<uint8_t>;
  using Keys = std::vector<std::string>;

  static constexpr std::chrono::milliseconds kDefaultTimeout = std::chrono::minutes(5);
  static constexpr std::chrono::milliseconds kNoTimeout{0};

  Store() = default;
  explicit Store(const std::chrono::milliseconds& timeout) : timeout_(timeout) {}
  virtual ~Store() = default;

  // Another handle to the same table, with a timeout of its own.
  virtual std::shared_ptr<Store> clone() = 0;

  virtual void set(const std::string& key, const Bytes& value) = 0;
  // Waits for the key, and throws at the timeout.
  virtual Bytes get(const std::string& key) = 0;
  // A counter is kept as decimal text, and starts at zero. Returns its new value.
  virtual int64_t add(const std::string& key, int64_t value) = 0;
  // Sets the key if it has the expected value, which for a missing key is the empty one. Returns
  // what it then holds, or `expected` if it is still missing.
  virtual Bytes compareSet(const std::string& key, const Bytes& expected, const Bytes& desired) = 0;
  // False if it was not there.
  virtual bool deleteKey(const std::string& key) = 0;
  // Whether all are there.
  virtual bool check(const Keys& keys) = 0;
  virtual void wait(const Keys& keys) = 0;
  virtual void wait(const Keys& keys, const std::chrono::milliseconds& timeout) = 0;
  // It counts the keys that a store keeps for itself too.
  virtual int64_t getNumKeys() = 0;

  virtual const std::chrono::milliseconds& getTimeout() const noexcept { return timeout_; }
  virtual void setTimeout(const std::chrono::milliseconds& timeout) { timeout_ = timeout; }

  // These are made from the calls above.
  void set(const std::string& key, const std::string& value);
  std::string get_to_str(const std::string& key);
  std::string compareSet(const std::string& key, const std::string& expected,
                         const std::string& desired);
  virtual void append(const std::string& key, const Bytes& value);
  virtual std::vector<Bytes> multiGet(const Keys& keys);
  virtual void multiSet(const Keys& keys, const std::vector<Bytes>& values);

 protected:
  std::chrono::milliseconds timeout_ = kDefaultTimeout;
};

namespace detail {

class Keeper;

// The stores below differ only in what keeps their table.
class KeptStore : public Store {
 public:
  using Store::compareSet;
  using Store::set;

  void set(const std::string& key, const Bytes& value) override;
  Bytes get(const std::string& key) override;
  int64_t add(const std::string& key, int64_t value) override;
  Bytes compareSet(const std::string& key, const Bytes& expected, const Bytes& desired) override;
  bool deleteKey(const std::string& key) override;
  bool check(const Keys& keys) override;
  void wait(const Keys& keys) override { wait(keys, timeout_); }
  void wait(const Keys& keys, const std::chrono::milliseconds& timeout) override;
  int64_t getNumKeys() override;
  void append(const std::string& key, const Bytes& value) override;
  std::vector<Bytes> multiGet(const Keys& keys) override;
  Keys listKeys();

 protected:
  std::shared_ptr<Keeper> keeper_;
};

}  // namespace detail

// In this process's memory.
class HashStore : public detail::KeptStore {
 public:
  HashStore();
  std::shared_ptr<Store> clone() override { return std::make_shared<HashStore>(*this); }
};

// In a file that is new or empty, on a file system with locks. It is removed once `workers` stores
// have been made on it and none is left, or never if that is negative.
class FileStore : public detail::KeptStore {
 public:
  FileStore(std::string path, int workers);
  std::shared_ptr<Store> clone() override { return std::make_shared<FileStore>(*this); }

  const std::string& getPath() const { return path_; }

 private:
  std::string path_;
};

struct TCPStoreOptions {
  static constexpr uint16_t kDefaultPort = 29500;

  uint16_t port = kDefaultPort;  // With 0, the server takes any that is free.
  bool isServer = false;
  // With both, the server's constructor waits until that many stores have come, itself included.
  std::optional<size_t> numWorkers = std::nullopt;
  bool waitWorkers = true;
  std::chrono::milliseconds timeout = Store::kDefaultTimeout;
  bool useLibUV = true;  // Makes no difference.
};

// On a thread of the server, which listens on the address of `host` alone. Whoever can reach that
// can read and write the table. Both ends must be Tarry's.
class TCPStore : public detail::KeptStore {
 public:
  // A client keeps calling until the server is up, or the timeout.
  explicit TCPStore(std::string host, const TCPStoreOptions& options = {});
  TCPStore(std::string host, uint16_t port, std::optional<size_t> workers = std::nullopt,
           bool is_server = false, std::chrono::milliseconds timeout = kDefaultTimeout,
           bool wait_for_workers = true)
      : TCPStore(std::move(host), {port, is_server, workers, wait_for_workers, timeout}) {}
  std::shared_ptr<Store> clone() override { return std::make_shared<TCPStore>(*this); }

  // For stores made with waitWorkers off. Each of them calls it.
  void waitForWorkers();
  const std::string& getHost() const { return host_; }
  uint16_t getPort() const { return options_.port; }

 private:
  std::string host_;
  TCPStoreOptions options_;
};

// The keys of another store that start with `prefix` and a slash.
class PrefixStore : public Store {
 public:
  using Store::compareSet;
  using Store::set;

  PrefixStore(std::string prefix, std::shared_ptr<Store> store);
  std::shared_ptr<Store> clone() override {
    return std::make_shared<PrefixStore>(prefix_, store_->clone());
  }

  void set(const std::string& key, const Bytes& value) override { store_->set(full(key), value); }
  Bytes get(const std::string& key) override { return store_->get(full(key)); }
  int64_t add(const std::string& key, int64_t value) override {
    return store_->add(full(key), value);
  }
  Bytes compareSet(const std::string& key, const Bytes& expected, const Bytes& desired) override {
    return store_->compareSet(full(key), expected, desired);
  }
  bool deleteKey(const std::string& key) override { return store_->deleteKey(full(key)); }
  bool check(const Keys& keys) override { return store_->check(full(keys)); }
  void wait(const Keys& keys) override { store_->wait(full(keys)); }
  void wait(const Keys& keys, const std::chrono::milliseconds& timeout) override {
    store_->wait(full(keys), timeout);
  }
  std::vector<Bytes> multiGet(const Keys& keys) override { return store_->multiGet(full(keys)); }

  // These are the other store's.
  int64_t getNumKeys() override { return store_->getNumKeys(); }
  const std::chrono::milliseconds& getTimeout() const noexcept override {
    return store_->getTimeout();
  }
  void setTimeout(const std::chrono::milliseconds& timeout) override {
    store_->setTimeout(timeout);
  }

  std::shared_ptr<Store> getUnderlyingStore() const { return store_; }
  std::shared_ptr<Store> getUnderlyingNonPrefixStore() const;

 private:
  std::string full(const std::string& key) const { return prefix_ + '/' + key; }
  Keys full(Keys keys) const;

  std::string prefix_;
  std::shared_ptr<Store> store_;
};

}  // namespace c10d
