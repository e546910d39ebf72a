// The files in samples/, which exchange.sh made, must always open.
#include <filesystem>

#include "core/serialize/formats/zip.h"
#include "tests/exchange/samples.h"
#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace tarry {
namespace {

std::string sample(const std::string& name) { return SAMPLE_FOLDER "/" + name; }

// A zip file's own bytes depend on the version of libzip.
std::map<std::string, std::string> records_in(const std::filesystem::path& path) {
  const std::vector<char> bytes = samples::bytes_in(path);
  if (path.extension() != ".pt") return {{"", {bytes.begin(), bytes.end()}}};
  const core::formats::ZipReader zip(core::formats::input_from({bytes.data(), bytes.size()}));
  std::map<std::string, std::string> records;
  for (const auto& [name, entry] : zip.entries()) records[name] = zip.read(name);
  return records;
}

TEST(Exchange, ReadsLibTorchsFiles) { samples::check(sample("libtorch_")); }

TEST(Exchange, ReadsItsOwnEarlierFiles) { samples::check(sample("tarry_")); }

TEST(Exchange, WritesWhatLibTorchAndPyTorchAccepted) {
  const test::Scratch scratch;
  samples::write(scratch / "tarry_");
  ASSERT_EQ(scratch.names().size(), 7);
  for (const std::string& name : scratch.names()) {
    EXPECT_EQ(records_in(scratch / name), records_in(sample(name))) << name;
  }
}

TEST(Exchange, LoadsAModuleFromPythonsFiles) {
  for (const char* name : {"python_state_dict.pt", "python_zip64.pt", "python_script.pt"}) {
    auto model = samples::model(0);
    load(model, sample(name));
    samples::check_model(*model);
  }
  const auto model = samples::model(0);
  model->load_state_dict(serialize::read_state_dict(sample("python_state_dict.pt")));
  samples::check_model(*model);
}

TEST(Exchange, ReadsPythonsValues) {
  Tensor tensor;
  load(tensor, sample("python_tensor.pt"));
  samples::check_equal(tensor, samples::tensors()["view"]);

  const GenericDict all =
      pickle_load(samples::bytes_in(sample("python_checkpoint.pt"))).toGenericDict();
  samples::check_tensors(serialize::to_state_dict(all.at("tensors")));
  EXPECT_TRUE(all.at("epoch") == 70000);
  EXPECT_TRUE(all.at("state").toGenericDict().at(3) ==
              ivalue::Tuple::create({0.5, IValue(), GenericList{true, -(int64_t{1} << 40)}}));
  EXPECT_TRUE(all.at("shape") == ivalue::Tuple::create({2, 3}));
  EXPECT_EQ(all.at("dtype").toScalarType(), kFloat16);
  EXPECT_EQ(all.at("device").toDevice(), Device(kCUDA, 1));
}

TEST(Exchange, ReadsSafetensors) {
  for (const char* name : {"python_tensors.safetensors", "tarry_tensors.safetensors"}) {
    const serialize::StateDict tensors = serialize::read_safetensors(sample(name));
    EXPECT_EQ(tensors.size(), samples::tensors().size());
    for (const auto& item : samples::tensors()) samples::check_equal(tensors[item.key()], *item);
    EXPECT_EQ(serialize::read_safetensors_metadata(sample(name)),
              (serialize::Metadata{{"by", "größe"}}));
  }
}

TEST(Exchange, SaysWhyItRefusesAFile) {
  const auto reading = [](const char* name) {
    return [name] { serialize::read_state_dict(sample(name)); };
  };
  EXPECT_THAT(reading("python_whole_model.pt"), throws("names 'torch.nn.modules.linear.Linear'"));
  EXPECT_THAT(reading("python_legacy.pt"), throws("the format from before PyTorch 1.6"));
  EXPECT_THAT(reading("python_tensors.safetensors"), throws("looks like a safetensors file"));
  EXPECT_THAT(reading("python_checkpoint.pt"), throws("'tensors' is of kind GenericDict"));
  EXPECT_THAT(reading("libtorch_module.pt"), throws("holds an archive"));
}

}  // namespace
}  // namespace tarry
