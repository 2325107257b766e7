//! No output holds a secret.
