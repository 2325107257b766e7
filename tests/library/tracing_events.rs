//! What the registry tells `tracing`.

use std::sync::Arc;

use crate::fixture::{assert_says, every, file};

#[test]
fn overrides_writes_and_refusals_are_traced_without_secrets() {
    let log = file("");
    let subscriber = tracing_subscriber::fmt()
        .with_ansi(false)
        .with_writer(Arc::new(log.reopen().unwrap()))
        .finish();
    // With a single subscriber, tracing lets another test's thread decide that a call site is off.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    tracing::subscriber::with_default(subscriber, || {
        let (_, all) = every(&[("T_NTHREADS", "2"), ("T_THREADS", "3"), ("T_PIN", "4711")]);
        all.threads.set(4).unwrap();
        all.threads.set(99).unwrap_err();
        all.pin.set(4712).unwrap();
    });
    let log = std::fs::read_to_string(log.path()).unwrap();
    let expected = [
        r#"set at start-up variable="T_THREADS" value="3" origin=environment T_THREADS"#,
        r#"overridden variable="T_THREADS" value="2""#,
        "is old; use T_THREADS",
        r#"written variable="T_THREADS" previous="3" value="4""#,
        r#"WARN cvarkit: refused variable="T_THREADS""#,
        r#"written variable="T_PIN" previous="<redacted>" value="<redacted>""#,
    ];
    assert_says(&log, &expected);
    assert!(!log.contains("\"471"));
}
