//! Shortens a long vector that is linear in a few unknowns, keeping its sum of squares.
//!
//! If the vector is `A u` and `A = Q R`, then `R u` has the same length and only as many elements as `u`.
//! `R` comes from Householder reflections, block by block, so no large sums are ever subtracted. Group
//! effects are projected out first, which costs one row per group and no columns.

use std::sync::Arc;

use plausi_math::{Level, Task, Vector};

use super::affine::{Monomial, is_sum};
use crate::Expr;
use crate::arithmetic::Arithmetic::*;
use crate::data::{Data, PANEL, Panels};
use crate::graph::{Graph, Id, Op};
use crate::record::{self, Recording};

/// The factorisation costs about as much as half this many gradients.
const MOST_COLUMNS: usize = 400;
const BLOCK: usize = 2 * PANEL;

impl Expr {
    /// A much shorter vector with the same sum of squares, if this one is linear in few enough unknowns.
    pub fn condensed(self) -> Option<Expr> {
        let own = |recording: &mut Recording| {
            (recording.serial == self.serial).then(|| condense(&mut recording.graph, self.id))
        };
        let id = record::current(own)???;
        Some(Expr::of(id).flatten())
    }
}

/// One column of `A`: a constant `factor`, times a pattern.
struct Column {
    factor: Id,
    pattern: Pattern,
}

enum Pattern {
    Ones,
    Matrix(Arc<Data>, usize),
    Indicator(Arc<[u32]>, u32),
}

/// `factor * effects[groups]`.
struct Grouping {
    factor: Id,
    groups: Arc<[u32]>,
    effects: Id,
}

#[derive(Default)]
struct Design {
    columns: Vec<Column>,
    /// Scalars and vectors that together have an element per column.
    unknowns: Vec<Id>,
    grouping: Option<Grouping>,
}

impl Design {
    fn find(graph: &mut Graph, root: Id) -> Option<Design> {
        let (mut design, mut groupings) = (Design::default(), Vec::new());
        let mut stack = vec![Monomial::of(graph, 1.0, root)];
        while let Some(Monomial { factor, scale, rest }) = stack.pop() {
            if design.columns.len() + groupings.len() + stack.len() > MOST_COLUMNS {
                return None;
            }
            let Some(id) = rest else {
                design.columns.push(Column { factor, pattern: Pattern::Ones });
                design.unknowns.push(scale);
                continue;
            };
            let operands = graph.operands(id).to_vec();
            match graph.op(id).clone() {
                Op::Arithmetic(operation) if is_sum(graph, id) => {
                    let second = if operation == Add { factor } else { graph.arithmetic(Negate, &[factor]) };
                    for (factor, operand) in [(second, operands[1]), (factor, operands[0])] {
                        stack.push(Monomial { factor, scale, rest: Some(operand) }.factorised(graph));
                    }
                }
                Op::Product(matrix) => {
                    let column = |index| Column { factor, pattern: Pattern::Matrix(matrix.clone(), index) };
                    design.columns.extend((0..matrix.columns).map(column));
                    design.unknowns.push(graph.arithmetic(Multiply, &[operands[0], scale]));
                }
                Op::Gather(indices) => {
                    // Only the elements that some row uses are groups.
                    let (mut numbers, mut used) = (vec![u32::MAX; graph.size(operands[0])], Vec::new());
                    indices.iter().for_each(|&index| numbers[index as usize] = 0);
                    for (index, number) in numbers.iter_mut().enumerate().filter(|(_, number)| **number == 0)
                    {
                        *number = used.len() as u32;
                        used.push(index as u32);
                    }
                    let groups = indices.iter().map(|&index| numbers[index as usize]).collect();
                    let effects = graph.add(Op::Gather(used.into()), &operands);
                    groupings.push(Grouping {
                        factor,
                        groups,
                        effects: graph.arithmetic(Multiply, &[effects, scale]),
                    });
                }
                _ => return None,
            }
        }
        // The finest grouping is projected out. Any others become indicator columns.
        groupings.sort_by_key(|grouping| graph.size(grouping.effects));
        design.grouping = groupings.pop();
        let groups = design.grouping.as_ref().map_or(0, |grouping| graph.size(grouping.effects));
        let work = graph.size(root) * (design.columns.len() + 8 * (groupings.len() + groups.min(1)));
        for Grouping { factor, groups, effects } in groupings {
            let column = |level| Column { factor, pattern: Pattern::Indicator(groups.clone(), level) };
            design.columns.extend((0..graph.size(effects).min(MOST_COLUMNS + 1) as u32).map(column));
            design.unknowns.push(effects);
        }
        let width = design.columns.len();
        let pays = 2 * (groups + width) * width.max(1) <= work && 2 * (groups + width) <= graph.size(root);
        (pays && (1..=MOST_COLUMNS).contains(&width)).then_some(design)
    }

    /// Writes the rows from `first` of every column into `block`, whose columns are [`BLOCK`] long.
    fn read(&self, graph: &Graph, first: usize, count: usize, block: &mut [f64]) {
        for (Column { factor, pattern }, target) in self.columns.iter().zip(block.chunks_exact_mut(BLOCK)) {
            let (target, padding) = target.split_at_mut(count);
            padding.fill(0.0);
            match pattern {
                Pattern::Ones => target.fill(1.0),
                Pattern::Matrix(matrix, column) => matrix.panels().read(*column, first, target),
                Pattern::Indicator(groups, level) => {
                    target
                        .iter_mut()
                        .zip(&groups[first..])
                        .for_each(|(x, group)| *x = f64::from(group == level));
                }
            }
            match graph.constant(*factor).unwrap_or_default() {
                [factor] => target.iter_mut().for_each(|x| *x *= factor),
                factors => target.iter_mut().zip(&factors[first..]).for_each(|(x, factor)| *x *= factor),
            }
        }
    }
}

