//! `check` counts all that it did not look at.
