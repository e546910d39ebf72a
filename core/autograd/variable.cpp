// The methods of Tensor that concern gradients.
#include <tarry/autograd.h>

#include <atomic>
#include <utility>

#include "core/autograd/history.h"
#include "core/autograd/placement.h"
#include "ir/fail.h"

namespace tarry {

using core::call_name;
using core::history_of;
using core::impl_of;

namespace {

constinit thread_local bool is_inferring = false;
constinit std::atomic<bool> is_anomaly_mode = false;
constinit std::atomic<bool> checks_nan = true;

}  // namespace

bool GradMode::is_enabled() { return core::grad_enabled; }
void GradMode::set_enabled(bool enabled) { core::grad_enabled = enabled; }

InferenceMode::InferenceMode(bool enabled)
    : gradients_(!enabled), previous_(std::exchange(is_inferring, enabled)) {}
InferenceMode::~InferenceMode() { is_inferring = previous_; }
bool InferenceMode::is_enabled() { return is_inferring; }

bool autograd::AnomalyMode::is_enabled() { return is_anomaly_mode; }
bool autograd::AnomalyMode::should_check_nan() { return checks_nan; }
void autograd::AnomalyMode::set_enabled(bool enabled, bool check_nan) {
  is_anomaly_mode = enabled;
  checks_nan = check_nan;
}

bool Tensor::requires_grad() const {
  if (!defined()) return false;
  // Such a view's history is its own, and asking for it could throw.
  const bool is_untracked = impl_->view_kind == core::ViewKind::kUntracked;
  return static_cast<bool>(is_untracked ? impl_->history : history_of(*this));
}

bool Tensor::is_leaf() const {
  const core::Edge& history = history_of(*this);
  return !history || history.node == impl_->leaf;
}

Tensor& Tensor::requires_grad_(bool requires_grad) const {
  TARRY_CALL("requires_grad_");
  core::TensorImpl& impl = impl_of(*this);
  if (requires_grad == this->requires_grad()) return const_cast<Tensor&>(*this);
  if (!is_leaf()) fail(call_name(), "only a leaf can stop requiring grad; use detach()");
  if (!is_floating_point()) {
    fail(call_name(), "only real tensors can require grad, but this is {}", ir::name_of(dtype()));
  }
  core::leaf_of(*this);
  impl.history = {requires_grad ? impl.leaf : nullptr};
  impl.base.reset();  // Gradients now end here.
  ++impl.revision;
  return const_cast<Tensor&>(*this);
}

Tensor& Tensor::set_requires_grad(bool requires_grad) const {
  TARRY_CALL("set_requires_grad");
  return requires_grad_(requires_grad);
}

std::shared_ptr<autograd::Node> Tensor::grad_fn() const {
  TARRY_CALL("grad_fn");
  return is_leaf() ? nullptr : impl_->history.node;
}

void Tensor::retain_grad() const {
  TARRY_CALL("retain_grad");
  if (!history_of(*this)) fail(call_name(), "the tensor does not require grad");
  if (is_leaf()) return;
  core::leaf_of(*this);
  impl_->retains_grad = true;
  core::replace_history(*impl_, impl_->history);
}

bool Tensor::retains_grad() const { return impl_of(*this).retains_grad; }

int64_t Tensor::_version() const {
  return static_cast<int64_t>(core::version_of(core::array_of(*this)));
}

Tensor& Tensor::detach_() const {
  TARRY_CALL("detach_");
  core::TensorImpl& impl = impl_of(*this);
  if (impl.base) fail(call_name(), "a view cannot be detached in place; use detach()");
  core::replace_history(impl, {});
  impl.retains_grad = false;
  return const_cast<Tensor&>(*this);
}

Tensor Tensor::data() const {
  TARRY_CALL("data");
  Tensor data = detach();
  impl_of(data).counts_writes = false;
  return data;
}

const Tensor& Tensor::grad() const { return mutable_grad(); }
Tensor& Tensor::mutable_grad() const { return core::leaf_of(*this).grad; }

void Tensor::backward(const Tensor& gradient, std::optional<bool> retain_graph, bool create_graph,
                      std::optional<TensorList> inputs) const {
  TARRY_CALL("backward");
  if (inputs && inputs->empty()) fail(call_name(), "`inputs` was given, but is empty");
  autograd::backward({*this}, {gradient}, retain_graph, create_graph,
                     inputs.value_or(TensorList()).vec());
}

void Tensor::set_data(const Tensor& data) const {
  TARRY_CALL("set_data");
  if (requires_grad() && !data.is_floating_point()) {
    fail(call_name(), "a tensor that requires grad cannot hold {}", ir::name_of(data.dtype()));
  }
  core::set_array(impl_of(*this), core::array_of(data));
  impl_->base.reset();
}

unsigned Tensor::add_hook(std::function<Tensor(const Tensor&)> hook) const {
  TARRY_CALL("register_hook");
  static std::atomic<unsigned> next_id = 0;
  const core::Edge& history = history_of(*this);
  if (!history) fail(call_name(), "the tensor does not require grad");
  auto shared = std::make_shared<decltype(hook)>(std::move(hook));
  history.node->hooks.push_back(
      {next_id++, history.output, std::move(shared), core::gradient_sharding(impl_->array)});
  return history.node->hooks.back().id;
}

void Tensor::remove_hook(unsigned position) const {
  TARRY_CALL("remove_hook");
  core::Node* node = history_of(*this) ? impl_->history.node.get() : impl_->leaf.get();
  const auto matches = [&](const core::Node::Hook& hook) { return hook.id == position; };
  if (node == nullptr || std::erase_if(node->hooks, matches) == 0) {
    fail(call_name(), "the tensor has no hook {}", position);
  }
}

}  // namespace tarry
