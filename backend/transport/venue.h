// Where the ranks of a job find rank 0.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/settings.h"
#include "backend/transport/posix.h"

namespace tarry::backend {

class Venue {
 public:
  // Throws if the settings lead nowhere.
  static std::unique_ptr<Venue> of(const Settings& settings, Clock::time_point deadline);
  virtual ~Venue() = default;

  // Rank 0's listener.
  virtual FileDescriptor open() = 0;
  // One attempt by another rank to reach it. Maybe empty.
  virtual FileDescriptor dial() = 0;
  // The ranks that are known not to have started, for as long as rank 0 does not answer.
  virtual std::vector<int> absent_ranks() const { return {0}; }

  // The name of this rank's own Unix socket.
  virtual std::string own_name() const = 0;
  // Where other hosts are to reach this rank, given a socket from open() or dial(). Empty if the
  // job has one host.
  virtual std::string own_address(const FileDescriptor& socket) const = 0;
  // "on this host", or "at 10.0.0.1:29500".
  virtual std::string describe() const = 0;
};

}  // namespace tarry::backend