fn condense(graph: &mut Graph, root: Id) -> Option<Id> {
    let design = Design::find(graph, root)?;
    let (rows, width) = (graph.size(root), design.columns.len());
    let blocks = || (0..rows).step_by(BLOCK).map(|first| (first, BLOCK.min(rows - first)));
    let mut block = vec![0.0; BLOCK * width];

    // For each group, the squared length of its own column, and every other column's regression on that.
    let (mut squares, mut slopes) = (Vec::new(), Vec::new());
    let (groups, factors) = match &design.grouping {
        Some(Grouping { factor, groups, .. }) => (&groups[..], graph.constant(*factor)?),
        None => Default::default(),
    };
    let members = |first: usize, count: usize| {
        (first..groups.len().min(first + count))
            .map(|row| (groups[row] as usize, factors[row.min(factors.len() - 1)]))
    };
    if let Some(grouping) = &design.grouping {
        squares.resize(graph.size(grouping.effects), 0.0);
        slopes.resize(squares.len() * width, 0.0);
        members(0, rows).for_each(|(group, factor)| squares[group] += factor * factor);
        for (first, count) in blocks() {
            design.read(graph, first, count, &mut block);
            for (column, slopes) in block.chunks_exact(BLOCK).zip(slopes.chunks_exact_mut(squares.len())) {
                for (x, (group, factor)) in
                    column.iter().zip(members(first, count)).filter(|(_, (_, f))| *f != 0.0)
                {
                    slopes[group] += x * factor / squares[group];
                }
            }
        }
    }

    let (mut triangle, mut nonzero) = (vec![0.0; width * width], vec![false; width]);
    for (first, count) in blocks() {
        design.read(graph, first, count, &mut block);
        for (index, column) in block.chunks_exact_mut(BLOCK).enumerate() {
            for (x, (group, factor)) in column.iter_mut().zip(members(first, count)) {
                *x -= factor * slopes[index * squares.len() + group];
            }
            nonzero[index] = nonzero[index] || column.iter().any(|&x| x != 0.0);
        }
        Level::best().dispatch(Absorb { triangle: &mut triangle, block: &mut block });
    }
    // Squares of very small or very large columns leave the range of a double. Those stay as they are.
    let in_range = |column: &[f64]| (1e-200..1e200).contains(&column.iter().map(|x| x * x).sum::<f64>());
    if !triangle.chunks(width).zip(nonzero).all(|(column, nonzero)| !nonzero || in_range(column)) {
        return None;
    }

    let unknowns = graph.add(Op::Concatenate, &design.unknowns);
    let product = |graph: &mut Graph, rows, values: &[f64]| {
        let matrix = Panels::from_columns(rows, width, values);
        matrix.finite.then(|| graph.add(Op::Product(Data::matrix(matrix)), &[unknowns]))
    };
    let within = product(graph, width, &triangle)?;
    let Some(Grouping { effects, .. }) = design.grouping else { return Some(within) };
    let means = product(graph, squares.len(), &slopes)?;
    let means = graph.arithmetic(Add, &[effects, means]);
    let lengths = graph.vector(squares.into_iter().map(f64::sqrt).collect());
    let between = graph.arithmetic(Weigh, &[lengths, means]);
    Some(graph.add(Op::Concatenate, &[between, within]))
}

/// Reflects a block of rows into the upper triangle, stored by columns, that sits above it.
struct Absorb<'a> {
    triangle: &'a mut [f64],
    block: &'a mut [f64],
}

impl Task for Absorb<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let (columns, _) = self.block.as_chunks_mut::<BLOCK>();
        let width = columns.len();
        for pivot in 0..width {
            let (done, later) = columns.split_at_mut(pivot + 1);
            let (reflector, diagonal) = (&done[pivot], self.triangle[pivot * (width + 1)]);
            let square = dot::<V>(reflector, reflector);
            // What rounding leaves of a dependent column may be too small to square.
            if square < 1e-280 {
                continue;
            }
            let reflected = -(diagonal * diagonal + square).sqrt().copysign(diagonal);
            let head = diagonal - reflected;
            let scale = 1.0 / (reflected * head);
            self.triangle[pivot * (width + 1)] = reflected;
            for (column, index) in later.iter_mut().zip(pivot + 1..) {
                let top = &mut self.triangle[pivot + index * width];
                let amount = (head * *top + dot::<V>(reflector, column)) * scale;
                *top += amount * head;
                for at in (0..BLOCK).step_by(V::WIDTH) {
                    V::load(&reflector[at..])
                        .mul_add(V::splat(amount), V::load(&column[at..]))
                        .store(&mut column[at..]);
                }
            }
        }
    }
}

#[inline(always)]
fn dot<V: Vector>(a: &[f64; BLOCK], b: &[f64; BLOCK]) -> f64 {
    let mut sums = [V::splat(0.0); 4];
    for step in 0..BLOCK / V::WIDTH {
        let at = step * V::WIDTH;
        sums[step % 4] = V::load(&a[at..]).mul_add(V::load(&b[at..]), sums[step % 4]);
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).total()
}
