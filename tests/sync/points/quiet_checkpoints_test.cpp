#include "tests/support/scratch.h"
#include "tests/sync/points/quiet.h"

namespace tarry {
namespace {

TEST(Quiet, Dumping) {
  expect_quiet([] {
    const test::Scratch scratch;
    const Tensor pending = ones({2}).exp();
    start_dump(scratch / "dump");
    stop_dump();
  });
}

TEST(Quiet, LoadingCheckpoints) {
  expect_quiet([] {
    // These tensors come from the host, so even saving them has nothing to wait for.
    const serialize::StateDict state = {{"weight", tensor({{1.0}}, kCPU)},
                                        {"bias", tensor({2.0}, kCPU)}};
    const test::Scratch scratch;
    serialize::write_state_dict(state, scratch / "python");
    serialize::write_safetensors(state, scratch / "safe");

    nn::Linear model(1, 1);
    const Device device = model->weight.device();
    model->load_state_dict(serialize::read_state_dict(scratch / "python", device));
    model->load_state_dict(serialize::read_safetensors(scratch / "safe", device));
    serialize::read_safetensors_metadata(scratch / "safe");
    serialize::to_state_dict(pickle_load(pickle_save(GenericDict())));
    model->state_dict();

    serialize::OutputArchive output;
    model->nn::Module::save(output);
    output << model << model->bias << model->parameters();
    output.write("step", IValue(1));

    serialize::InputArchive input;
    input.load_from(scratch / "python", device);
    input >> model;
    model->nn::Module::load(input);
    Tensor bias;
    input.read(input.keys().back(), bias);
    input.try_read("bias", bias);
    input.describe("bias");
  });
}

}  // namespace
}  // namespace tarry
