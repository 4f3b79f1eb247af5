//! An objective as a flat, weighted list of terms.
//!
//! A term's adjoint is its weight, known before anything is evaluated. That is what lets the machine
//! run a likelihood forwards and backwards in one pass over each block of rows.

use plausi_math::Kernel;
use rustc_hash::{FxHashMap, FxHashSet};

use super::rows::restrict;
use crate::Expr;
use crate::arithmetic::Arithmetic::*;
use crate::function::{Body, Term};
use crate::graph::{Graph, Id, Op, Operands};

/// Opens up the sums, differences and constant multiples at the top of the objective.
pub(super) fn flatten(graph: &Graph, terms: &[Term]) -> Vec<Term> {
    let mut weights = vec![0.0; graph.len()];
    terms.iter().for_each(|term| weights[term.id.index()] += term.weight);
    let mut terms = Vec::new();
    for id in graph.ids().rev() {
        let weight = weights[id.index()];
        if weight == 0.0 {
            continue;
        }
        let operands = graph.operands(id);
        let factor = |index: usize| graph.as_number(operands[index]).filter(|number| number.is_normal());
        let mut pass = |index: usize, factor: f64| {
            let repeats = graph.size(id) / graph.size(operands[index]).max(1);
            weights[operands[index].index()] += weight * factor * repeats as f64;
        };
        match graph.op(id) {
            Op::Sum | Op::Concatenate => {
                operands.iter().for_each(|operand| weights[operand.index()] += weight)
            }
            Op::Arithmetic(operation @ (Add | Subtract)) => {
                pass(0, 1.0);
                pass(1, if *operation == Add { 1.0 } else { -1.0 });
            }
            Op::Arithmetic(Negate) => pass(0, -1.0),
            Op::Arithmetic(Multiply | Weigh) if factor(0).is_some() => pass(1, factor(0).unwrap_or(1.0)),
            Op::Arithmetic(Multiply) if factor(1).is_some() => pass(0, factor(1).unwrap_or(1.0)),
            Op::Arithmetic(Divide) if factor(1).is_some() => pass(0, factor(1).map_or(1.0, f64::recip)),
            _ => terms.push(Term { id, weight }),
        }
    }
    terms.reverse();
    terms
}

/// Flattens the terms in place.
pub(super) fn settle(body: &mut Body) {
    body.terms = flatten(&body.graph, &body.terms);
}

/// Where the data choose a branch row by row, as in censoring, makes each branch a term over its own rows.
pub(super) fn split_branches(body: &mut Body) {
    // Each round opens one level of nesting.
    for _ in 0..8 {
        let uses = body.uses();
        let Body { graph, terms, .. } = body;
        let mut changed = false;
        for term in std::mem::take(terms) {
            let (node, weights) = without_weights(graph, term.id);
            let (Op::Arithmetic(Select), &[condition, if_true, if_false]) =
                (graph.op(node), graph.operands(node))
            else {
                terms.push(term);
                continue;
            };
            let Some(condition) = graph.constant(condition).filter(|rows| rows.len() == graph.size(term.id))
            else {
                terms.push(term);
                continue;
            };
            let (taken, other): (Vec<u32>, Vec<u32>) =
                (0..condition.len() as u32).partition(|&row| condition[row as usize] != 0.0);
            let private = private_to(graph, node, &uses);
            let may_recompute = |id: Id| id.index() >= uses.len() || private.contains(&id);
            for (branch, rows) in
                [(if_true, taken), (if_false, other)].into_iter().filter(|(_, rows)| !rows.is_empty())
            {
                let branch = weights.map_or(branch, |weights| graph.arithmetic(Weigh, &[weights, branch]));
                terms.push(match graph.size(branch) {
                    1 => Term { id: branch, weight: term.weight * rows.len() as f64 },
                    size if size == rows.len() => Term { id: branch, ..term },
                    _ => Term { id: restrict(graph, branch, &rows.into(), may_recompute), ..term },
                });
            }
            changed = true;
        }
        if !changed {
            return;
        }
        settle(body);
    }
}

