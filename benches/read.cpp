// Reads through cvarkit.hpp beside an atomic and Abseil's flags, each from a function that is not
// inlined. It prints rows of a table.
#include <absl/flags/flag.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cvarkit.hpp>

ABSL_FLAG(int, flag, 1, "");
std::atomic<int> atomic{1};
cvarkit::Var<int> number{"BENCH_NUMBER", 1, ""};
cvarkit::Var<std::optional<int>> unset{"BENCH_UNSET", std::nullopt, ""};

#define READER(name, read) [[gnu::noipa, gnu::aligned(64)]] static int name() { return read; }
READER(read_atomic, atomic.load(std::memory_order_acquire))
READER(read_number, number.get())
READER(read_unset, unset.get().value_or(1))
READER(read_flag, absl::GetFlag(FLAGS_flag))

[[gnu::noipa]] static double nanoseconds(int (*read)()) {
    constexpr int READS = 200000;
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < READS; i++) read();
    return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / READS;
}

int main() {
    const std::pair<const char *, int (*)()> ways[] = {{"`std::atomic`", read_atomic},
                                                       {"`Var<int>`", read_number},
                                                       {"`Var<std::optional<int>>`, unset", read_unset},
                                                       {"Abseil's `GetFlag`", read_flag}};
    std::array<double, 101> times[4];
    for (size_t round = 0; round < times[0].size(); round++)
        for (int way = 0; way < 4; way++) times[way][round] = nanoseconds(ways[way].second);
    for (int way = 0; way < 4; way++) {
        std::sort(times[way].begin(), times[way].end());
        std::printf("| %s | %.2f | %.2f |\n", ways[way].first, times[way][50], times[way][50] / times[0][50]);
    }
}
