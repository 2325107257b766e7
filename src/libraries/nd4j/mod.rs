//! ND4J's native library.

mod reading;

use super::reading::plain_text;
use super::{Channel, Definition, Library, NameUse, Reading, Table, built_ins, own_names_only};
use crate::spec::Role;
use crate::{Spec, Value};

pub struct Nd4j;

fn has_env_name(spec: &Spec) -> bool {
    spec.category() != "PRINT"
}

impl Library for Nd4j {
    fn name(&self) -> &'static str {
        "nd4j"
    }

    fn title(&self) -> &'static str {
        "ND4J"
    }

    fn prefixes(&self) -> &'static [&'static str] {
        &["ND4J_", "SD_"]
    }

    fn other_prefixes(&self) -> &'static [&'static str] {
        &["OMP_NUM_THREADS", "CUDA_PATH"]
    }

    fn load(&self) -> Table {
        Table::new(Vec::new(), built_ins("ND4J"))
    }

    fn common(&self) -> &'static [&'static str] {
        &["ND4J_DEBUG", "ND4J_TRITON_CACHE_DIR", "SD_MAX_DEVICE_BYTES", "SD_MAX_THREADS"]
    }

    fn name_use(&self, definition: &Definition, name: &str, _: Role, channel: Channel) -> NameUse {
        match has_env_name(&definition.spec) {
            true => own_names_only(&definition.spec, name, channel),
            false => NameUse::LeavesToCvarkit,
        }
    }

    fn read(&self, definition: &Definition, text: &str) -> Reading {
        reading::read(&definition.spec, text)
    }

    fn text_for(&self, spec: &Spec, value: &Value) -> Result<Option<String>, String> {
        match value {
            _ if !has_env_name(spec) => Err("ND4J reads it from no environment name".into()),
            Value::Bool(false) if reading::tests_presence(spec) => Ok(None),
            Value::Mask(mask) if mask.bits() == 0 => Ok(Some("NONE".into())),
            _ => Ok(Some(plain_text(spec, value))),
        }
    }

    /// This is no constraint of the variables themselves, since `OMP_NUM_THREADS` beside a smaller
    /// `SD_MAX_THREADS` is a sound way to run.
    fn lowers(&self) -> &'static [(&'static str, &'static str)] {
        &[("SD_MASTER_THREADS", "SD_MAX_THREADS")]
    }
}
