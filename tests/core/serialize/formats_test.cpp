// Files that are well formed as far as their checksums go, but wrong.
#include <fstream>

#include "core/serialize/formats/pickle.h"
#include "core/serialize/formats/torch_file.h"
#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace tarry::core::formats {
namespace {

using namespace std::string_literals;
using Records = std::map<std::string, std::string>;

std::string zipped(const Records& records) {
  std::vector<ZipMember> members;
  for (const auto& record : records) {
    members.push_back({"a/" + record.first, record.second.size(), [&] { return record.second; }});
  }
  std::string bytes;
  write_zip(members, output_to(bytes));
  return bytes;
}

auto loading(const std::string& bytes) {
  return [=] { return pickle_load({bytes.begin(), bytes.end()}); };
}

// With a storage "0" of eight bytes.
auto loading_pickle(const std::string& pickle, Records records = {}) {
  records.insert({{"data.pkl", pickle}, {"version", "3\n"}, {"data/0", "\0\1\2\3\4\5\6\7"s}});
  return loading(zipped(records));
}

TensorInfo two_floats() { return {{"0", kFloat32, 2, "cpu"}, 0, {2}, {1}}; }

auto loading_tensor(const std::function<void(TensorInfo&)>& change) {
  TensorInfo tensor = two_floats();
  change(tensor);
  return loading_pickle(write_pickle({tensor}).pickle);
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST(Pickles, MayNameOnlyWhatCheckpointsNeed) {
  EXPECT_THAT(loading_pickle("cbuiltins\nprint\n)R."), throws("names 'builtins.print'"));
  EXPECT_THAT(loading_pickle("\x8c\x01m\x8c\x01n\x93."), throws("names 'm.n'"));
  EXPECT_THAT(loading_pickle("ctorch\nComplexFloatStorage\n."), throws("'torch.ComplexFloatStor"));
  EXPECT_THAT(loading_pickle("ctorch\nFloatStorage\n)R."), throws("a call that no checkpoint"));
  EXPECT_THAT(loading_pickle("(im\nn\n."), throws("unknown instruction 0x69"));
}

TEST(Pickles, MustBeWellFormed) {
  EXPECT_THAT(loading_pickle("X\xff\xff\xff\x7f."), throws("the pickle is truncated"));
  EXPECT_THAT(loading_pickle("N(\x85."), throws("lacks its operands"));
  EXPECT_THAT(loading_pickle("Nt."), throws("lacks its mark"));
  EXPECT_THAT(loading_pickle("}(Nu."), throws("cannot take them"));
  EXPECT_THAT(loading_pickle("h\x05."), throws("never stored"));
  EXPECT_THAT(loading_pickle("NN."), throws("does not end with one value"));
  EXPECT_THAT(loading_pickle("\x8a\x09zzzzzzzzz."), throws("more than 64 bits"));
}

TEST(Pickles, NestAndExpandOnlySoFar) {
  EXPECT_TRUE(loading_pickle("N" + repeated("\x85", 100) + ".")().isTuple());
  EXPECT_THAT(loading_pickle("N" + repeated("\x85", 100000) + "."), throws("more than 100 deep"));
  EXPECT_THAT(loading_pickle("]q\x01h\x01"s + "a."), throws("more than 100 deep"));
  EXPECT_THAT(loading_pickle("N" + repeated("q\x01h\x01\x86", 60) + "."), throws("far larger"));
}

TEST(Pickles, HaveNoMorePartsThanTheirCompressedFileCouldHold) {
  const std::string nones = "](" + repeated("N", 10000) + "e.";
  EXPECT_NO_THROW(read_pickle(nones));
  EXPECT_THAT([&] { read_pickle(nones, 100); }, throws("more than 4496 parts"));
}

TEST(Pickles, AreNotWrittenIfTheyCouldNotBeRead) {
  Value nested;
  for (int depth = 0; depth <= kMaxDepth; ++depth) nested = {Tuple{{nested}}};
  std::string bytes;
  EXPECT_THAT([&] { write_torch_file(nested, {}, output_to(bytes)); },
              throws("could not be loaded again, since the pickle nests"));
  EXPECT_EQ(bytes, "");
}

TEST(Pickles, DescribeOnlyTensorsThatTheFileHolds) {
  EXPECT_EQ(loading_tensor([](auto&) {})().toTensor().numel(), 2);
  EXPECT_THAT(loading_tensor([](auto& t) { t.offset = 1; }), throws("reaches past the 2 elements"));
  EXPECT_THAT(loading_tensor([](auto& t) { t.strides = {2}; }), throws("reaches past"));
  EXPECT_THAT(loading_tensor([](auto& t) { t.strides = {-1}; }), throws("stride or offset -1"));
  EXPECT_THAT(loading_tensor([](auto& t) { t.strides = {}; }), throws("1 sizes but 0 strides"));
  EXPECT_THAT(loading_tensor([](auto& t) { t.sizes = {-2}; }), throws("negative size"));
  EXPECT_THAT(loading_tensor([](auto& t) { t.sizes = {INT64_MAX}; }), throws("more than 2^48"));
  EXPECT_THAT(loading_tensor([](auto& t) { t.storage.numel <<= 40; }), throws("has 8 bytes"));
  EXPECT_THAT(loading_tensor([](auto& t) { t.storage.key = "1"; }),
              throws("'a/data/1' is missing"));
  EXPECT_THAT(loading_tensor([](auto& t) { t.storage.location = "mps"; }), throws("from 'mps'"));

  const TensorInfo flags = {{"0", kBool, 8, "cpu"}, 0, {8}, {1}};
  EXPECT_EQ(loading_pickle(write_pickle({flags}).pickle)().toTensor().sum().item<int>(), 7);
  const auto body_of = [](const TensorInfo& tensor) {
    const std::string pickle = write_pickle({tensor}).pickle;
    return pickle.substr(0, pickle.size() - 1);
  };
  EXPECT_THAT(loading_pickle(body_of(two_floats()) + body_of(flags) + "\x86."),
              throws("two dtypes"));
}

TEST(TorchFiles, FromAGpuLoadWhereTheyAreAskedTo) {
  TensorInfo saved = two_floats();
  saved.storage.location = "cuda:3";
  const std::string bytes = zipped({{"data.pkl", write_pickle({saved}).pickle},
                                    {"version", "3"},
                                    {"data/0", std::string(8, 0)}});
  Tensor tensor;
  load(tensor, bytes.data(), bytes.size(), kCPU);
  EXPECT_EQ(values(tensor), (Values{0, 0}));
  if (!cuda::is_available()) {
    EXPECT_THAT(loading(bytes), throws("saved from a GPU; name the CPU"));
  }
}

TEST(TorchFiles, MustBeOfAKnownKind) {
  EXPECT_THAT(loading(""), throws("it is empty"));
  EXPECT_THAT(loading("some text"), throws("it is no checkpoint"));
  EXPECT_THAT(loading(zipped({{"x", ""}})), throws("no record data.pkl"));
  EXPECT_THAT(loading_pickle("N.", {{"version", "11\n"}}), throws("its version is '11'"));
  EXPECT_THAT(loading_pickle("N.", {{"byteorder", "big"}}), throws("byte order is 'big'"));
}

TEST(TorchFiles, HaveTheirSizesAndChecksumsChecked) {
  const std::string bytes = zipped({{"data.pkl", "N."}, {"notes", "hello"}, {"version", "3"}});
  std::string changed = bytes;
  changed[bytes.find("hello")] = 'j';
  EXPECT_THAT(loading(changed), throws("the record 'a/notes' is corrupt (CRC error)"));

  constexpr size_t kPackedSize = 20;  // Within an entry of the directory. The full size follows.
  changed = bytes;
  changed.replace(bytes.find("PK\1\2") + kPackedSize, 8, "\0\0\0\x7f\0\0\0\x7f"s);
  EXPECT_THAT(loading(changed), throws("claims 2130706432 bytes"));
}

auto reading_safetensors(const std::string& header, size_t data_bytes, uint64_t excess = 0) {
  return [=] {
    std::string bytes;
    append_number<uint64_t>(bytes, header.size() + excess);
    const test::Scratch scratch;
    std::ofstream(scratch / "file") << bytes << header << std::string(data_bytes, 0);
    return serialize::read_safetensors(scratch / "file");
  };
}

std::string entry(const char* name, const char* shape, const char* offsets,
                  const char* dtype = "I16") {
  return fmt::format(R"("{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{}]}})", name, dtype,
                     shape, offsets);
}

