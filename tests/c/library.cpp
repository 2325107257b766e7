// cvarkit.hpp, and the C functions below it. The environment has X_THREADS=many and X_ARENA=1K.
// With an argument and no settings, it compares two ranks.
#include <cvarkit.hpp>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#define CHECK(holds) ((holds) ? (void)0 : (std::fprintf(stderr, "line %d\n", __LINE__), std::exit(1)))

using cvarkit::Var, std::nullopt, std::optional;
enum class Idle { Spin, Park };

static Var<int> low{"X_LOW", 1, "Tied to a \"later\"\none.", cvarkit::at_most("X_THREADS")};
static Var<int> threads{"X_THREADS", 8, "", cvarkit::range(1, 64), cvarkit::scope("all_eq")};
static Var<optional<int64_t>> seed{"X_SEED", nullopt, ""};
static Var<optional<float>> ratio{"X_RATIO", 0.1F, ""};
static Var<cvarkit::Size> arena{"X_ARENA", "2M", ""};
static Var<Idle> idle{"X_IDLE", Idle::Park, "", cvarkit::choices("spin", "park")};
static Var<cvarkit::Mask> logs{"X_LOGS", "b", "", cvarkit::choices("a", "b", "c")};
static Var<cvarkit::List> hosts{"X_HOSTS", "a,b", ""};

template <class Call> static cvarkit_status refusal(Call call) {
    try {
        call();
    } catch (const cvarkit::Error &error) {
        return error.status;
    }
    return CVARKIT_OK;
}

static void reads_and_writes() {
    CHECK(threads.get() == 8 && cvarkit::problems().find("X_THREADS") != std::string::npos);
    CHECK(low.get() == 2 && arena.get() == 1024 && idle.get() == Idle::Park && ratio.get() == 0.1F);
    CHECK(logs.get() == 2 && hosts.get() == (std::vector<std::string>{"a", "b"}) && !seed.get());
    CHECK(refusal([] { Var<bool>{"X_ARENA", false, ""}.get(); }) == CVARKIT_FAILED);
    CHECK(refusal([] { threads.set(1); }) == CVARKIT_BAD_VALUE);
    CHECK(refusal([] { threads.set((1LL << 32) + 4); }) == CVARKIT_BAD_VALUE);

    const auto like_unset = static_cast<int64_t>(CVARKIT_UNSET_WORD);
    seed.set(like_unset);
    CHECK(seed.get() == like_unset);
    seed.set(nullopt);
    logs.set(5);
    uint64_t bits = 0;
    CHECK(!seed.get() && logs.get() == 5 && cvarkit_set_mask(logs.c_handle(), 8) == CVARKIT_BAD_VALUE);
    CHECK(cvarkit_set_mask(logs.c_handle(), 6) == CVARKIT_OK);
    CHECK(cvarkit_get_mask(logs.c_handle(), &bits) == CVARKIT_OK && bits == 6);

    int calls = 0;
    {
        auto watch = idle.watch([&] { calls++; });
        auto guard = cvarkit::Transaction().set(low, 20).set(threads, 20).set(idle, "spin").commit_scoped();
        CHECK(low.get() == 20 && idle.get() == Idle::Spin);
    }
    idle.set(Idle::Spin);
    CHECK(calls == 2 && low.get() == 2);
}

static std::string fingerprint(const cvarkit_var *var) {
    return cvarkit::detail::take(cvarkit_fingerprint(&var, 1));
}

static void children() {
    const cvarkit_var *stale = nullptr;
    {
        auto own = threads.in(cvarkit::Child("session").child("stream"));
        threads.set(16);
        CHECK(own.get() == 16 && fingerprint(own.c_handle()) == fingerprint(threads.c_handle()));
        own.set(4);
        CHECK(own.get() == 4 && threads.get() == 16);
        CHECK(fingerprint(own.c_handle()) != fingerprint(threads.c_handle()));
        CHECK(refusal([] { low.set(5); }) == CVARKIT_BAD_VALUE && std::strstr(cvarkit_last_error(), "stream"));
        stale = own.c_handle();
    }
    low.set(5);
    CHECK(cvarkit_set_int(stale, 9) == CVARKIT_BAD_ARGUMENT && !cvarkit_cell_of(stale));
}

static void two_ranks() {
    int ends[2], status = 1;
    CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    const int rank = fork() == 0;
    auto send = [](int, const void *bytes, size_t count, void *end) -> int {
        return write(*static_cast<int *>(end), bytes, count) != static_cast<ssize_t>(count);
    };
    auto receive = [](int, void *bytes, size_t count, void *end) -> int {
        return read(*static_cast<int *>(end), bytes, count) != static_cast<ssize_t>(count);
    };
    const cvarkit_transport transport{rank, 2, send, receive, &ends[rank]};
    CHECK(cvarkit_agree(nullptr, &transport) == CVARKIT_OK);
    threads.set(30 + rank);
    CHECK(cvarkit_agree(nullptr, &transport) == CVARKIT_RANKS_DIFFER);
    CHECK(std::strstr(cvarkit_last_error(), "X_THREADS") && std::strstr(cvarkit_last_error(), "31"));
    if (rank == 0) CHECK(wait(&status) > 0 && status == 0);
}

int main(int count, char **) {
    if (count > 1) return two_ranks(), 0;
    CHECK(refusal([] { cvarkit::configure({"missing.conf"}); }) == CVARKIT_FAILED);
    cvarkit::configure({"x.conf"}, {"X_NO_SUCH:1"});
    CHECK(cvarkit_find("X_HOSTS") && cvarkit_reload() == CVARKIT_OK);
    CHECK(cvarkit::detail::take(cvarkit_warnings()).find("X_NO_SUCH") != std::string::npos);
    CHECK(refusal([] { cvarkit::configure({}); }) != CVARKIT_OK);
    reads_and_writes();
    children();
}
