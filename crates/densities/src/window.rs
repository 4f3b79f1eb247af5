//! The part of a distribution that lies in a closed range: its mass, quantiles and moments.

use std::f64::consts::{LN_2, PI};

use plausi_math::Real;
use plausi_math::special::Chance;

use crate::univariate::before;
use crate::{Range, Tail, Univariate};

/// A closed range, measured in the tail of a distribution that is smaller there.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub range: Range,
    pub log_mass: f64,
    tail: Tail,
    /// Where the tail is read: at the end where it is larger, then at the other.
    points: [f64; 2],
    /// The log of the tail at those points.
    logs: [f64; 2],
}

impl Window {
    /// Stands in where the distribution or a limit is an expression.
    pub(crate) const UNKNOWN: Window = Window {
        range: Range { lower: f64::NAN, upper: f64::NAN, discrete: false },
        log_mass: f64::NAN,
        tail: Tail::Lower,
        points: [f64::NAN; 2],
        logs: [f64::NAN; 2],
    };

    pub(crate) fn new<D: Univariate + ?Sized>(distribution: &D, lower: f64, upper: f64) -> Self {
        let whole = distribution.range();
        let (lower, upper) = if whole.discrete { (lower.ceil(), upper.floor()) } else { (lower, upper) };
        let range = Range { lower: lower.at_least(whole.lower), upper: upper.at_most(whole.upper), ..whole };
        // The lower limit is inside, with any mass that sits on it.
        let before = if lower <= whole.lower { f64::NEG_INFINITY } else { before(distribution, lower) };
        let below = distribution.log_cdf(before);
        let (tail, points, logs) = if below < -LN_2 {
            (Tail::Lower, [upper, before], [distribution.log_cdf(upper), below])
        } else {
            (Tail::Upper, [before, upper], [before, upper].map(|x| distribution.log_survival(x)))
        };
        let log_mass = narrow_mass(distribution, range, logs).unwrap_or_else(|| {
            if logs[0] <= logs[1] { f64::NEG_INFINITY } else { logs[0].log_sub_exp(logs[1]) }
        });
        Window { range, log_mass, tail, points, logs }
    }

    /// Whether the mass has six digits or more: from the tails, or else from a density that is level
    /// enough for quadrature. In a deep valley between two modes it has neither.
    pub(crate) fn is_resolved(&self, distribution: &impl Univariate) -> bool {
        let [first, middle, last] =
            gauss(self.range.lower, self.range.upper).map(|(x, _)| distribution.log_density(x));
        let level = !self.range.discrete && (first - middle).abs() + (last - middle).abs() < 0.2;
        level || self.logs[0] - self.logs[1] > 1e-10 * (1.0 - self.logs[0])
    }

    /// Whether this log share of the window is so small, next to the tail that measures it, that
    /// [`invert`](Window::invert) may lose three digits of it.
    pub(crate) fn is_sliver(&self, log_share: f64) -> bool {
        !self.range.discrete && log_share + self.log_mass < self.logs[0] - 7.0
    }

    /// The derivatives of the log mass: in the lower and upper limits, then as a list whose first
    /// element, the variate's place, is zero.
    pub(crate) fn partials<D: Univariate + ?Sized>(&self, distribution: &D) -> ([f64; 2], Vec<f64>) {
        let [larger, smaller] = self.points.map(|x| distribution.log_tail_partials(self.tail, x));
        let [gain, loss] = self.logs.map(|log| (log - self.log_mass).exp());
        let limits = [gain.chain(larger[0]), -loss.chain(smaller[0])];
        let mut partials: Vec<_> =
            larger.iter().zip(smaller).map(|(&a, b)| gain.chain(a) - loss.chain(b)).collect();
        partials[0] = 0.0;
        (if self.tail == Tail::Lower { [limits[1], limits[0]] } else { limits }, partials)
    }

    /// The point at which one tail of the window holds this log share of its mass.
    pub(crate) fn invert<D: Univariate + ?Sized>(&self, distribution: &D, tail: Tail, log_share: f64) -> f64 {
        let from = |start: f64, log_share: f64| start.log_add_exp(log_share + self.log_mass).at_most(0.0);
        let start = if tail == self.tail { self.logs[1] } else { tail.given(self.tail, self.logs[0]) };
        let x = if tail == self.tail || from(start, log_share) < -LN_2 {
            distribution.inverse_log_tail(tail, from(start, log_share))
        } else {
            distribution.inverse_log_tail(self.tail, from(self.logs[1], log_share.log_1m_exp()))
        };
        x.at_least(self.range.lower).at_most(self.range.upper)
    }

