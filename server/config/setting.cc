#include "server/config/setting.h"

#include <iconv.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include "util/file.h"
#include "util/units.h"

namespace cleave {
namespace {

constexpr uintmax_t kLargestConfigFile = 1 << 20;

int LineOf(const YAML::Mark& mark) { return std::max(mark.line, 0) + 1; }

// Of a syntax error that the parser's own message would not explain.
std::string_view InvisibleCause(std::string_view text, std::string_view message) {
  if (message == YAML::ErrorMsg::EOF_IN_SCALAR) return "; a quote is not closed";
  if (text.find("\n\t") != text.npos) return "; indent with spaces, not tabs";
  if (text.find("\u00a0") != text.npos) return "; replace the file's no-break spaces (U+00A0)";
  return "";
}

// The parser would read UTF-16 itself, but the text is mended first. Nothing if it is damaged.
std::optional<std::string> AsUtf8(std::string text) {
  if (!text.starts_with("\xff\xfe") && !text.starts_with("\xfe\xff")) return text;
  std::string utf8(2 * text.size(), '\0');
  char* in = text.data();
  char* out = utf8.data();
  size_t in_left = text.size();
  size_t out_left = utf8.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left > 0) return std::nullopt;
  return utf8.erase(utf8.size() - out_left);
}

// The parser does not end a line at a lone CR, so a comment would swallow what follows.
std::string WithLineFeeds(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
}

// The parser takes a line end before the end of the file to close a quote, and all that the quote
// has swallowed would be ignored.
std::string WithoutBlankEnd(std::string text) {
  return text.erase(text.find_last_not_of(" \t\n") + 1);
}

// The parser leaves a stray comma unread, and LoadAll would find an empty document there for ever.
class StallDetector final : public YAML::EventHandler {
 public:
  static void Check(const std::string& text) {
    StallDetector detector;
    std::istringstream stream(text);
    for (YAML::Parser parser(stream); parser.HandleNextDocument(detector);) {
    }
  }

 private:
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(Mark mark) override {
    if (std::exchange(start_, mark.pos) != mark.pos) return;
    throw YAML::ParserException(mark, "a comma or other mark that belongs to nothing");
  }

  // NOLINTBEGIN(*-named-parameter)
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, Style) override {}
  void OnMapEnd() override {}
  // NOLINTEND(*-named-parameter)

  int start_ = -1;
};

}  // namespace

Setting Setting::Load(const std::filesystem::path& file) {
  Setting root;
  root.file_ = file;
  if (is_regular_file(file) && file_size(file) > kLargestConfigFile) {
    root.Fail("a configuration file may be at most " + FormatSize(kLargestConfigFile));
  }
  const std::optional<std::string> utf8 = AsUtf8(ReadFile(file));
  if (!utf8 || utf8->find('\0') != std::string::npos) {
    root.Fail("the file has NUL bytes or damaged UTF-16; save it as UTF-8");
  }
  const std::string text = WithLineFeeds(*utf8);

  std::vector<YAML::Node> documents;
  try {
    StallDetector::Check(WithoutBlankEnd(text));
    documents = YAML::LoadAll(text);
  } catch (const YAML::Exception& error) {
    root.line_ = LineOf(error.mark);
    root.Fail(
        fmt::format("not valid YAML: {}{}", Printable(error.msg), InvisibleCause(text, error.msg)));
  }
  root.node_ = std::make_shared<YAML::Node>();
  for (const YAML::Node& document : documents) {
    if (document.IsNull()) continue;
    const bool is_first = root.is_null();
    root = root.Child(document, LineOf(document.Mark()));
    if (!is_first) root.Fail("a second YAML document begins here; put all settings in one");
  }
  return root;
}

std::string Setting::Location() const {
  return fmt::format("{}:{}", Printable(file_.string()), line_);
}

std::filesystem::path Setting::Folder() const { return absolute(file_).parent_path(); }

void Setting::Fail(std::string_view problem) const {
  throw ConfigError(fmt::format("{}: {}{}", Location(), trail_, problem));
}

bool Setting::is_null() const { return node_->IsNull(); }

bool Setting::is_text() const { return node_->IsScalar(); }

