#include "backend/transport/host_communicator.h"

#include <exception>
#include <utility>

namespace tarry::backend {
namespace {

class HostCommunicator final : public Communicator {
 public:
  explicit HostCommunicator(std::unique_ptr<Transport> transport)
      : transport_(std::move(transport)) {}

  void launch(Stream& stream, CollectiveCall call, Callbacks callbacks) override {
    stream.then([this, call = std::move(call), callbacks = std::move(callbacks)] {
      std::optional<std::string> error = callbacks.veto ? callbacks.veto() : std::nullopt;
      if (!error) error = run(call);
      callbacks.done(std::move(error));
    });
  }

 private:
  std::optional<std::string> run(const CollectiveCall& call) {
    try {
      transport_->run(call);
      return std::nullopt;
    } catch (const std::exception& error) {
      return error.what();
    }
  }

  std::unique_ptr<Transport> transport_;
};

}  // namespace

std::unique_ptr<Communicator> make_host_communicator(std::unique_ptr<Transport> transport) {
  return std::make_unique<HostCommunicator>(std::move(transport));
}

}  // namespace tarry::backend
