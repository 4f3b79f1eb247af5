//! Reads the examples' tables. `README.md`, beside them, has their sources and licences.

use std::collections::HashMap;

/// Columns of numbers, by name.
pub type Table = HashMap<String, Vec<f64>>;

/// The columns of a CSV text with a header.
pub fn read(text: &str) -> csv::Result<Table> {
    let mut table = Table::new();
    for row in csv::Reader::from_reader(text.as_bytes()).deserialize::<HashMap<String, f64>>() {
        for (name, value) in row? {
            table.entry(name).or_default().push(value);
        }
    }
    Ok(table)
}
