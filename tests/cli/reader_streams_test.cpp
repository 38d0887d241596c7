// Pipes, gzip and other encodings, in many blocks and in bounded memory.
#include "cli/harness.hpp"
#include "cli/reader_support.hpp"

namespace warpfit::testing {
namespace {

constexpr const char* kFit = " --target y --json --threads 2 --device cpu";

class Streams : public ProgramTest {
 protected:
  // A command that prints `bytes` of these lines, over and over.
  static std::string endless(const std::string& lines, int bytes) {
    return "yes '" + lines + "' | head -c " + std::to_string(bytes);
  }
  // The program, in an address space of 120 MB.
  static std::string capped(const std::string& arguments) {
    return "(ulimit -v 120000; MALLOC_ARENA_MAX=1 warpfit " + arguments + ")";
  }
};

TEST_F(Streams, EveryFormGivesTheSameBits) {
  write("data.csv", "größe,x,y\r\n" + numbered_lines("\"大\r\n\",", 40'000, ",1.5\r") +
                        numbered_lines("😀,7,", 40'000, "\r"));
  const Json expected = fit("data.csv --target y --threads 1");
  EXPECT_EQ(expected["rows_used"], 80'000);
  for (const std::string command :
       {"cat data.csv | warpfit fit -", "warpfit fit - < data.csv",
        "gzip -1 < data.csv > packed && warpfit fit packed",
        ("(head -c 500001 data.csv | gzip -1; gzip < /dev/null; tail -c +500002 data.csv | gzip "
         "-1) "
         "| warpfit fit -"),
        "iconv -f UTF-8 -t UTF-16 data.csv | gzip -1 | warpfit fit -",
        "iconv -f UTF-8 -t GB18030 data.csv | warpfit fit - --encoding GB18030"}) {
    const Outcome outcome = shell(command + kFit);
    ASSERT_EQ(outcome.status, 0) << command << outcome.err;
    const Json result = Json::parse(outcome.out);
    EXPECT_EQ(result["terms"], expected["terms"]) << command;
    EXPECT_EQ(coefficients(result), coefficients(expected)) << command;
  }
}

TEST_F(Streams, DamagedGzipIsRejected) {
  write("data.csv", "x,y\n" + numbered_lines("", 100'000, ",1"));
  shell("gzip -1 data.csv");
  std::string packed = read("data.csv.gz");
  const std::string whole = packed;
  packed[packed.size() - 6] ^= 1;  // In the checksum.
  for (const std::string& bytes : {whole.substr(0, whole.size() / 2),
                                   whole.substr(0, whole.size() - 1), whole + "more", packed}) {
    write("data.csv.gz", bytes);
    expect_failure(run("fit data.csv.gz --target y"), {"data.csv.gz is a damaged gzip file"});
  }
}

TEST_F(Streams, ALateFaultInAnotherEncodingNamesItsLine) {
  write("data.csv", "x,y\n" + numbered_lines("", 100'000, ",1") + "\x81,1\n");
  expect_failure(run("fit data.csv --target y --encoding windows-1252"),
                 {"line 100002", "not windows-1252"});
}

TEST_F(Streams, APipeIsSpooledOnlyForASecondPass) {
  const std::string note(200, 'n');
  const std::string rows =
      "(echo k,x,y,note; " + endless("a,1,2," + note + "\nb,2,5," + note, 414 * 25'000) + ") | ";
  const Outcome once = shell(rows + "TMPDIR=absent warpfit fit - --features x" + kFit);
  EXPECT_EQ(once.status, 0) << once.err;
  expect_failure(shell(rows + "TMPDIR=absent warpfit fit - --features k" + kFit),
                 {"absent", "TMPDIR"});
  const Outcome twice = shell(rows + "TMPDIR=. warpfit fit - --features k" + kFit);
  EXPECT_EQ(Json::parse(twice.out)["rows_used"], 50'000);
  EXPECT_EQ(entries(), 0);
}

TEST_F(Streams, FitAndPredictTakeMoreRowsThanMemoryHolds) {
  // 16 million numbers: 128 MB as doubles.
  const std::string rows = "(echo x,y; " + endless("1,2\n2,5\n1,4\n2,7", 32'000'000) + ") | ";
  const Outcome outcome = shell(rows + capped(std::string("fit - --save model") + kFit));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  expect_near(coefficients(Json::parse(outcome.out)), {0, 3});
  EXPECT_EQ(shell(rows + capped("predict model - --threads 2 --device cpu") + " | wc -l").out,
            "8000001\n");
}

TEST_F(Streams, EndlessRowsAreRejectedUnderACapOnMemory) {
  const std::string fit = " | " + capped(std::string("fit -") + kFit);
  const std::string start = "(echo x,y; " + endless("1,2", 400'000);
  expect_failure(shell("yes | tr -d '\\n'" + fit), {"line 1", "longer than 16 MB"});
  expect_failure(shell(start + "; yes 1, | tr -d '\\n')" + fit),
                 {"line 100002", "longer than 16 MB"});
  expect_failure(shell(start + "; printf '\"'; yes 1,2)" + fit), {"line 100002", "quote", "16 MB"});
}

}  // namespace
}  // namespace warpfit::testing
