//! The CSV rules of NCCL's example tuner. Each becomes a table of one region.

use csv::StringRecord;

use super::labels;
use super::tables::{Outcome, Region, Shape, Table};
use crate::source::text::TextFile;
use crate::value::{number, quoted};

const COLUMNS: &str =
    "collective,min_bytes,max_bytes,algorithm,protocol,channels,nodes,ranks[,numPipeOps[,regBuff]]";

fn rule(fields: &[&str]) -> Result<Table, String> {
    let [collective, min, max, algorithm, protocol, ref counts @ ..] = *fields else {
        return Err(format!("write {COLUMNS}"));
    };
    if !(3..=5).contains(&counts.len()) {
        return Err(format!("it has {} fields; write {COLUMNS}", fields.len()));
    }
    let size = |text| {
        number::parse_size(text)
            .map(|bytes| bytes as u64)
            .map_err(|fault| format!("the size {} {}", quoted(text), fault.reason))
    };
    let count = |column: usize, what: &str, least: u32, most: u32| match counts.get(column).copied()
    {
        None | Some("-1") => Ok(None),
        Some(text) => (text.parse().ok().filter(|count| (least..=most).contains(count)).map(Some))
            .ok_or_else(|| {
                format!("{what} is {}, and must be -1 or from {least} to {most}", quoted(text))
            }),
    };
    let collective = labels::parse("collective", collective)?;
    let outcome = Outcome {
        algorithm: labels::parse("algorithm", algorithm)?,
        protocol: labels::parse("protocol", protocol)?,
        channels: count(0, "channels", 1, u16::MAX.into())?.map(|channels| channels as u16),
        pipe_ops: count(3, "numPipeOps", 0, u32::MAX)?,
        registered: count(4, "regBuff", 0, 1)?.map(|flag| flag == 1),
    };
    Ok(Table {
        platform: None,
        collective,
        ranks_per_node: None,
        nodes: count(1, "nodes", 1, u32::MAX)?.map(Into::into),
        ranks: count(2, "ranks", 1, u32::MAX)?.map(Into::into),
        min_nodes: 0,
        regions: vec![Region { outcome, shape: Shape::bytes(size(min)?, size(max)?)? }],
    })
}

/// Titles and headers have no number where a rule has its sizes, and name no collective.
fn is_heading(fields: &[&str]) -> bool {
    let is_number = |field: &&str| number::parse_size(field).is_ok();
    !fields.iter().skip(1).take(2).any(is_number)
        && labels::parse::<super::Collective>("", fields[0]).is_err()
}

pub fn parse(file: &TextFile) -> Result<Vec<Table>, String> {
    let (mut tables, mut has_heading) = (Vec::new(), false);
    file.for_each_csv_row(|record: &StringRecord, line| {
        let mut fields: Vec<&str> = record.iter().skip_while(|field| field.is_empty()).collect();
        fields.truncate(
            fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1),
        );
        if tables.is_empty() && is_heading(&fields) {
            has_heading = true;
            return Ok(());
        }
        rule(&fields)
            .map(|table| tables.push(table))
            .map_err(|why| format!("{}:{line}: {why}", file.name))
    })?;
    if tables.is_empty() && has_heading {
        return Err(format!("{}: has no rule; write {COLUMNS}", file.name));
    }
    Ok(tables)
}
