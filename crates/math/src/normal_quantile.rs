//! The inverse of the standard normal distribution function, by three rational approximations.
//!
//! Wichura (1988), "Algorithm AS 241: The percentage points of the normal distribution".

use crate::polynomial;

/// The coefficients of a numerator and a denominator, lowest power first.
type Rational = [[f64; 8]; 2];

const CENTRE: Rational = [
    [
        3.3871328727963665,
        133.14166789178438,
        1971.5909503065513,
        13731.69376550946,
        45921.95393154987,
        67265.7709270087,
        33430.57558358813,
        2509.0809287301227,
    ],
    [
        1.0,
        42.31333070160091,
        687.1870074920579,
        5394.196021424751,
        21213.794301586597,
        39307.89580009271,
        28729.085735721943,
        5226.495278852854,
    ],
];
const NEAR_TAIL: Rational = [
    [
        1.4234371107496835,
        4.630337846156546,
        5.769497221460691,
        3.6478483247632045,
        1.2704582524523684,
        0.2417807251774506,
        0.022723844989269184,
        0.0007745450142783414,
    ],
    [
        1.0,
        2.053191626637759,
        1.6763848301838038,
        0.6897673349851,
        0.14810397642748008,
        0.015198666563616457,
        0.0005475938084995345,
        1.0507500716444169e-09,
    ],
];
const FAR_TAIL: Rational = [
    [
        6.657904643501103,
        5.463784911164114,
        1.7848265399172913,
        0.29656057182850487,
        0.026532189526576124,
        0.0012426609473880784,
        2.7115555687434876e-05,
        2.0103343992922881e-07,
    ],
    [
        1.0,
        0.599832206555888,
        0.1369298809227358,
        0.014875361290850615,
        0.0007868691311456133,
        1.8463183175100548e-05,
        1.421511758316446e-07,
        2.0442631033899397e-15,
    ],
];

/// The `x` at which a standard normal has `P(X <= x) = probability`, to a few ulp, subnormals included.
///
/// It is infinite at 0 and 1, and NaN outside them. For an upper tail `q`, take `-normal_quantile(q)`.
#[inline]
pub fn normal_quantile(probability: f64) -> f64 {
    let ratio =
        |[numerator, denominator]: &Rational, x| polynomial(x, numerator) / polynomial(x, denominator);
    let offset = probability - 0.5;
    if offset.abs() <= 0.425 {
        return offset * ratio(&CENTRE, 0.180625 - offset * offset);
    }
    let depth = (-probability.min(1.0 - probability).ln()).sqrt();
    let distance = if depth <= 5.0 {
        ratio(&NEAR_TAIL, depth - 1.6)
    } else if depth.is_finite() {
        ratio(&FAR_TAIL, depth - 5.0)
    } else {
        depth
    };
    distance.copysign(offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From mpmath at 60 digits, with points on both sides of each change of formula.
    const TABLE: &[(f64, f64)] = &[
        (5e-324, -38.467405617144344),
        (1e-310, -37.663060331949524),
        (1e-200, -30.20559417957964),
        (1e-100, -21.273453560965326),
        (1e-40, -13.31092137142517),
        (1e-20, -9.262340089798407),
        (1.3e-11, -6.667611456510741),
        (1.4e-11, -6.656723091518184),
        (1e-06, -4.753424308822899),
        (0.001, -3.0902323061678136),
        (0.025, -1.9599639845400543),
        (0.0749, -1.4402382675279637),
        (0.0751, -1.43882539275254),
        (0.2, -0.8416212335729142),
        (0.4, -0.2533471031357997),
        (0.49999999999999994, -1.3914582123358836e-16),
        (0.5001, 0.00025066283008800747),
        (0.75, 0.6744897501960817),
        (0.95, 1.6448536269514722),
        (0.999999999, 5.9978070196016375),
        (0.9999999999999999, 8.209536151601387),
    ];

    #[test]
    fn agrees_with_mpmath() {
        for &(probability, expected) in TABLE {
            let got = normal_quantile(probability);
            assert!(
                (got / expected - 1.0).abs() <= 4.0 * f64::EPSILON,
                "{probability}: {got}, not {expected}"
            );
        }
    }

    #[test]
    fn ends_and_bad_input() {
        assert_eq!([0.0, 0.5, 1.0].map(normal_quantile), [f64::NEG_INFINITY, 0.0, f64::INFINITY]);
        assert!([-0.1, 1.1, f64::NAN, f64::INFINITY].map(normal_quantile).iter().all(|x| x.is_nan()));
    }
}
