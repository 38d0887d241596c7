// The raw fields, before any cleaning, against the results that public test suites expect.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>

#include "support/paths.hpp"
#include "table/field_scanner.hpp"
#include "table/input_text.hpp"
#include "table/short_decimal.hpp"

namespace warpfit::table {
namespace {

namespace fs = std::filesystem;
using Rows = std::vector<std::vector<std::string>>;

// As Python's csv module gives them: an empty line is a row without fields.
Rows raw_fields(const fs::path& path, const std::string& encoding = "") {
  InputText input(path, encoding);
  std::string text;
  EXPECT_FALSE(input.read_lines(text));
  input.check_encoding(text);
  FieldScanner scanner(without_byte_order_mark(text), ',');
  Rows rows;
  for (Record record; scanner.next_record(record);) {
    std::vector<std::string>& row = rows.emplace_back();
    if (is_line_end(*record.start)) continue;
    for (const Field& field : record.fields) row.push_back(field.value());
  }
  return rows;
}

nlohmann::json expected(const fs::path& path) { return nlohmann::json::parse(std::ifstream(path)); }

#ifdef __x86_64__
TEST(ShortDecimal, ReadsEachPlainNumberAsStrtodDoesAndNothingElse) {
  std::minstd_rand random;
  const std::string_view bytes = "0123456789012345678901234567899999000...--+e/:";
  for (int i = 0; i < 50'000; ++i) {
    std::string field(random() % 18, ' ');
    for (char& byte : field) byte = bytes[random() % bytes.size()];
    const std::string text = field + ",\n\" "[i % 4] + "1.25,-3.5,12345678";
    double size = -1;
    const char* stop = read_short_decimal(start_of(text), end_of(text), ',', '.', size);

    char* end = nullptr;
    const double want = std::strtod(field.c_str(), &end);
    const bool plain = !field.empty() && field.size() < 16 && *end == '\0' &&
                       field.find_first_of("+e") == std::string::npos;
    ASSERT_EQ(stop, plain ? &text[field.size()] : nullptr) << field;
    ASSERT_TRUE(!plain || size == std::abs(want)) << field;
  }
}
#endif

TEST(RawFields, AgreeWithCsvSpectrum) {
  const auto directory = data_path("csv/csv-spectrum");
  if (!directory) GTEST_SKIP() << "WARPFIT_DATA is not set";
  int files = 0;
  for (const fs::path& path : fs::directory_iterator(*directory / "csvs")) {
    const Rows rows = raw_fields(path);
    nlohmann::json records = nlohmann::json::array();
    for (std::size_t i = 1; i < rows.size(); ++i) {
      for (std::size_t j = 0; j < rows[i].size(); ++j) records[i - 1][rows[0].at(j)] = rows[i][j];
    }
    EXPECT_EQ(records, expected(*directory / "json" / (path.stem() += ".json"))) << path;
    ++files;
  }
  EXPECT_GE(files, 11);
}

TEST(RawFields, AgreeWithPythonOnCsvkitsFiles) {
  const auto directory = data_path("csv/csvkit");
  if (!directory) GTEST_SKIP() << "WARPFIT_DATA is not set";
  int files = 0;
  for (const fs::path& path : fs::directory_iterator(*directory)) {
    if (path.extension() != ".json") continue;
    const std::string name = path.stem().stem();
    EXPECT_EQ(raw_fields(*directory / (name + ".csv"), name == "test_latin1" ? "ISO-8859-1" : ""),
              expected(path).get<Rows>())
        << path;
    ++files;
  }
  EXPECT_GE(files, 9);
}

}  // namespace
}  // namespace warpfit::table
