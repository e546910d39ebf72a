#include "tests/exchange/samples.h"

#include <fstream>

namespace samples {
namespace {

using c10::IValue;
using torch::Tensor;

struct Block : torch::nn::Module {
  torch::nn::Linear linear = register_module("linear", torch::nn::Linear(2, 3));
  torch::nn::ReLU relu = register_module("relu", torch::nn::ReLU());
  Tensor steps = register_buffer("steps", torch::zeros({}, torch::kInt64));
};

struct Model : torch::nn::Module {
  Model() {
    const auto blocks = register_module("blocks", std::make_shared<torch::nn::Module>());
    const auto first = blocks->register_module("0", std::make_shared<Block>());
    blocks->register_module("1", std::make_shared<Block>());
    register_parameter("tied", first->linear->weight);
    register_buffer("mean", torch::zeros({2}, torch::kFloat64));
  }
};

Tensors state_of(const torch::nn::Module& module) {
  Tensors state = module.named_parameters();
  for (const auto& buffer : module.named_buffers()) state.insert(buffer.key(), *buffer);
  return state;
}

constexpr int64_t kLarge = -(int64_t{1} << 40);
constexpr const char* kOddKey = "param_groups/0 größe";

void write_archive(const std::string& filename) {
  torch::serialize::OutputArchive archive;
  archive.write("int", IValue(kLarge));
  archive.write("double", IValue(-0.1));
  archive.write("bool", IValue(true));
  archive.write("none", IValue());
  archive.write("string", IValue("größe"));
  archive.write("device", IValue(torch::Device("cpu")));
  archive.write("ints", IValue(std::vector<int64_t>{1, -2}));
  archive.write("tensors", IValue(std::vector<Tensor>{torch::ones({2})}));
  archive.write("tuple", IValue(c10::ivalue::Tuple::create({IValue(0.9), IValue("x")})));
  torch::serialize::OutputArchive nested(archive.compilation_unit());
  nested.write("moment", torch::arange(3), /*is_buffer=*/true);
  archive.write(kOddKey, nested);
  archive.save_to(filename);
}

void check_archive(const std::string& filename) {
  torch::serialize::InputArchive archive;
  archive.load_from(filename);
  const auto value = [&](const std::string& key) {
    IValue found;
    archive.read(key, found);
    return found;
  };
  TORCH_CHECK(archive.keys().size() == 10 && archive.keys()[0] == "int");
  TORCH_CHECK(value("int").toInt() == kLarge);
  TORCH_CHECK(value("double").toDouble() == -0.1);
  TORCH_CHECK(value("bool").toBool());
  TORCH_CHECK(value("none").isNone());
  TORCH_CHECK(value("string").toStringRef() == "größe");
  TORCH_CHECK(value("device").toDevice().is_cpu());
  TORCH_CHECK(value("ints").toIntVector() == std::vector<int64_t>({1, -2}));
  check_equal(value("tensors").toTensorVector().at(0), torch::ones({2}));
  TORCH_CHECK(value("tuple").toTupleRef().elements()[1].toStringRef() == "x");
  torch::serialize::InputArchive nested;
  archive.read(kOddKey, nested);
  Tensor moment;
  nested.read("moment", moment, /*is_buffer=*/true);
  check_equal(moment, torch::arange(3));
}

Tensors named(const std::vector<Tensor>& list) {
  const std::vector<std::string> names = tensors().keys();
  TORCH_CHECK(list.size() == names.size());
  Tensors result;
  for (size_t i = 0; i < names.size(); ++i) result.insert(names[i], list[i]);
  return result;
}

}  // namespace

Tensors tensors() {
  const Tensor base = torch::arange(12, torch::kFloat32);
  Tensors all;
  for (const auto dtype :
       {torch::kBool, torch::kUInt8, torch::kInt8, torch::kInt16, torch::kInt32, torch::kInt64,
        torch::kFloat16, torch::kBFloat16, torch::kFloat32, torch::kFloat64}) {
    all.insert(c10::toString(dtype), torch::tensor({0, 1, -2, 100}).to(dtype));
  }
  all.insert("base", base);
  all.insert("view", base.view({3, 4}).t().slice(0, 1, 4, 2));
  all.insert("expanded", torch::arange(2).expand({3, 2}));
  all.insert("empty", torch::zeros({0, 3}));
  all.insert("scalar", torch::full({}, 2.5, torch::requires_grad()));
  return all;
}

std::shared_ptr<torch::nn::Module> model(double scale) {
  auto result = std::make_shared<Model>();
  const torch::NoGradGuard no_grad;
  int start = 0;
  for (const auto& item : state_of(*result)) {
    item->copy_((torch::arange(item->numel()).view(item->sizes()) + ++start) * scale);
  }
  return result;
}

void check_equal(const Tensor& actual, const Tensor& expected) {
  TORCH_CHECK(actual.dtype() == expected.dtype() && actual.equal(expected), "expected ", expected,
              ", but got ", actual);
}

void check_model(const torch::nn::Module& actual) {
  const Tensors state = state_of(actual);
  for (const auto& expected : state_of(*model(1))) {
    check_equal(state[expected.key()], *expected);
    TORCH_CHECK(state[expected.key()].requires_grad() == expected->requires_grad());
  }
}

void check_tensors(const Tensors& actual) {
  TORCH_CHECK(actual.size() == tensors().size());
  for (const auto& expected : tensors()) {
    const Tensor& tensor = actual[expected.key()];
    check_equal(tensor, *expected);
    TORCH_CHECK(tensor.strides() == expected->strides(), expected.key());
    TORCH_CHECK(tensor.requires_grad() == expected->requires_grad(), expected.key());
  }
  TORCH_CHECK(actual["view"].is_alias_of(actual["base"]));
}

std::vector<char> bytes_in(const std::string& filename) {
  std::ifstream file(filename, std::ios::binary);
  TORCH_CHECK(file.is_open(), "cannot open ", filename);
  return {std::istreambuf_iterator<char>(file), {}};
}

void write(const std::string& prefix) {
  torch::save(tensors()["view"], prefix + "tensor.pt");
  torch::save(tensors().values(), prefix + "tensors.pt");
  torch::save(model(1), prefix + "module.pt");
  write_archive(prefix + "archive.pt");
  const std::vector<char> pickle = torch::pickle_save(IValue(tensors().values()));
  std::ofstream(prefix + "pickle.pt", std::ios::binary).write(pickle.data(), std::ssize(pickle));
#ifdef TARRY_LIBTORCH
  tarry::serialize::write_state_dict(model(1)->state_dict(), prefix + "state_dict.pt");
  tarry::serialize::write_safetensors(tensors(), prefix + "tensors.safetensors", {{"by", "größe"}});
#endif
}

void check(const std::string& prefix) {
  Tensor tensor;
  torch::load(tensor, prefix + "tensor.pt");
  check_equal(tensor, tensors()["view"]);

  std::vector<Tensor> list;
  torch::load(list, prefix + "tensors.pt");
  check_tensors(named(list));

  std::shared_ptr<torch::nn::Module> module = model(0);
  torch::load(module, prefix + "module.pt");
  check_model(*module);

  check_archive(prefix + "archive.pt");

  const IValue pickled = torch::pickle_load(bytes_in(prefix + "pickle.pt"));
  list.clear();
  for (const IValue& element : pickled.toListRef()) list.push_back(element.toTensor());
  check_tensors(named(list));
}

}  // namespace samples
