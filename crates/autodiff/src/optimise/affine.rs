//! Finds linear predictors, however they were spelt, and turns `a + b * x + c * z` into one matrix product.

use crate::arithmetic::Arithmetic::*;
use crate::data::{Data, Panels};
use crate::function::Body;
use crate::graph::{Graph, Id, Op};

/// `factor * scale * rest`, element by element.
#[derive(Clone, Copy)]
pub(super) struct Monomial {
    /// A constant scalar or vector.
    pub(super) factor: Id,
    /// A scalar, which is the number one if it does not depend on the inputs.
    pub(super) scale: Id,
    /// A vector that depends on the inputs.
    pub(super) rest: Option<Id>,
}

pub(super) fn is_sum(graph: &Graph, id: Id) -> bool {
    graph.size(id) > 1 && matches!(graph.op(id), Op::Arithmetic(Add | Subtract))
}

impl Monomial {
    pub(super) fn of(graph: &mut Graph, sign: f64, id: Id) -> Monomial {
        Monomial { factor: graph.number(sign), scale: graph.number(1.0), rest: Some(id) }.factorised(graph)
    }

    /// Moves every constant and scalar factor out of `rest`.
    pub(super) fn factorised(mut self, graph: &mut Graph) -> Monomial {
        let is_plain = |graph: &Graph, id| graph.is_constant(id) || graph.size(id) == 1;
        while let Some(id) = self.rest {
            let (operation, plain, rest) = match (graph.op(id), graph.operands(id)) {
                _ if is_plain(graph, id) => (Multiply, id, None),
                (&Op::Arithmetic(operation @ (Multiply | Divide)), &[a, b]) if is_plain(graph, b) => {
                    (operation, b, Some(a))
                }
                (Op::Arithmetic(Multiply), &[a, b]) if is_plain(graph, a) => (Multiply, a, Some(b)),
                (Op::Arithmetic(Negate), &[a]) => (Multiply, graph.number(-1.0), Some(a)),
                _ => break,
            };
            let target = if graph.is_constant(plain) { &mut self.factor } else { &mut self.scale };
            *target = graph.arithmetic(operation, &[*target, plain]);
            self.rest = rest;
        }
        self
    }
}

pub(super) fn fuse_predictors(body: Body) -> Body {
    let (old, uses) = (&body.graph, body.uses());
    // A sum that only another sum uses is part of that one.
    let mut inner = vec![false; old.len()];
    for id in old.ids().filter(|&id| uses[id.index()] > 0 && is_sum(old, id)) {
        for &operand in old.operands(id) {
            inner[operand.index()] = uses[operand.index()] == 1 && is_sum(old, operand);
        }
    }
    if old.ids().all(|id| uses[id.index()] == 0 || !is_sum(old, id)) {
        return body;
    }

    let (mut graph, mut opened) = (old.successor(), Vec::new());
    graph.set_simplifying(true);
    body.rewrite(graph, |graph, id, operands| {
        let image = graph.copy(old, id, operands);
        opened.resize(graph.len(), false);
        if inner[id.index()] {
            opened[image.index()] = is_sum(graph, image);
        } else if is_sum(old, id) && is_sum(graph, image) {
            return fuse(graph, image, &opened).unwrap_or(image);
        }
        image
    })
}

fn fuse(graph: &mut Graph, root: Id, opened: &[bool]) -> Option<Id> {
    let (mut columns, mut others) = (Vec::new(), Vec::new());
    let mut stack = vec![(1.0, root)];
    while let Some((sign, id)) = stack.pop() {
        if id == root || opened[id.index()] {
            let second_sign = if *graph.op(id) == Op::Arithmetic(Add) { sign } else { -sign };
            stack.extend([(second_sign, graph.operands(id)[1]), (sign, graph.operands(id)[0])]);
            continue;
        }
        match (!graph.is_constant(id)).then(|| Monomial::of(graph, sign, id)) {
            Some(column @ Monomial { rest: None, .. }) => columns.push(column),
            _ => others.push((sign, id)),
        }
    }
    let factors: Vec<&[f64]> = columns.iter().filter_map(|column| graph.constant(column.factor)).collect();
    // One column of data beside an intercept is already a single instruction.
    if factors.iter().filter(|factor| factor.len() > 1).count() < 2 {
        return None;
    }
    let matrix =
        Panels::new(graph.size(root), factors.len(), |column, first, target| match factors[column] {
            [constant] => target.fill(*constant),
            factor => target.copy_from_slice(&factor[first..][..target.len()]),
        });
    if !matrix.finite {
        return None;
    }
    let coefficients: Vec<Id> = columns.iter().map(|column| column.scale).collect();
    let coefficients = graph.add(Op::Concatenate, &coefficients);
    let product = graph.add(Op::Product(Data::matrix(matrix)), &[coefficients]);
    let add = |total, (sign, id)| graph.arithmetic(if sign > 0.0 { Add } else { Subtract }, &[total, id]);
    Some(others.into_iter().fold(product, add))
}
