// The parser, and the parts that threads share, which run here under ThreadSanitizer. What users
// see of commands and workers is tested through the daemon, in tests/e2e.
#include <random>
#include <thread>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cleave/base/errors.h"
#include "server/kinds/process/command_kind.h"
#include "server/kinds/process/process_tree.h"
#include "server/kinds/process/protocol.h"
#include "server/kinds/process/worker_kind.h"
#include "tests/support/fake_work.h"

namespace cleave {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr ReplyLimits kLimits{.bytes = 1000, .fields = 10};

using Fields = std::vector<std::string>;

TEST(Requests, SendsTheSameBytesWhateverTheSizesAndTheCuts) {
  std::mt19937 random(1);
  const Fields texts = {"", "small", std::string(70'000, 'a'), std::string(90'000, 'b')};
  Requests requests;
  std::string expected;
  for (int message = 0; message < 50; ++message) {
    std::vector<std::string_view> fields(1 + random() % 3);
    for (std::string_view& field : fields) field = texts[random() % texts.size()];
    requests.Add("merge", fields);
    EncodeMessage("merge", fields, expected);
  }

  std::string sent;
  while (!requests.next().empty()) {
    const std::string_view piece = requests.next().substr(0, random() % (1 << random() % 18));
    sent += piece;
    requests.MarkSent(piece.size());
  }
  EXPECT_TRUE(sent == expected);
}

TEST(ReplyReader, ReadsTheSameHoweverTheBytesAreCut) {
  std::mt19937 random(1);
  std::vector<Fields> sent(500);
  std::string bytes;
  for (Fields& fields : sent) {
    fields.resize(random() % 4);
    for (std::string& field : fields) {
      field.resize(random() % 20);
      for (char& c : field) c = "\n 1s\0\xff"[random() % 6];
    }
    const std::vector<std::string_view> views(fields.begin(), fields.end());
    EncodeMessage(fields.size() == 1 ? "result" : "split", views, bytes);
  }

  for (const size_t longest : {1, 7, 5000}) {
    ReplyReader reader;
    std::vector<Fields> received;
    for (std::string_view rest = bytes; !rest.empty();) {
      const std::string_view piece = rest.substr(0, 1 + random() % longest);
      rest.remove_prefix(piece.size());
      reader.Append(piece);
      while (const WorkerReply* reply = reader.Next(kLimits)) {
        received.emplace_back(reply->fields.begin(), reply->fields.end());
      }
    }
    EXPECT_EQ(received, sent);
    EXPECT_EQ(reader.unread(), "");
  }
}

TEST(ReplyReader, RefusesWhatCannotBeAReplyWithoutWaitingForMore) {
  const Fields nonsense = {"\n",
                           "ok",
                           "results",
                           "res 1\n",
                           "result\n",
                           "result x",
                           "result -1\n",
                           "result  1\n",
                           "result 1 1\n",
                           "result 1\r\n",
                           "result 1001\n",
                           "result 99999999999999999999\n",
                           "result " + std::string(1000, '0'),
                           "split 600 600\n",
                           "split 1 18446744073709551615\n",
                           "split 0 0 0 0 0 0 0 0 0 0 0\n"};
  for (const std::string& bytes : nonsense) {
    ReplyReader reader;
    reader.Append(bytes);
    EXPECT_THROW(reader.Next(kLimits), ProtocolError) << bytes;
  }
}

ProcessConfig Process(Fields argv) { return {.argv = std::move(argv), .working_dir = "/"}; }

std::string NumberedLines(int count) {
  std::string lines;
  for (int i = 0; i < count; ++i) lines += std::to_string(i) + "\n";
  return lines;
}

TEST(SplitCommand, JoinsChunksInOrderAndCountsEveryByte) {
  for (const Fields& merge : {Fields{}, Fields{"cat"}, Fields{"cat", "{parts}"}}) {
    FakeWork work(NumberedLines(200'000));
    work.threads = 4;
    MakeCommandKind({.process = Process({"cat"}), .split_lines = true, .merge = merge})->Run(work);
    EXPECT_TRUE(work.output() == work.input());
    EXPECT_EQ(work.progress(), work.input().size());
  }
}

TEST(SplitCommand, StopsWhenCancelled) {
  FakeWork work(NumberedLines(20'000));
  const std::jthread canceller([&] {
    work.WaitForLog("started");
    work.Cancel();
  });
  const auto kind = MakeCommandKind(
      {.process = Process({"sh", "-c", "echo started >&2; exec sleep 600"}), .split_lines = true});
  EXPECT_THROW(kind->Run(work), Cancelled);
}

// Answers a letter with its capital, exits at "!", and splits anything longer in half.
constexpr const char* kHalvingWorker = R"(
  open my $in, '<&=3'; open my $out, '>&=4'; select $out; $| = 1;
  sub reply { my $verb = shift; print join(' ', $verb, map { length } @_), "\n", @_ }
  while (<$in>) {
    my ($verb, @lengths) = split;
    my ($input, @outputs) = map { read $in, my $field, $_; $field } @lengths;
    my $half = int(length($input) / 2);
    if ($verb eq 'job') {}
    elsif ($verb eq 'merge') { reply 'result', join '', @outputs }
    elsif ($input eq '!') { exit 5 }
    elsif ($half == 0) { reply 'result', uc $input }
    else { reply 'split', substr($input, 0, $half), substr($input, $half) }
  })";

std::shared_ptr<Kind> HalvingKind() {
  return MakeWorkerKind({.process = Process({"perl", "-e", kHalvingWorker}),
                         .idle_timeout = std::chrono::milliseconds(1)});
}

TEST(Workers, ServeSeveralSplittingJobsAtOnce) {
  const auto kind = HalvingKind();
  std::vector<std::jthread> jobs;
  for (const char first : {'a', 'k', 'q'}) {
    jobs.emplace_back([&, first] {
      std::string input;
      std::string expected;
      for (int i = 0; i < 300; ++i) {
        input += static_cast<char>(first + i % 10);
        expected += static_cast<char>(std::toupper(input.back()));
      }
      FakeWork work(input);
      kind->Run(work);
      EXPECT_EQ(work.output(), expected);
    });
  }
}

TEST(Workers, AnswerAGroupInOrderUpToTheItemThatKillsOne) {
  std::deque<FakeWork> works;
  std::vector<Work*> items;
  for (const char* input : {"a", "split", "b", "!", "c"}) {
    items.push_back(&works.emplace_back(input));
  }
  std::vector<std::exception_ptr> errors;
  HalvingKind()->RunGroup(items,
                          [&](std::exception_ptr error) { errors.push_back(std::move(error)); });
  Fields outcomes(errors.size());
  for (size_t i = 0; i < errors.size(); ++i) outcomes[i] = errors[i] ? "failed" : works[i].output();
  EXPECT_EQ(outcomes, (Fields{"A", "SPLIT", "B", "failed"}));
}

TEST(Workers, ReportTheFirstFailureOfATree) {
  FakeWork work("abcdefg!hijklmn");
  EXPECT_THAT([&] { HalvingKind()->Run(work); },
              ThrowsMessage<std::runtime_error>(HasSubstr("exited with code 5")));
}

TEST(Workers, BoundTheBytesThatATreeHolds) {
  FakeWork work(std::string(1000, 'a'));
  work.max_output = 1000;
  const auto kind = MakeWorkerKind({.process = Process({"sh", "-c", R"(
      while read -r request <&3; do
        case $request in *run*) printf 'split 900\n%900s' '' >&4 ;; esac
      done)"})});
  EXPECT_THAT([&] { kind->Run(work); },
              ThrowsMessage<std::runtime_error>(HasSubstr("twice the output limit")));
}

TEST(ProcessTreeTest, AChildThatNeverGotItsMarkHasNoTree) {
  EXPECT_FALSE(ProcessTree({ProcessTree::kUnmarked}).Signal(0));
}

}  // namespace
}  // namespace cleave
