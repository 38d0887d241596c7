// Each thread reads a block, parses it and delivers it, so the text stays in one core's cache. A
// block is cut at a line end, in the hope that a record starts there. If the cut fell inside
// quotes, the block before it leaves a record unfinished, and the two are joined and parsed again.
#include "table/parallel_parse.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>

#include "table/progress_bar.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

// Reading and delivering are serial, so more threads would only hold more memory.
constexpr int kMaxParsingThreads = 16;

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0
             ? CPU_COUNT(&cores)
             : static_cast<int>(std::thread::hardware_concurrency());
}

struct TextBlock {
  std::size_t number = 0;
  std::string text;
  bool more_follows = false;
  std::size_t bytes_read = 0;
  std::exception_ptr failure;  // Of reading it.
};

class Pipeline {
 public:
  Pipeline(InputText& input, const TableLayout& layout, const ReadOptions& options,
           std::string_view task, const ParserFactory& make_parser)
      : input_(input),
        layout_(layout),
        options_(options),
        make_parser_(make_parser),
        line_(layout.first_line),
        progress_(std::string(task)) {}

  void run() {
    {
      std::vector<std::jthread> helpers;
      const int threads = text_threads(options_);
      const bool small = input_.file().size().value_or(kBlockBytes) < kBlockBytes / 8;
      try {
        while (!small && std::ssize(helpers) + 1 < threads) {
          helpers.emplace_back([this] { work(); });
        }
      } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
      }
      work();
    }
    try {
      if (failure_) std::rethrow_exception(failure_);
    } catch (const RowError& error) {
      throw InvalidArgument(locate(input_.file().name(), line_ + error.line) + error.message);
    }
  }

 private:
  void work() {
    try {
      const std::unique_ptr<BlockParser> parser = make_parser_();
      for (TextBlock block; read(block);) {
        const std::optional<FieldScanner> parsed = try_parse(block, *parser);
        std::unique_lock lock(turn_mutex_);
        turn_changed_.wait(lock, [&] { return turn_ == block.number || failure_; });
        if (failure_) return;
        finish(block, *parser, parsed);
        ++turn_;
        turn_changed_.notify_all();
      }
    } catch (...) {
      const std::lock_guard lock(turn_mutex_);
      if (!failure_) failure_ = std::current_exception();
      turn_changed_.notify_all();
    }
  }

  bool read(TextBlock& block) {
    const std::lock_guard lock(read_mutex_);
    if (!more_follows_) return false;
    block.number = blocks_read_++;
    try {
      more_follows_ = input_.read_lines(block.text);
    } catch (...) {
      more_follows_ = false;
      block.text.clear();
      block.failure = std::current_exception();
    }
    block.more_follows = more_follows_;
    block.bytes_read = input_.file().position();
    return true;
  }

  // The scanner, where the whole records end.
  FieldScanner parse(const TextBlock& block, BlockParser& parser) const {
    input_.check_encoding(block.text);
    FieldScanner scanner = layout_.make_scanner(block.text, block.more_follows);
    parser.parse(scanner);
    return scanner;
  }

  // A fault here may come of a bad cut. A real one is met again in the block's turn.
  std::optional<FieldScanner> try_parse(const TextBlock& block, BlockParser& parser) const {
    try {
      return parse(block, parser);
    } catch (const RowError&) {
      return {};
    }
  }

  void finish(TextBlock& block, BlockParser& parser, std::optional<FieldScanner> parsed) {
    if (block.failure) std::rethrow_exception(block.failure);
    if (!parsed || !unfinished_record_.empty()) {
      block.text.insert(0, unfinished_record_);
      parsed = parse(block, parser);
    }
    parser.deliver(line_);
    line_ += parsed->line();
    unfinished_record_.assign(parsed->position(), parsed->end());
    if (unfinished_record_.size() > kMaxRowBytes) {
      throw RowError{0, fmt::format(": a quote in this row is not closed within {} MB; if it is "
                                    "plain text, use --quotes single-line",
                                    kMaxRowBytes >> 20)};
    }
    if (!progress_.due()) return;
    const std::optional<std::size_t> size = input_.file().size();
    progress_.show(size ? static_cast<double>(block.bytes_read) / static_cast<double>(*size) : -1,
                   fmt::format("{} MB, {} lines", block.bytes_read / 1'000'000, line_));
  }

  InputText& input_;
  const TableLayout& layout_;
  const ReadOptions& options_;
  const ParserFactory& make_parser_;

  std::mutex read_mutex_;  // Guards the input and these two.
  std::size_t blocks_read_ = 0;
  bool more_follows_ = true;

  std::mutex turn_mutex_;  // Guards all below.
  std::condition_variable turn_changed_;
  std::size_t turn_ = 0;
  Index line_;  // Where the unfinished record starts, or else the next block.
  std::string unfinished_record_;
  ProgressBar progress_;
  std::exception_ptr failure_;
};

}  // namespace

int text_threads(const ReadOptions& options) {
  return std::min(options.threads > 0 ? options.threads : available_cores(), kMaxParsingThreads);
}

void parse_in_parallel(InputText& input, const TableLayout& layout, const ReadOptions& options,
                       std::string_view task, const ParserFactory& make_parser) {
  Pipeline(input, layout, options, task, make_parser).run();
}

}  // namespace warpfit::table
