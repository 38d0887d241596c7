#include "io/document.hpp"
#include "support/paths.hpp"
#include "support/temporary_directory.hpp"
#include "unit/training/fixture.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;
using NetworkFile = TrainingTest;

TEST_F(NetworkFile, KeepsEveryBitAndEitherKindLoads) {
  const TemporaryDirectory directory;
  const auto path = directory.path() / "model";
  NetworkModel model = network({.epochs = 2}).model;
  model.feature_names = {"a", "kind=\xff", "c"};
  model.source_columns = {{"a"}, {"kind", SourceColumn::Kind::text, {"b", "\xff"}}, {"c"}};
  save_model(model, path);
  EXPECT_EQ(load_network(path), model);
  EXPECT_EQ(std::get<NetworkModel>(load_any_model(path)), model);
  EXPECT_THAT(message_of<FileError>([&] { load_model(path); }), HasSubstr("network"));

  NetworkModel broken = model;
  broken.layers[1].weights[3] = kNaN;
  EXPECT_THROW(save_model(broken, path), InvalidArgument);
  EXPECT_EQ(load_network(path), model);

  const LinearModel linear = descent().model;
  save_model(linear, path);
  EXPECT_EQ(std::get<LinearModel>(load_any_model(path)), linear);
  EXPECT_THROW(load_network(path), FileError);
}

TEST_F(NetworkFile, TheSampleOfVersion2Opens) {
  const NetworkModel model = load_network(source_path("tests/unit/data/version-2-network.model"));
  EXPECT_EQ(model.optimizer_state.steps, 12);
  x = {{14, 3}};
  y = {{0}};
  predict(context, model, x.view(), y.view());
  // The scaled row is (2, 4), the hidden layer (3.5, 0), and the output 7.25.
  EXPECT_EQ(y(0, 0), 172.5);
}

TEST_F(NetworkFile, WidthsMustMatchTheParameters) {
  for (const std::vector<Index>& widths :
       {std::vector<Index>{}, {1}, {2, 2}, {INT64_MAX, INT64_MAX}, {INT64_MAX, 0, 2}}) {
    DocumentWriter document("network");
    document.add_counts("widths", widths);
    document.add_numbers("parameters", std::vector{1.0, 2.0});
    EXPECT_THAT(message_of<FileError>([&] { deserialize_network(document.text()); }),
                HasSubstr("damaged"));
  }
}

}  // namespace
}  // namespace warpfit::testing
