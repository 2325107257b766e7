//! Channels and chunk sizes for the shipped platforms, in integers alone.

use super::{Algorithm, Collective, Platform, Protocol};

const MIB: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Communicator {
    pub platform: Option<Platform>,
    pub ranks: u64,
    pub nodes: u64,
}

/// Halves `chunk` for as long as it is above `floor` and `bytes` make fewer than `wanted_tenths`
/// tenths of such chunks.
fn shrink(mut chunk: u64, floor: u64, bytes: u64, wanted_tenths: u64) -> u64 {
    while chunk > floor && (bytes / chunk).saturating_mul(10) < wanted_tenths {
        chunk /= 2;
    }
    chunk
}

impl Communicator {
    fn is(&self, platform: Platform, ranks_per_node: u64) -> bool {
        self.platform == Some(platform)
            && self.nodes > 0
            && self.nodes.checked_mul(ranks_per_node) == Some(self.ranks)
    }

    /// The channels for a choice of the shipped tables, where the platform has a rule.
    pub fn channels(&self, algorithm: Algorithm, protocol: Protocol, bytes: u64) -> Option<u16> {
        match (algorithm, protocol) {
            _ if bytes > 32 * MIB => None,
            (Algorithm::Pat, Protocol::Simple) if self.is(Platform::P6B200, 1) => [1, 2]
                .into_iter()
                .find(|channels| bytes <= self.nodes.saturating_mul(u64::from(*channels) << 16)),
            (Algorithm::Tree, Protocol::Ll128)
                if self.is(Platform::P6B200, 8) && bytes >= 4 * MIB =>
            {
                // The depth of the tree's pipeline, log2(nodes) + 1.8, in tenths.
                let steps = 10 * u64::from(self.nodes.ilog2()) + 18;
                let chunk = |channels: &u16| {
                    let share = bytes / u64::from(*channels);
                    shrink(shrink(576_000, 131_072, share, 8 * steps), 32_768, share, 2 * steps)
                };
                [16, 24, 32].into_iter().max_by_key(chunk)
            }
            _ => None,
        }
    }

    /// The largest step of the platform's ladder that still fills the pipeline. `docs/tuner.md`
    /// says which of these figures are the reference's.
    pub fn chunk_size(
        &self,
        collective: Collective,
        algorithm: Algorithm,
        protocol: Protocol,
        bytes: u64,
    ) -> Option<u64> {
        match (collective, algorithm, protocol) {
            _ if !self.is(Platform::P5en, 1) => None,
            (Collective::Allreduce, Algorithm::Tree, Protocol::Ll128) => {
                let depth = 1 + u64::from(self.nodes.ilog2());
                let ladder = [
                    (288_000, 2 * depth * depth),
                    (144_000, 2 * depth),
                    (72_000, depth),
                    (36_000, 2),
                    (18_000, 0),
                ];
                ladder
                    .into_iter()
                    .find(|(chunk, wanted)| bytes / chunk >= *wanted)
                    .map(|(chunk, _)| chunk)
            }
            (Collective::Allgather, Algorithm::Pat, Protocol::Simple) => {
                const STEPS_IN_FLIGHT: u64 = 8;
                Some(shrink(
                    if self.nodes < 16 { MIB } else { MIB / 2 },
                    32 << 10,
                    bytes,
                    10 * STEPS_IN_FLIGHT,
                ))
            }
            _ => None,
        }
    }
}
