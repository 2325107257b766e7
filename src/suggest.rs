//! Finding the word that somebody meant to type.

use crate::limits;

/// The candidate nearest to `typed`, ignoring case and the choice between `-` and `_`,
/// with its distance in edits. Of equals, the first wins.
pub fn nearest<S: AsRef<str>>(
    typed: &str,
    candidates: impl IntoIterator<Item = S>,
    most_edits: usize,
) -> Option<(S, usize)> {
    if typed.len() > limits::NAME_BYTES {
        return None;
    }
    let fold = |word: &str| word.to_ascii_uppercase().replace('-', "_");
    let typed = fold(typed);
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(typed.len()) <= most_edits)
        .map(|candidate| {
            let edits = strsim::osa_distance(&typed, &fold(candidate.as_ref()));
            (candidate, edits)
        })
        .filter(|(_, edits)| *edits <= most_edits)
        .min_by_key(|(_, edits)| *edits)
}

/// The candidate worth offering as "did you mean": at most a third of `typed` differs.
pub fn similar<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    nearest(typed, candidates, (typed.len() / 3).clamp(1, 6)).map(|(word, _)| word)
}

/// Like [`similar`], but `WARNING` also means `WARN`, and `LIB_NET` means `NET`.
pub fn label<'a>(typed: &str, labels: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
    let upper = typed.to_ascii_uppercase();
    let is_an_end = |label: &&str| {
        let label = label.to_ascii_uppercase();
        (label.len() > 3 && upper.starts_with(&label) && !upper.contains('_'))
            || upper.split_once('_').is_some_and(|(_, rest)| rest == label)
    };
    similar(typed, labels.clone())
        .or_else(|| labels.filter(is_an_end).max_by_key(|label| label.len()))
}
