// cvarkit for C++17: typed variables, each declared in one line. See docs/c.md.
//
//     inline cvarkit::Var<int> threads{"POOL_THREADS", 8, "Worker threads.", cvarkit::range(1, 256)};
//     threads.get();  // one load
#ifndef CVARKIT_HPP
#define CVARKIT_HPP

#include <atomic>
#include <charconv>
#include <cstdio>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "cvarkit.h"

namespace cvarkit {

/// A refused call, which has changed nothing.
struct Error : std::runtime_error {
    cvarkit_status status;
    explicit Error(cvarkit_status why) : std::runtime_error(cvarkit_last_error()), status(why) {}
    Error(cvarkit_status why, const std::string &message) : std::runtime_error(message), status(why) {}
};

// Types of variables, besides bool, integers, double, std::string, enums and std::optional.
struct Size {};  ///< Read as uint64_t. Settings may say `64K`.
struct Path {};  ///< Read as std::string, with `~` expanded.
struct List {};  ///< Read as std::vector<std::string>.
struct Mask {};  ///< Read as uint64_t, with bit 0 for the first of its `choices`.

/// One of the `choices` of an enum, with the enumerator that it stands for.
struct Label {
    template <class Enum> Label(std::string label, Enum value) : text(std::move(label)), number(static_cast<int64_t>(value)) {}
    std::string text;
    int64_t number;
};

/// What follows a variable's description.
struct Attribute {
    std::string json;
    std::vector<Label> labels = {};
    bool has_numbers = false;
};

namespace detail {

inline void check(cvarkit_status status) {
    if (status != CVARKIT_OK) throw Error(status);
}

template <class T> T *checked(T *result) {
    if (!result) throw Error(CVARKIT_FAILED);
    return result;
}

inline std::string take(char *text) {
    return std::unique_ptr<char, void (*)(char *)>(checked(text), cvarkit_free).get();
}

inline std::string quoted(const std::string &text) {
    std::string json = "\"";
    for (char c : text) {
        char escape[7] = {c};
        if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ')
            std::snprintf(escape, sizeof escape, "\\u%04x", static_cast<unsigned>(c));
        json += escape;
    }
    return json + '"';
}

template <class Number> std::string digits(Number number) {
    char text[32];
    return {text, std::to_chars(text, text + sizeof text, number).ptr};
}

inline Attribute key(const char *name, const std::string &text) {
    return {",\"" + std::string(name) + "\":" + quoted(text)};
}

template <class T> struct Type {
    using Read = T;
    static constexpr bool is_optional = false, is_word = !std::is_same_v<T, std::string>;
    static std::string json() {
        if constexpr (std::is_same_v<T, bool>) return "\"bool\"";
        else if constexpr (std::is_enum_v<T>) return "\"enum\"";
        else if constexpr (std::is_floating_point_v<T>) return "\"float\",\"bits\":" + digits(8 * sizeof(T));
        else if constexpr (std::is_integral_v<T>)
            return "\"int\",\"bits\":" + digits(8 * sizeof(T)) + ",\"signed\":" + (std::is_signed_v<T> ? "true" : "false");
        else {
            static_assert(std::is_same_v<T, std::string>, "this cannot be the type of a cvarkit::Var");
            return "\"string\"";
        }
    }
};
template <> struct Type<Size> : Type<uint64_t> {
    static std::string json() { return "\"size\""; }
};
template <> struct Type<Mask> : Type<uint64_t> {
    static std::string json() { return "\"mask\""; }
};
template <> struct Type<Path> : Type<std::string> {
    static std::string json() { return "\"path\""; }
};
template <> struct Type<List> : Type<std::string> {
    using Read = std::vector<std::string>;
    static std::string json() { return "\"list\""; }
};
template <class T> struct Type<std::optional<T>> : Type<T> {
    static_assert(!std::is_same_v<T, Mask>, "a mask is never unset; give it the default \"NONE\"");
    using Read = std::optional<typename Type<T>::Read>;
    using Plain = T;
    static constexpr bool is_optional = true;
    static std::string json() { return Type<T>::json() + ",\"nullable\":true"; }
};

/// The compiler spells a value that no enumerator has as a cast of its number.
template <auto Value> constexpr bool has_name() {
    constexpr std::string_view signature = __PRETTY_FUNCTION__;
    return signature[signature.find_last_not_of("0123456789]")] != ')';
}

/// Clang takes no constant outside the range of an enum.
template <class Enum, int Number, class = void> inline constexpr bool is_enumerator = false;
template <class Enum, int Number>
inline constexpr bool is_enumerator<Enum, Number, std::void_t<std::integral_constant<Enum, static_cast<Enum>(Number)>>> =
    has_name<static_cast<Enum>(Number)>();

template <class Enum, int... Numbers> constexpr uint64_t enumerator_bits(std::integer_sequence<int, Numbers...>) {
    return ((static_cast<uint64_t>(is_enumerator<Enum, Numbers>) << Numbers) | ...);
}

/// Why these labels cannot stand for the values of a `T`, or nothing if they can.
template <class T> std::string misfit(const Attribute &attribute) {
    if constexpr (Type<T>::is_optional) {
        return misfit<typename Type<T>::Plain>(attribute);
    } else {
        for (size_t at = 0; at < attribute.labels.size() && at < 64; at++) {
            [[maybe_unused]] const Label &label = attribute.labels[at];
            if constexpr (std::is_enum_v<T>) {
                // With no bit at all, the compiler has not told us the names.
                constexpr uint64_t bits = enumerator_bits<T>(std::make_integer_sequence<int, 64>());
                if (!attribute.has_numbers && bits != 0 && (bits >> at & 1) == 0)
                    return "the choice " + quoted(label.text) + " would stand for " + digits(at) +
                           ", which no enumerator is; give each its value, as in choices({{\"WARN\", Warn}, ...})";
            } else if (attribute.has_numbers && static_cast<uint64_t>(label.number) != uint64_t{1} << at) {
                return "the choice " + quoted(label.text) + " has bit " + digits(at) + " of a mask, and not the value given";
            }
        }
        return {};
    }
}

/// The word of an enum is the position of its label.
template <class T> inline typename Type<T>::Read from_word(uint64_t word, const std::vector<Label> &labels) {
    using Read = typename Type<T>::Read;
    if constexpr (std::is_floating_point_v<Read>) return static_cast<Read>(cvarkit_word_as_double(word));
    else if constexpr (std::is_enum_v<Read>) return static_cast<Read>(labels[word].number);
    else return static_cast<Read>(word);
}

template <class T> typename Type<T>::Read from_text(std::string text) {
    if constexpr (std::is_same_v<T, List>) {
        std::vector<std::string> items;
        for (size_t start = 0; start < text.size(); start += items.back().size() + 1)
            items.push_back(text.substr(start, text.find(',', start) - start));
        return items;
    } else {
        return text;
    }
}

template <class T>
inline typename Type<T>::Read read(const cvarkit_cell *cell, const cvarkit_var *var, const std::vector<Label> &labels) {
    if constexpr (std::is_same_v<T, Mask>) {
        return cvarkit_load_mask(cell);
    } else if constexpr (Type<T>::is_word && Type<T>::is_optional) {
        uint64_t word;
        if (!cvarkit_load_optional(cell, &word)) return std::nullopt;
        return from_word<typename Type<T>::Plain>(word, labels);
    } else if constexpr (Type<T>::is_word) {
        return from_word<T>(cvarkit_load_uint(cell), labels);
    } else {
        char *text = nullptr;
        cvarkit_status status = cvarkit_get_text(var, &text);
        if constexpr (Type<T>::is_optional) {
            if (status == CVARKIT_UNSET) return std::nullopt;
            return from_text<typename Type<T>::Plain>(take(text));
        } else {
            check(status);
            return from_text<T>(take(text));
        }
    }
}

/// A value as a setting would spell it. Text stays as it is, and nothing stands for unset.
template <class T, class V>
std::optional<std::string> to_text(const V &value, const std::vector<Label> &labels) {
    using Read = typename Type<T>::Read;
    if constexpr (std::is_convertible_v<V, std::string>) {
        return std::string(value);
    } else if constexpr (Type<T>::is_optional) {
        if constexpr (std::is_same_v<V, std::nullopt_t>) return std::nullopt;
        else if constexpr (std::is_same_v<V, Read>)
            return value ? to_text<typename Type<T>::Plain>(*value, labels) : std::nullopt;
        else return to_text<typename Type<T>::Plain>(value, labels);
    } else if constexpr (std::is_same_v<T, Mask> || std::is_same_v<T, List>) {
        std::string text;
        if constexpr (std::is_same_v<T, List>) for (const auto &item : value) text += item + ',';
        else for (size_t bit = 0; bit < 64; bit++)
            if (static_cast<uint64_t>(value) >> bit & 1) text += (bit < labels.size() ? labels[bit].text : digits(bit)) + ',';
        return text;
    } else if constexpr (std::is_enum_v<T>) {
        static_assert(std::is_same_v<V, T>, "the value is not of the variable's type");
        for (const Label &label : labels)
            if (label.number == static_cast<int64_t>(value)) return label.text;
        // A bare number might be a label.
        return "the enumerator " + digits(static_cast<int64_t>(value));
    } else {
        static_assert(std::is_arithmetic_v<V> && std::is_arithmetic_v<Read>, "the value is not of the variable's type");
        // Not cast to the variable's type, so that a number which does not fit is refused.
        return digits(+value);
    }
}

}  // namespace detail

template <class Low, class High> Attribute range(Low low, High high) {
    return {detail::key("min", detail::digits(low)).json + detail::key("max", detail::digits(high)).json};
}

/// The labels of an enum with their enumerators: `choices({{"WARN", Warn}, {"INFO", Info}})`.
inline Attribute choices(std::initializer_list<Label> labels) {
    std::string json;
    for (const Label &label : labels) json += ',' + detail::quoted(label.text);
    return {",\"choices\":[" + json.erase(0, 1) + ']', labels, true};
}

/// The labels of a mask, or of an enum whose enumerators count from 0.
template <class... Text> Attribute choices(const Text &...labels) {
    int position = 0;
    Attribute attribute = choices({Label(labels, position++)...});
    attribute.has_numbers = false;
    return attribute;
}

// As the attributes of the Rust macro. Each may stand once.
inline Attribute category(const std::string &path) { return detail::key("category", path); }
inline Attribute scope(const std::string &name) { return detail::key("scope", name); }
inline Attribute verbosity(const std::string &name) { return detail::key("verbosity", name); }
inline Attribute unit(const std::string &name) { return detail::key("unit", name); }
inline Attribute old_name(const std::string &name) { return detail::key("old_name", name); }
inline Attribute at_most(const std::string &name) { return detail::key("at_most", name); }
inline Attribute deprecated(const std::string &advice) { return detail::key("deprecated", advice); }
inline Attribute param_names(bool has_them) { return {std::string(",\"param_names\":") + (has_them ? "true" : "false")}; }
inline Attribute secret() { return {",\"secret\":true"}; }

/// Ends a watch or a scoped write when it is destroyed.
class [[nodiscard]] Guard {
  public:
    Guard(uint64_t number, cvarkit_status (*end)(uint64_t)) : number_(number), end_(end) {}
    Guard(Guard &&other) noexcept : number_(std::exchange(other.number_, 0)), end_(other.end_) {}
    Guard &operator=(Guard other) noexcept {
        std::swap(number_, other.number_);
        std::swap(end_, other.end_);
        return *this;
    }
    ~Guard() {
        if (number_) end_(number_);
    }

