// Turns an unexpected flush or block into an error that names its line.
//
//   {
//     const tarry::SyncGuard guard;
//     loss_of(model(inputs)).backward();  // Throws if any layer reads a value.
//   }
#pragma once

namespace tarry {

// While it is the innermost on its thread, a call that flushes or blocks throws Error instead. That
// depends on the call and never on timing; docs/synchronization.md lists them. All that the call
// had recorded by then stays recorded.
class SyncGuard {
 public:
  enum Allow {
    kNothing,
    kFlushes,  // As for a whole step, whose optimizer flushes.
    kAll,      // For an expected read inside another guard.
  };

  explicit SyncGuard(Allow allow = kNothing);
  ~SyncGuard();
  SyncGuard(const SyncGuard&) = delete;
  SyncGuard& operator=(const SyncGuard&) = delete;

 private:
  Allow outer_allow_;
  const void* outer_site_;
};

}  // namespace tarry
