//! Misuse of the macro gives a readable error.

#[test]
fn misuse_of_the_macro_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/compile-fail/*.rs");
}
