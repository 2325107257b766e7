//! The memory that readers read.
//!
//! A scalar is one atomic word, so a read is one load and cannot tear. Any other value sits behind
//! an `ArcSwap`, and the word counts its versions for [`Cached`](crate::Cached) readers. Callers
//! serialise writes.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use arc_swap::ArcSwapOption;

use super::{Kind, Type, Value};

/// The word of an unset scalar: NaN as a float, and out of range for all but 64-bit integers.
pub const UNSET: u64 = 0x7FF8_C0DE_0000_0001;

/// The word has its cache line to itself wherever this lies, so that writes to a neighbour do not
/// slow its readers. Padding does that in half the memory that an aligned allocation takes.
#[derive(Default)]
#[repr(C)]
pub struct Store {
    _before: [u64; 7],
    word: AtomicU64,
    /// Tells the 64-bit integer that equals [`UNSET`] from no value.
    unset_is_a_number: AtomicBool,
    shared: ArcSwapOption<Value>,
    _after: [u64; 3],
}

impl Store {
    /// Publishes a value that conforms to `ty`.
    #[inline]
    pub fn set(&self, ty: &Type, value: &Value) {
        let word = match *value {
            Value::Bool(value) => value.into(),
            Value::Int(value) => value as u64,
            Value::Float(value) => value.to_bits(),
            Value::Enum(ref choice) => choice.position.into(),
            _ if ty.is_scalar() => UNSET,
            _ => {
                self.shared.store(Some(Arc::new(value.clone())));
                self.word().wrapping_add(1)
            }
        };
        if word == UNSET {
            self.unset_is_a_number.store(matches!(value, Value::Int(_)), Release);
        }
        self.word.store(word, Release);
    }

    #[inline]
    pub fn word(&self) -> u64 {
        self.word.load(Acquire)
    }

    /// The word of an optional scalar. Only `wide` types can hold a number that equals [`UNSET`].
    #[inline]
    pub fn optional_word(&self, wide: bool) -> Option<u64> {
        match self.word() {
            // The flag is stored first, so it may belong to a write whose word is still on its way.
            UNSET if wide && self.unset_is_a_number.load(Acquire) => Some(self.word())
                .filter(|word| *word != UNSET || self.unset_is_a_number.load(Acquire)),
            UNSET => None,
            word => Some(word),
        }
    }

    /// Looks at a value that is not a scalar.
    #[inline]
    pub fn with_shared<R>(&self, look: impl FnOnce(&Value) -> R) -> R {
        look(self.shared.load().as_deref().unwrap_or(&Value::Unset))
    }

    pub fn get(&self, ty: &Type) -> Value {
        if !ty.is_scalar() {
            return self.with_shared(Value::clone);
        }
        self.optional_word(true).map_or(Value::Unset, |word| match ty.kind {
            Kind::Bool => Value::Bool(word != 0),
            Kind::Float => Value::Float(f64::from_bits(word)),
            Kind::Enum => Value::Enum(ty.choices[word as usize].clone()),
            _ if ty.width.signed => Value::Int((word as i64).into()),
            _ => Value::Int(word.into()),
        })
    }
}
