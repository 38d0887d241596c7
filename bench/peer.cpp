#include "peer.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "directories.hpp"
#include "timing.hpp"

namespace warpfit::bench {
namespace {

using Json = nlohmann::json;

constexpr double kSecondsToStart = 90;
constexpr double kSecondsToAnswer = 60;

}  // namespace

Peer::Peer(std::string name, const std::vector<std::string>& command, double seconds_allowed)
    : name_(std::move(name)), seconds_left_(seconds_allowed) {
  try {
    process_ = std::make_unique<Subprocess>(command);
  } catch (const std::exception& error) {
    give_up(error.what());
  }
}

void Peer::await_start() {
  if (!process_) return;
  try {
    const Json greeting = Json::parse(process_->read_line(kSecondsToStart));
    if (greeting.contains("error")) give_up(greeting["error"]);
  } catch (const std::exception& error) {
    give_up(error.what());
  }
}

std::vector<PeerForm> Peer::prepare(const PeerTask& task, ScalarType type) {
  Json request{{"do", "prepare"}};
  for (const auto& field : task.fields) {
    std::visit([&](const auto& value) { request[field.first] = value; }, field.second);
  }
  const Json reply = ask(request);
  std::vector<PeerForm> forms;
  for (const Json& form : reply.at("forms")) {
    forms.push_back({form.value("peer", name_), form.at("name"),
                     form.at("widen") ? ScalarType::float64 : type});
  }
  return forms;
}

PeerRun Peer::run(const PeerForm& form, Index rows, int calls) {
  const Json reply = ask({{"do", "run"},
                          {"form", form.name},
                          {"float64_sums", form.sums == ScalarType::float64},
                          {"rows", rows},
                          {"calls", calls}});
  PeerRun result{reply.at("seconds")};
  for (const Json& value : reply.at("values")) {
    result.values.push_back(value.is_null() ? std::numeric_limits<double>::quiet_NaN()
                                            : value.get<double>());
  }
  return result;
}

void Peer::release() {
  if (!process_) return;
  try {
    ask({{"do", "release"}});
  } catch (const std::exception& error) {
    give_up(error.what());  // Ending the process frees its memory too.
  }
}

Json Peer::ask(const Json& request) {
  Json reply;
  if (process_) {
    const Stopwatch watch;
    try {
      process_->write_line(request.dump());
      reply = Json::parse(process_->read_line(std::min(seconds_left_, kSecondsToAnswer)));
    } catch (const std::exception& error) {
      give_up(error.what());
    }
    seconds_left_ -= watch.seconds();
  }
  if (!process_) throw std::runtime_error(why_gone_);
  if (reply.contains("error")) throw std::runtime_error(reply["error"].get<std::string>());
  return reply;
}

void Peer::give_up(const std::string& reason) {
  process_.reset();
  why_gone_ = reason;
}

std::vector<std::string> PeerOptions::names_for(const Case& item) const {
  if (std::ranges::count(names, "none") > 0) return {};
  if (std::ranges::count(names, "all") > 0) return item.peers;
  std::vector<std::string> able = names;
  std::erase_if(able, [&](const std::string& name) {
    return std::ranges::count(item.peers, name) + std::ranges::count(item.peers_on_request, name) ==
           0;
  });
  return able;
}

std::vector<Peer> start_peers(const PeerOptions& options, const std::vector<Case>& cases,
                              Device device, int threads) {
  std::set<std::string> names;
  for (const Case& item : cases)
    std::ranges::copy(options.names_for(item), std::inserter(names, names.end()));
  std::vector<Peer> peers;
  for (const std::string& name : names) {
    std::vector<std::string> command{"env"};
    if (name == "numpy-untuned") {
      command.insert(command.end(), {"-u", "OPENBLAS_CORETYPE", "-u", "OPENBLAS_L2_SIZE"});
    }
    for (const char* variable : {"OPENBLAS_NUM_THREADS=", "OMP_NUM_THREADS=", "MKL_NUM_THREADS="}) {
      command.push_back(variable + std::to_string(threads));
    }
    if (name == "cublas") {
      command.insert(command.end(),
                     {program_directory() / "warpfit-bench-cublas", std::to_string(device.index)});
    } else {
      command.insert(command.end(), {options.python, share_directory() / "peers/serve.py",
                                     name.substr(0, name.find('-')), device.name()});
    }
    peers.emplace_back(name, command, options.seconds_allowed);
  }
  return peers;
}

}  // namespace warpfit::bench