TEST(Safetensors, MustMatchTheirHeader) {
  const auto reading = [](const std::string& entries, size_t data_bytes) {
    return reading_safetensors("{" + entries + "}", data_bytes);
  };
  const std::string a = entry("a", "2", "0,4");
  EXPECT_EQ(values(reading(a, 4)()["a"]), (Values{0, 0}));
  EXPECT_THAT(reading(a, 3), throws("it is truncated: 'a' ends at"));
  EXPECT_THAT(reading(a, 5), throws("last 1 bytes belong to no entry"));
  EXPECT_THAT(reading(a + "," + a, 4), throws("has 'a' twice"));
  EXPECT_THAT(reading(a + "," + entry("b", "2", "2,6"), 6), throws("'b' overlaps"));
  EXPECT_THAT(reading(entry("a", "2", "2,6"), 6), throws("follows a gap"));
  EXPECT_THAT(reading(entry("a", "3", "0,4"), 4),
              throws("in the entry 'a', data_offsets must span"));
  EXPECT_THAT(reading(entry("a", "-2", "0,4"), 4), throws("shape must be a list of whole numbers"));
  EXPECT_THAT(reading(entry("a", "4294967296,4294967296", "0,0"), 0), throws("more than 2^48"));
  EXPECT_THAT(reading(entry("a", "4", "0,4", "F8_E4M3"), 4), throws("no dtype 'F8_E4M3'"));
  EXPECT_THAT(reading(R"("__metadata__":{"a":1})", 0), throws("must map strings to strings"));
  EXPECT_THAT(reading_safetensors("{}", 0, uint64_t{1} << 60), throws("its header claims"));
  EXPECT_THAT(reading_safetensors("{", 0), throws("not valid JSON"));
  EXPECT_THAT(reading_safetensors(repeated("[", 100000), 0), throws("nests more than 3 deep"));
}

TEST(Safetensors, RefuseNamesThatTheFormatCannotHold) {
  const test::Scratch scratch;
  const auto writing = [&](const char* name) {
    return [&, name] { serialize::write_safetensors({{name, ones({1})}}, scratch / "file"); };
  };
  EXPECT_THAT(writing("__metadata__"), throws("cannot be called __metadata__"));
  EXPECT_THAT(writing("\xff"), throws("valid UTF-8"));
  EXPECT_THAT(scratch.names(), testing::IsEmpty());
}

}  // namespace
}  // namespace tarry::core::formats