  private:
    uint64_t number_;
    cvarkit_status (*end_)(uint64_t);
};

/// A registry for one session, communicator or device. It lives until its last copy and handle go.
class Child {
  public:
    explicit Child(const std::string &name) : Child(name, nullptr) {}
    Child child(const std::string &name) const { return Child(name, c_handle()); }
    const cvarkit_child *c_handle() const { return child_.get(); }

  private:
    template <class> friend class Var;
    Child(const std::string &name, const cvarkit_child *parent)
        : child_(detail::checked(cvarkit_child_new(parent, name.c_str())), cvarkit_child_free) {}
    std::shared_ptr<const cvarkit_child> child_;
};

/// Writes that take effect together or not at all.
class Transaction {
  public:
    template <class Variable, class V> Transaction &set(const Variable &variable, const V &value) {
        vars_.push_back(variable.c_handle());
        texts_.push_back(variable.to_text(value));
        return *this;
    }
    void commit() const { commit(nullptr); }
    /// Until the guard is destroyed.
    Guard commit_scoped() const {
        uint64_t guard = 0;
        commit(&guard);
        return {guard, cvarkit_restore};
    }

  private:
    void commit(uint64_t *guard) const {
        std::vector<const char *> texts;
        for (const auto &text : texts_) texts.push_back(text ? text->c_str() : nullptr);
        detail::check(cvarkit_commit(vars_.data(), texts.data(), vars_.size(), guard));
    }
    std::vector<const cvarkit_var *> vars_;
    std::vector<std::optional<std::string>> texts_;
};

namespace detail {

/// What a `Var` and a `Handle` can both do. A value may also be given as text.
template <class Self> struct Writes {
    template <class V> void set(const V &value) const { Transaction().set(self(), value).commit(); }
    /// Until the guard is destroyed.
    template <class V> Guard set_scoped(const V &value) const {
        return Transaction().set(self(), value).commit_scoped();
    }
    /// Returns to the start-up value, or in a child to its parent's.
    void reset() const { check(cvarkit_reset(self().c_handle())); }
    void freeze() const { check(cvarkit_freeze(self().c_handle())); }
    /// Calls `changed` after each change, until the guard is destroyed. What it throws is printed.
    Guard watch(std::function<void()> changed) const {
        using Function = std::function<void()>;
        auto call = [](const cvarkit_var *, void *data) noexcept {
            try {
                (*static_cast<Function *>(data))();
            } catch (...) {
                std::fputs("cvarkit: warning: a watcher threw an exception\n", stderr);
            }
        };
        auto release = [](void *data) noexcept { delete static_cast<Function *>(data); };
        auto function = std::make_unique<Function>(std::move(changed));
        uint64_t number = cvarkit_watch(self().c_handle(), call, function.get(), release);
        if (!number) throw Error(CVARKIT_FAILED);
        (void)function.release();
        return {number, cvarkit_unwatch};
    }

  private:
    const Self &self() const { return static_cast<const Self &>(*this); }
};

}  // namespace detail

template <class T> class Var;

/// A variable in one registry. It keeps a child alive, and must not outlive its `Var`.
template <class T> class Handle : public detail::Writes<Handle<T>> {
  public:
    typename detail::Type<T>::Read get() const { return detail::read<T>(cell_, var_, declared_->labels_); }
    const cvarkit_var *c_handle() const { return var_; }

  private:
    friend class Transaction;
    friend class Var<T>;
    template <class V> std::optional<std::string> to_text(const V &value) const { return declared_->to_text(value); }
    Handle(const Var<T> &declared, const cvarkit_var *var, std::shared_ptr<const cvarkit_child> child)
        : cell_(detail::checked(cvarkit_cell_of(var))), var_(var), declared_(&declared), child_(std::move(child)) {}
    const cvarkit_cell *cell_;
    const cvarkit_var *var_;
    const Var<T> *declared_;
    std::shared_ptr<const cvarkit_child> child_;
};

/// A variable of the global registry, meant to be a static. A bad setting leaves it at its default,
/// and is printed and listed in `problems()`. An unsound declaration throws at its first use.
template <class T> class Var : public detail::Writes<Var<T>> {
  public:
    template <class V, class... Attributes>
    Var(const std::string &name, const V &default_value, const std::string &description, const Attributes &...attributes) {
        catalog_ = "{\"format\":1,\"cvars\":[{\"type\":" + detail::Type<T>::json() + detail::key("name", name).json +
                   detail::key("description", description).json;
        (add(name, attributes), ...);
        if (auto text = to_text(default_value)) catalog_ += detail::key("default", *text).json;
        catalog_ += "}]}";
        if (misfit_.empty()) cvarkit_declare_static(catalog_.c_str(), nullptr);
    }

    typename detail::Type<T>::Read get() const {
        const cvarkit_cell *cell = cell_.load(std::memory_order_acquire);
        if (__builtin_expect(!cell, 0)) return get_first();
        return detail::read<T>(cell, detail::Type<T>::is_word ? nullptr : c_handle(), labels_);
    }
    /// For a tight loop, which then need not ask each time whether this is the first use.
    Handle<T> handle() const { return {*this, c_handle(), nullptr}; }
    Handle<T> in(const Child &child) const {
        return {*this, detail::checked(cvarkit_child_var(child.c_handle(), c_handle())), child.child_};
    }
    const cvarkit_var *c_handle() const {
        if (!cell_.load(std::memory_order_acquire)) {
            if (!misfit_.empty()) throw Error(CVARKIT_FAILED, misfit_);
            const cvarkit_var *var = nullptr;
            detail::check(cvarkit_declare_static(catalog_.c_str(), &var));
            var_.store(var, std::memory_order_relaxed);
            cell_.store(cvarkit_cell_of(var), std::memory_order_release);
        }
        return var_.load(std::memory_order_relaxed);
    }

  private:
    friend class Handle<T>;
    friend class Transaction;
    template <class V> std::optional<std::string> to_text(const V &value) const { return detail::to_text<T>(value, labels_); }
    [[gnu::cold, gnu::noinline]] typename detail::Type<T>::Read get_first() const { return handle().get(); }
    void add(const std::string &name, const Attribute &attribute) {
        catalog_ += attribute.json;
        labels_.insert(labels_.end(), attribute.labels.begin(), attribute.labels.end());
        if (std::string why = detail::misfit<T>(attribute); !why.empty()) misfit_ = name + ": " + why;
        if (attribute.has_numbers && !std::is_same_v<T, Mask>) {
            std::string numbers;
            for (const Label &label : attribute.labels) numbers += ',' + detail::digits(label.number);
            catalog_ += ",\"numbers\":[" + numbers.erase(0, 1) + ']';
        }
    }
    mutable std::atomic<const cvarkit_cell *> cell_{nullptr};
    mutable std::atomic<const cvarkit_var *> var_{nullptr};
    std::string catalog_, misfit_;
    std::vector<Label> labels_;
};

/// Adds settings files and `--cfg` arguments to the environment. Call it before any variable is used.
inline void configure(const std::vector<std::string> &files, const std::vector<std::string> &cfg = {}) {
    std::vector<const char *> texts;
    for (const auto *list : {&files, &cfg})
        for (const auto &text : *list) texts.push_back(text.c_str());
    detail::check(cvarkit_configure(texts.data(), files.size(), texts.data() + files.size(), cfg.size(), false));
}

/// The bad settings that were passed over, a line each.
inline std::string problems() { return detail::take(cvarkit_problems()); }

}  // namespace cvarkit

#endif
