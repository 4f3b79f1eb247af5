//! The kept draws, as they accumulate.

use std::ops::Range;

use plausi_core::{DensityError, Draws, LayoutError, LogDensity, Variable};

use crate::{Chains, Error, Halt, Point, Report};

/// Which numbers are stored for each draw: the position, or the values of the chosen variables.
pub(crate) struct Layout<'a> {
    density: &'a dyn LogDensity,
    chosen: Option<Vec<(Variable, Range<usize>)>>,
    /// The elements of all the density's variables.
    elements: usize,
}

impl<'a> Layout<'a> {
    pub fn new(density: &'a dyn LogDensity, keep: Option<&[String]>) -> Result<Self, Error> {
        let (variables, mut elements) = (density.variables(), 0);
        let is_known = |name: &&String| variables.iter().any(|variable| variable.name == **name);
        if let Some(name) = keep.into_iter().flatten().find(|name| !is_known(name)) {
            return Err(Error::setting("variables to keep", LayoutError::UnknownName(name.clone())));
        }
        let mut chosen = Vec::new();
        for variable in variables {
            let range = elements..elements + variable.shape.size();
            elements = range.end;
            if keep.is_some_and(|keep| keep.contains(&variable.name)) {
                chosen.push((variable, range));
            }
        }
        let layout = Layout { density, chosen: keep.map(|_| chosen), elements };
        if layout.width() == 0 {
            Err(Error::setting("variables to keep", "they have no elements"))
        } else {
            Ok(layout)
        }
    }

    /// The numbers in one stored row.
    pub fn width(&self) -> usize {
        self.chosen
            .as_ref()
            .map_or(self.density.dim(), |chosen| chosen.iter().map(|(_, range)| range.len()).sum())
    }

    /// The numbers that one draw takes in a result.
    pub fn footprint(&self) -> usize {
        if self.chosen.is_some() { self.width() } else { self.width() + self.elements }
    }

    /// Some of every chain's draws.
    pub fn draws(&self, records: &[Record], range: Range<usize>) -> Result<Draws, DensityError> {
        let width = self.width();
        let rows: Vec<&[f64]> =
            records.iter().map(|record| &record.rows[range.start * width..range.end * width]).collect();
        let rows = rows.concat();
        let Some(chosen) = &self.chosen else {
            return Draws::from_positions(self.density, records.len(), rows);
        };
        let columns =
            (0..width).map(|column| rows.iter().skip(column).step_by(width).copied().collect::<Vec<_>>());
        Ok(Draws::from_columns(
            chosen.iter().map(|(variable, _)| variable.clone()).collect(),
            records.len(),
            columns,
        )?)
    }
}

/// One chain's kept draws.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Record {
    rows: Vec<f64>,
    /// Positions that have not yet become rows, in the coordinates that the chain moves in.
    pending: Vec<f64>,
    pub reports: Vec<Report>,
    pub log_densities: Vec<f64>,
    pub tally: Tally,
}

/// Counts over all transitions, kept or thinned away.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Tally {
    pub transitions: u64,
    pub divergent: u64,
    pub blocked: u64,
    pub saturated: u64,
}

impl Tally {
    pub fn of(records: &[Record]) -> Tally {
        let sum = |count: fn(&Tally) -> u64| records.iter().map(|record| count(&record.tally)).sum();
        Tally {
            transitions: sum(|tally| tally.transitions),
            divergent: sum(|tally| tally.divergent),
            blocked: sum(|tally| tally.blocked),
            saturated: sum(|tally| tally.saturated),
        }
    }
}

impl Record {
    #[inline]
    pub fn observe(&mut self, point: &Point, report: &Report, thin: usize) {
        self.tally.transitions += 1;
        self.tally.divergent += u64::from(report.divergent);
        self.tally.blocked += u64::from(report.blocked);
        self.tally.saturated += u64::from(report.saturated);
        if self.tally.transitions == (self.reports.len() as u64 + 1) * thin as u64 {
            self.pending.extend_from_slice(point.position());
            self.reports.push(*report);
            self.log_densities.push(point.log_density());
        }
    }

    /// Turns the pending positions into rows.
    pub fn settle(&mut self, layout: &Layout, chains: &Chains) -> Result<(), Halt> {
        chains.to_original(&mut self.pending)?;
        match &layout.chosen {
            None => self.rows.extend_from_slice(&self.pending),
            Some(chosen) => {
                let mut values = Vec::new();
                layout.density.constrain(&self.pending, &mut values)?;
                let expected = self.pending.len() / layout.density.dim() * layout.elements;
                LayoutError::check_length("what `constrain` gave", expected, values.len())?;
                for row in values.chunks(layout.elements) {
                    chosen.iter().for_each(|(_, range)| self.rows.extend_from_slice(&row[range.clone()]));
                }
            }
        }
        self.pending.clear();
        Ok(())
    }

    /// Whether a settled record that was read from outside is whole, and has from `least` to `most` draws.
    pub fn fits(&self, layout: &Layout, thin: usize, least: usize, most: usize) -> bool {
        let length = self.reports.len();
        (least..=most).contains(&length)
            && self.pending.is_empty()
            && self.log_densities.len() == length
            && self.rows.len() == length * layout.width()
            && self.tally.transitions / thin as u64 == length as u64
    }
}