    /// The mean and variance within the window, by a sum or by quadrature of the quantile function.
    pub(crate) fn moments<D: Univariate + ?Sized>(&self, distribution: &D) -> (f64, f64) {
        const MOST_TERMS: f64 = 1e7;
        let at = |tail, log_share| self.invert(distribution, tail, log_share);
        let (centre, first, last) = (at(Tail::Lower, -LN_2), at(Tail::Lower, -60.0), at(Tail::Upper, -60.0));
        // A moment that the whole lacks may be lost in a tail that was cut off. It diverges at an
        // open end only if that power of the quantile grows as fast as its tail shrinks.
        let heavy_ends = |power: f64| {
            let is_heavy = |&(tail, end): &(Tail, f64)| {
                let [near, far] = [-100.0, -200.0].map(|log_share| (at(tail, log_share) - centre).abs());
                end.is_infinite() && (far.is_infinite() || power * (far / near).ln() > 99.0)
            };
            let ends = [(Tail::Lower, self.range.lower), (Tail::Upper, self.range.upper)];
            ends.into_iter().filter(is_heavy).map(|(_, end)| end).reduce(|a, b| a + b)
        };
        if !distribution.mean().is_finite()
            && let Some(mean) = heavy_ends(1.0)
        {
            return (mean, mean.abs());
        }
        let [shift, square] = if self.range.discrete && last - first < MOST_TERMS {
            (0..=(last - first) as usize).map(|step| first + step as f64).fold(
                [0.0; 2],
                |[shift, square], x| {
                    let term = (distribution.log_density(x) - self.log_mass).exp() * (x - centre);
                    [shift + term, square + term * (x - centre)]
                },
            )
        } else {
            let grain = if self.range.discrete { 1.0 } else { centre.abs() * f64::EPSILON };
            let unit = (at(Tail::Upper, -5.0) - at(Tail::Lower, -5.0)).max(grain).max(f64::MIN_POSITIVE);
            // The double-exponential change of variable (Takahasi and Mori, 1974) tames both ends.
            let integrand = |t: f64| {
                let Chance { shares, logs } = Chance::from_logit(PI * t.sinh());
                let x = if t < 0.0 { at(Tail::Lower, logs[0]) } else { at(Tail::Upper, logs[1]) };
                let (weight, distance) = (PI * t.cosh() * shares[0] * shares[1], (x - centre) / unit);
                [weight * distance, weight * distance * distance]
            };
            let panel = |t: f64| {
                refine(&integrand, [t, t + 0.5], [f64::INFINITY; 2], 1e-13 + 0.01 * grain / unit, 30)
            };
            let [shift, square] = (-12..12).map(|step| panel(0.5 * f64::from(step))).fold([0.0; 2], add);
            [shift * unit, square * unit * unit]
        };
        let diverges = !distribution.variance().is_finite() && heavy_ends(2.0).is_some();
        (centre + shift, if diverges { f64::INFINITY } else { (square - shift * shift).at_least(0.0) })
    }
}

/// The nodes and weights of the three-point Gauss rule.
fn gauss(lower: f64, upper: f64) -> [(f64, f64); 3] {
    let (middle, half) = (lower.midpoint(upper), (upper - lower) / 2.0);
    let offset = half * 0.6f64.sqrt();
    [(middle - offset, half * 5.0 / 9.0), (middle, half * 8.0 / 9.0), (middle + offset, half * 5.0 / 9.0)]
}

/// The log mass by quadrature, where the tails nearly cancel and it agrees with what is left of them.
fn narrow_mass<D: Univariate + ?Sized>(
    distribution: &D,
    range: Range,
    [larger, smaller]: [f64; 2],
) -> Option<f64> {
    if range.discrete || range.lower >= range.upper || larger - smaller > 1e-3 {
        return None;
    }
    let terms = gauss(range.lower, range.upper).map(|(x, weight)| distribution.log_density(x) + weight.ln());
    let log_mass = terms[0].log_add_exp(terms[1]).log_add_exp(terms[2]);
    let mismatch = (log_mass - larger).exp() + (smaller - larger).exp_m1();
    (mismatch.abs() < 32.0 * f64::EPSILON * (1.0 - larger)).then_some(log_mass)
}

fn add(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

/// Halves a panel until its integral agrees with the `coarse` one before.
fn refine(
    f: &impl Fn(f64) -> [f64; 2],
    ends: [f64; 2],
    coarse: [f64; 2],
    tolerance: f64,
    depth: u32,
) -> [f64; 2] {
    let middle = ends[0].midpoint(ends[1]);
    let panels = [[ends[0], middle], [middle, ends[1]]];
    let halves = panels.map(|[a, b]| {
        gauss(a, b).map(|(t, weight)| f(t).map(|y| y * weight)).into_iter().fold([0.0; 2], add)
    });
    let fine = add(halves[0], halves[1]);
    let unsettled = (0..2).any(|k| (fine[k] - coarse[k]).abs() > tolerance * (1.0 + fine[k].abs()));
    if depth == 0 || !unsettled {
        return fine;
    }
    let [left, right] = [0, 1].map(|k| refine(f, panels[k], halves[k], tolerance, depth - 1));
    add(left, right)
}
