//! Files that a template engine fills in before anything runs them.

/// Whether it has a gap for a template engine or a person to fill, such as `{{ x }}` or `<size>`.
pub fn has_placeholder(text: &str) -> bool {
    let encloses_a_word = |(open, close): (&str, &str)| {
        let mut rests = text.split(open).skip(1);
        rests.any(|rest| rest.starts_with(char::is_alphabetic) && rest.contains(close))
    };
    let is_between = |mark: &str| {
        text.strip_prefix(mark)
            .and_then(|rest| rest.strip_suffix(mark))
            .is_some_and(|w| !w.is_empty())
    };
    text.contains("{{")
        || [("{", "}"), ("<", ">"), ("@[", "]")].into_iter().any(encloses_a_word)
        || ["@", "%", "__"].into_iter().any(is_between)
}