std::string Setting::Text() const {
  if (is_null()) Fail("the value is missing; to mean the text null or ~, put it in quotes");
  if (node_->IsSequence()) Fail("expected a single value, not a list");
  if (node_->IsMap()) {
    Fail(R"(expected a single value, not a mapping; put text such as "{}" or "a: b" in quotes)");
  }
  if (node_->Scalar().find('\0') != std::string::npos) Fail("a value cannot hold a NUL byte");
  return node_->Scalar();
}

bool Setting::Is(std::string_view word) const {
  return is_text() && FindChoice(Text(), {&word, 1});
}

bool Setting::Flag() const {
  const std::string text = Text();
  bool flag = false;
  if (!YAML::convert<bool>::decode(*node_, flag)) Fail(Quote(text) + " is not true or false");
  return flag;
}

uint64_t Setting::Count(uint64_t min, uint64_t max) const {
  return Checked([&] { return ParseCount(Text(), min, max); });
}

uint64_t Setting::Size(uint64_t min) const {
  const uint64_t size = Checked([&] { return ParseSize(Text()); });
  if (size < min) Fail(fmt::format("{} is less than {}", Quote(Text()), FormatSize(min)));
  return size;
}

std::chrono::nanoseconds Setting::Duration() const {
  return Checked([&] { return ParseDuration(Text()); });
}

std::chrono::nanoseconds Setting::PositiveDuration() const {
  const auto duration = Duration();
  if (duration.count() == 0) Fail("the duration must be more than 0");
  return duration;
}

std::filesystem::path Setting::Path() const {
  if (Text().empty()) Fail("the path is empty");
  return (Folder() / Text()).lexically_normal();
}

size_t Setting::ChoiceIndex(std::span<const std::string_view> choices) const {
  const auto index = FindChoice(Text(), choices);
  if (!index) Fail(UnknownChoice("value", Text(), choices));
  return *index;
}

std::vector<Setting> Setting::Items() const {
  if (is_null()) return {};
  if (!node_->IsSequence()) return {*this};
  std::vector<Setting> items;
  for (const YAML::Node& item : *node_) items.push_back(Child(item, LineOf(item.Mark())));
  return items;
}

std::vector<Setting> Setting::Entries(std::string_view noun) const {
  if (is_null()) return {};
  if (!node_->IsMap()) {
    Fail("expected `key: value` pairs, not " + (is_text() ? Quote(Text()) : "a list"));
  }
  std::vector<Setting> entries;
  std::map<std::string, int> lines;
  for (const auto& pair : *node_) {
    // The key's line, because a value may begin further down or, as an alias, anywhere above.
    Setting entry = Child(pair.second, LineOf(pair.first.Mark()));
    entry.key_ = Child(pair.first, entry.line_).Text();
    if (entry.key_ == "<<") entry.Fail("merge keys (<<) are not supported; write the keys out");
    entry.trail_ = noun.empty() ? fmt::format("{}{}: ", trail_, Printable(entry.key_))
                                : fmt::format("{} {}: ", noun, Quote(entry.key_));
    if (const auto [first, is_new] = lines.emplace(entry.key_, entry.line_); !is_new) {
      entry.Fail(fmt::format("already given on line {}", first->second));
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

void Setting::Read(const std::vector<Field>& fields) const {
  std::vector<std::string_view> keys(fields.size());
  std::ranges::transform(fields, keys.begin(), &Field::key);

  std::vector<std::optional<Setting>> values(fields.size());
  for (Setting& entry : Entries()) {
    const auto index = FindChoice(entry.key_, keys);
    if (!index) Child(*node_, entry.line_).Fail(UnknownChoice("key", entry.key_, keys));
    if (values[*index]) entry.Fail(fmt::format("already given on line {}", values[*index]->line_));
    values[*index] = std::move(entry);
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    if (values[i]) fields[i].read(*values[i]);
  }
}

Setting Setting::Child(const YAML::Node& node, int line) const {
  Setting child = *this;
  child.node_ = std::make_shared<YAML::Node>(node);
  child.line_ = line;
  return child;
}

}  // namespace cleave