/// The vectors that only `root` needs. Recomputing any other for each term could square the work.
fn private_to(graph: &Graph, root: Id, uses: &[u32]) -> FxHashSet<Id> {
    let (mut private, mut seen, mut stack) = (FxHashSet::default(), FxHashMap::default(), vec![root]);
    while let Some(id) = stack.pop() {
        private.insert(id);
        for &operand in graph
            .operands(id)
            .iter()
            .filter(|&&operand| graph.op(id).is_elementwise() && graph.size(operand) > 1)
        {
            let count = seen.entry(operand).or_insert(0);
            *count += 1;
            stack.extend((*count == uses[operand.index()]).then_some(operand));
        }
    }
    private
}

/// A term's node, and the constant that weighs its rows.
fn without_weights(graph: &Graph, id: Id) -> (Id, Option<Id>) {
    match (graph.op(id), graph.operands(id)) {
        (Op::Arithmetic(Weigh), &[weights, node]) if graph.is_constant(weights) => (node, Some(weights)),
        _ => (id, None),
    }
}

/// A kernel that an objective sums over rows. See [`Objective::optimised_with`](crate::Objective::optimised_with).
pub struct Summand {
    /// The kernel.
    pub kernel: &'static dyn Kernel,
    /// Its arguments: scalars, and vectors with an element per row.
    pub arguments: Vec<Expr>,
    /// A constant weight for each row, if they differ.
    pub weights: Option<Expr>,
    /// The number of rows.
    pub rows: usize,
}

/// A term that is a kernel: the kernel, its node, and the constant that weighs its rows.
fn as_kernel(graph: &Graph, id: Id) -> Option<(&'static dyn Kernel, Id, Option<Id>)> {
    let (node, weights) = without_weights(graph, id);
    match graph.op(node) {
        Op::Kernel(kernel) if graph.size(node) == graph.size(id) => Some((*kernel, node, weights)),
        _ => None,
    }
}

pub(super) fn take_shortcuts(body: &mut Body, shortcut: &dyn Fn(&Summand) -> Option<Expr>) {
    let Body { graph, terms, .. } = body;
    for term in terms {
        let rows = graph.size(term.id);
        let Some((kernel, node, weights)) = as_kernel(graph, term.id).filter(|_| rows > 1) else { continue };
        let operands = graph.operands(node).to_vec();
        let replaced = graph.extend(|| {
            let arguments = operands.into_iter().map(Expr::of).collect();
            shortcut(&Summand { kernel, arguments, weights: weights.map(Expr::of), rows }).map(Expr::handle)
        });
        // A shortcut that fails to record is simply not taken.
        if let Ok(Some(handle)) = replaced {
            term.id = handle.id;
        }
    }
    settle(body);
}

/// Replaces each kernel that is only summed by its [`parts`](Kernel::parts). Those of constants fold away.
pub(super) fn split_kernels(body: &mut Body) {
    let uses = body.uses();
    let Body { graph, terms, .. } = body;
    for term in std::mem::take(terms) {
        let splits =
            |&(kernel, node, _): &(&dyn Kernel, Id, _)| !kernel.parts().is_empty() && uses[node.index()] == 1;
        let Some((kernel, node, weights)) = as_kernel(graph, term.id).filter(splits) else {
            terms.push(term);
            continue;
        };
        for &part in kernel.parts() {
            let unused = graph.number(1.0);
            let pick = |(&operand, &used)| if used { operand } else { unused };
            let operands: Operands = graph.operands(node).iter().zip(part.uses()).map(pick).collect();
            let id = graph.add(Op::Kernel(part), &operands);
            let id = weights.map_or(id, |weights| graph.arithmetic(Weigh, &[weights, id]));
            terms.push(Term { id, weight: term.weight * (graph.size(term.id) / graph.size(id)) as f64 });
        }
    }
}
