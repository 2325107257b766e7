//! Other vendors' settings are no errors.
