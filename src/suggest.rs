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
