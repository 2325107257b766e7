//! The ways in which a rank can lay out and describe the same run of ints.

use crate::attach::real::{Real, Word, at};

/// Fills what no call may touch: the gaps between values, and a margin on either side.
pub const UNTOUCHED: i32 = -1;
pub const MARGIN: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Layout {
    /// So many of `MPI_INT`.
    Plain,
    /// One item of a contiguous type.
    Whole,
    /// One item of a vector of every other int.
    Strided,
    /// Items of one int each, with a gap before it.
    Shifted,
}

impl Layout {
    /// Where the value with this number lies, in ints from the buffer's start.
    pub fn position(self, number: usize) -> usize {
        match self {
            Self::Plain | Self::Whole => number,
            Self::Strided => 2 * number,
            Self::Shifted => 2 * number + 1,
        }
    }

    pub fn is_one_item(self) -> bool {
        matches!(self, Self::Whole | Self::Strided)
    }

    /// A buffer with room for `room` values, of which the first are given. It starts at [`MARGIN`].
    pub fn buffer(self, room: usize, values: impl Iterator<Item = i32>) -> Vec<i32> {
        let mut buffer = vec![UNTOUCHED; self.position(room) + 2 * MARGIN];
        for (number, value) in values.enumerate() {
            buffer[MARGIN + self.position(number)] = value;
        }
        buffer
    }

    /// The count and datatype of a block of `ints`. The type lives as long as the job.
    pub fn describe(self, real: &Real, ints: usize) -> Result<[Word; 2], String> {
        // Empty types are left out. MPICH's own choices hang on them, and we steer no empty call.
        if ints == 0 {
            return Ok([0, self.describe(real, 1)?[1]]);
        }
        let (mut inner, mut datatype, mut one_int_in): (Word, Word, [i32; 1]) = (0, 0, [1]);
        let resize = real.named("MPI_Type_create_resized")?;
        // SAFETY: these are the constructors' arguments, and each type is made before its use.
        let code = unsafe {
            let made = match self {
                Self::Plain => return Ok([ints, real.int]),
                Self::Whole => {
                    real.named("MPI_Type_contiguous")?.call([ints, real.int, at(&mut datatype)])
                }
                Self::Strided => {
                    real.named("MPI_Type_vector")?.call([ints, 1, 2, real.int, at(&mut inner)])
                        | resize.call([inner, 0, 8 * ints, at(&mut datatype)])
                }
                Self::Shifted => {
                    let arguments = [1, 1, at(&mut one_int_in), real.int, at(&mut inner)];
                    real.named("MPI_Type_create_indexed_block")?.call(arguments)
                        | resize.call([inner, 0, 8, at(&mut datatype)])
                }
            };
            made | real.named("MPI_Type_commit")?.call([at(&mut datatype)])
        };
        if code != 0 {
            return Err(format!("it cannot make a {self} type"));
        }
        Ok([if self.is_one_item() { 1 } else { ints }, datatype])
    }
}
