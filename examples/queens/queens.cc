// A plugin that counts the ways to place n queens on an n by n board so that none attacks another.
#include <bit>
#include <charconv>
#include <cstdint>
#include <string>

#include <cleave/plugin.h>

namespace {

constexpr int kLargestBoard = 27;  // Its count still fits in 64 bits.
constexpr int kSerialRows = 8;     // With this few rows left, a search takes microseconds.

// The squares of the next row, a bit each.
struct Board {
  uint32_t Safe() const { return free_columns & ~(left_attacks | right_attacks); }
  int RowsLeft() const { return std::popcount(free_columns); }

  Board Place(uint32_t square) const {
    return {free_columns ^ square, (left_attacks | square) << 1, (right_attacks | square) >> 1};
  }

  uint32_t free_columns = 0;
  uint32_t left_attacks = 0;
  uint32_t right_attacks = 0;
};

uint64_t SolveSerially(Board board) {
  if (board.free_columns == 0) return 1;
  uint64_t count = 0;
  for (uint32_t safe = board.Safe(); safe != 0; safe &= safe - 1) {
    count += SolveSerially(board.Place(safe & -safe));
  }
  return count;
}

// The solutions whose next queen stands on one of `squares`. Join notices a cancel.
uint64_t Solve(cleave::Context& context, Board board, uint32_t squares) {
  if (squares == 0) return 0;
  const uint32_t square = squares & -squares;
  const Board next = board.Place(square);
  const auto [here, elsewhere] = cleave::Join(
      context,
      [=](cleave::Context& c) {
        return next.RowsLeft() <= kSerialRows ? SolveSerially(next) : Solve(c, next, next.Safe());
      },
      [=](cleave::Context& c) { return Solve(c, board, squares ^ square); });
  return here + elsewhere;
}

int ReadSize(std::string_view input) {
  input = input.substr(0, input.find_last_not_of(" \r\n") + 1);
  int size = 0;
  const auto [end, error] = std::from_chars(input.data(), input.data() + input.size(), size);
  if (end != input.data() + input.size() || size < 1 || size > kLargestBoard) {
    throw cleave::BadInput("the input must be a board size from 1 to " +
                           std::to_string(kLargestBoard));
  }
  return size;
}

class Queens final : public cleave::Kind {
 public:
  cleave::KindInfo Describe() const override {
    return {.description = "Counts the solutions of the n-queens puzzle", .fork_join = true};
  }

  void Run(cleave::Work& work) override {
    const Board board{.free_columns = (1U << ReadSize(work.input())) - 1};
    uint64_t count = 0;
    work.ForkJoin([&](cleave::Context& context) { count = Solve(context, board, board.Safe()); });
    work.Write(std::to_string(count) + "\n");
  }
};

}  // namespace

CLEAVE_PLUGIN(registry) { registry.Add<Queens>("queens"); }
