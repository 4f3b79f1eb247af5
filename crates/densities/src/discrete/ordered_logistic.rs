//! The ordered logistic distribution, of McCullagh's proportional-odds model (1980).

use plausi_math::{Argument, Real};

use super::table::{Table, from_table};
use crate::composite::sampled_by_draw;
use crate::error::Named;
use crate::plumbing::scalar;
use crate::{Component, Describe, Description, Domain, Numbers, ParameterError, Tail, Univariate, formulas};

/// The number of cutpoints that lie below `location` plus standard logistic noise.
#[derive(Clone, Debug)]
pub struct OrderedLogistic<L = f64, C = Vec<f64>> {
    location: L,
    cutpoints: C,
    table: Table,
}

/// The cuts below and above a category.
fn cuts(cutpoints: &[f64], category: usize) -> [f64; 2] {
    let lower = category.checked_sub(1).map_or(f64::NEG_INFINITY, |index| cutpoints[index]);
    [lower, cutpoints.get(category).copied().unwrap_or(f64::INFINITY)]
}

impl<L: Argument, C: Argument> OrderedLogistic<L, C> {
    /// From increasing cutpoints, one fewer than the categories.
    pub fn new(location: L, cutpoints: C) -> Result<Self, ParameterError> {
        Named("OrderedLogistic", "location").within(&location, Domain::Real)?;
        let (named, mut table) = (Named("OrderedLogistic", "cutpoints"), Table::default());
        if let Some(points) = named.vector(&cutpoints)? {
            named.each_in(points, Domain::Real)?;
            named.require(points.is_sorted_by(|a, b| a < b), "increase")?;
            if let Some(location) = scalar(&location) {
                let log_mass = |[lower, upper]: [f64; 2]| formulas::ordered_logistic(location, lower, upper);
                table =
                    Table::new((0..=points.len()).map(|category| log_mass(cuts(points, category))).collect());
            }
        }
        Ok(OrderedLogistic { location, cutpoints, table })
    }
}

impl<C: Numbers> OrderedLogistic<f64, C> {
    /// The partials of the log mass of the categories from the first to the last given.
    fn partials_of(&self, categories: Option<[usize; 2]>) -> Vec<f64> {
        let points = self.cutpoints.elements();
        let mut partials = vec![0.0; points.len() + 2];
        if let Some([first, last]) = categories {
            let (lower, upper) = (cuts(points, first)[0], cuts(points, last)[1]);
            let (below, above) = ((lower - self.location).sigmoid(), (self.location - upper).sigmoid());
            let squeeze = (upper - lower).exp_m1().recip();
            partials[1] = below - above;
            if first > 0 {
                partials[first + 1] = -below - squeeze;
            }
            if last < points.len() {
                partials[last + 2] = above + squeeze;
            }
        }
        partials
    }
}

impl<C: Numbers> Univariate for OrderedLogistic<f64, C> {
    from_table!();

    fn partials(&self, x: f64) -> Vec<f64> {
        self.partials_of(self.table.category(x).map(|category| [category; 2]))
    }

    fn log_tail_partials(&self, tail: Tail, x: f64) -> Vec<f64> {
        let side = |last| if tail == Tail::Lower { [0, last] } else { [last + 1, self.table.logs.len() - 1] };
        self.partials_of(self.table.split(x).map(side))
    }
}

sampled_by_draw!([C: Numbers] OrderedLogistic<f64, C>);

impl<L: Argument, C: Argument> Component for OrderedLogistic<L, C> {
    fn numeric(&self) -> Option<Box<dyn Univariate>> {
        Some(Box::new(
            OrderedLogistic::new(scalar(&self.location)?, self.cutpoints.numbers()?.1.to_vec()).ok()?,
        ))
    }
}

impl<A, L: Into<A>, C: Into<A>> Describe<A> for OrderedLogistic<L, C> {
    fn describe(self) -> Result<Description<A>, ParameterError> {
        Ok(Description::OrderedLogistic { location: self.location.into(), cutpoints: self.cutpoints.into() })
    }
}
