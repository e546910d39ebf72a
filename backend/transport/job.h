// This process's connection to the other ranks.
#pragma once

#include <memory>
#include <vector>

#include "backend/settings.h"
#include "backend/transport/control_plane.h"
#include "backend/transport/transport.h"
#include "ir/link.h"

namespace tarry::backend {

class Job {
 public:
  virtual ~Job() = default;

  virtual ControlPlane& control() = 0;
  // The same on every rank, and another in every run.
  virtual const std::string& id() const = 0;
  // The same on every rank, since it decides where buckets end.
  virtual ir::Link link() const = 0;
  // Every member, and no other rank, calls this with the same arguments; it may block until they
  // have. `ranks` lists world ranks in the group's order. The result must not outlive the job.
  virtual std::unique_ptr<Transport> connect(int group, const std::vector<int>& ranks) = 0;
};

// Blocks until all ranks have met. A job of one rank opens no socket.
std::unique_ptr<Job> join_job(const Settings& settings);

}  // namespace tarry::backend
