//! Names that hold a secret, though nobody has declared so.

use super::REDACTED;

#[rustfmt::skip]
const SECRET_WORDS: &[&str] = &[
    "AUTH", "AUTHORIZATION", "COOKIE", "CRED", "CREDENTIAL", "CREDENTIALS", "CREDS", "JWT", "KEYS",
    "PSK", "SECRETS", "WEBHOOK",
];
/// These count at the end of a longer word too, as in `PGPASSWORD` and `accessToken`.
const SECRET_ENDINGS: &[&str] =
    &["KEY", "PASSCODE", "PASSPHRASE", "PASSWD", "PASSWORD", "SECRET", "TOKEN"];
/// InfiniBand's partition, queue and memory keys are no secrets.
const PLAIN_KEYS: &[&str] = &["LKEY", "MKEY", "PKEY", "QKEY", "RKEY", "HOTKEY", "MONKEY"];
/// Only after one of these are several tokens a service's, and not a model's.
const TOKEN_OWNERS: &[&str] = &["ACCESS", "API", "AUTH", "HF"];
/// Elsewhere in a name these are a compiler's pass, NCCL's algorithm PAT, and so on.
const SECRET_LAST_WORDS: &[&str] = &["CERT", "PASS", "PAT", "PW", "PWD", "SIG", "SIGNATURE"];
/// After one of these, a token is a model's, a key is a table's and a pass is a compiler's.
#[rustfmt::skip]
const PLAIN_QUALIFIERS: &[&str] = &[
    "BACKWARD", "BOS", "CACHE", "CLS", "EOS", "FIRST", "FORWARD", "FUSION", "INPUT", "LABEL",
    "MASK", "MAX", "MIN", "MR", "NUM", "OUTPUT", "PAD", "PER", "PRNG", "PROMPT", "PROV", "PUBLIC",
    "RNG", "SEP", "SORT", "STOP", "TEXT", "UNK",
];
/// A name that ends so tells something about a secret, and does not hold it.
#[rustfmt::skip]
const PLAIN_LAST_WORDS: &[&str] = &[
    "BACKEND", "COUNT", "DIR", "ENDPOINT", "FILE", "FORMAT", "HOST", "LEN", "LENGTH", "LIMIT",
    "METHOD", "MODE", "NAME", "PATH", "PORT", "PREFIX", "SIZE", "SOCK", "TIMEOUT", "TYPE",
];
/// Switches, and what stands for a value in our own messages.
const PLAIN_TEXTS: &[&str] =
    &["", "0", "1", "true", "false", "yes", "no", "on", "off", "...", "value"];

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn is_secret_word(word: &str) -> bool {
    let is_ending = |ending: &&str| {
        let start = word.len().saturating_sub(ending.len());
        word.get(start..).is_some_and(|end| end.eq_ignore_ascii_case(ending))
    };
    is_among(word, SECRET_WORDS)
        || (SECRET_ENDINGS.iter().any(is_ending) && !is_among(word, PLAIN_KEYS))
}

/// Whether all of `text` is a secret, to judge by its name. Whole words count, so
/// `TOKENIZERS_PARALLELISM`, `NVTE_BYPASS_X` and `NCCL_IB_PKEY` hold none.
pub fn is_secret(name: &str, text: &str) -> bool {
    let words = || name.split(['_', '-', '.', '/']).filter(|word| !word.is_empty());
    let stems = || words().map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit()));
    let Some(last) = stems().rfind(|word| !word.is_empty()) else { return false };
    // The shell's own `PWD` is a folder.
    let ends_as_secret =
        is_secret_word(last) || (is_among(last, SECRET_LAST_WORDS) && name != "PWD");
    let is_named = |(before, word): (&str, &str)| {
        let are_tokens = word.eq_ignore_ascii_case("TOKENS") && is_among(before, TOKEN_OWNERS);
        (is_secret_word(word) || are_tokens || (word == last && ends_as_secret))
            && (!is_among(before, PLAIN_QUALIFIERS) || !has_plain_meaning(word))
    };
    let is_count = || !ends_as_secret && text.len() < 8 && text.parse::<f64>().is_ok();
    [""].into_iter().chain(stems()).zip(stems()).any(is_named)
        && !is_among(last, PLAIN_LAST_WORDS)
        && !is_among(text.trim(), PLAIN_TEXTS)
        && !is_count()
}

fn has_plain_meaning(word: &str) -> bool {
    is_among(word, &["KEY", "KEYS", "PASS", "TOKEN"])
}

/// Whether the text that follows a name is already hidden.
pub fn is_hidden(rest: &str) -> bool {
    rest.trim_start_matches(['"', '\'', '\\']).starts_with(REDACTED)
}
