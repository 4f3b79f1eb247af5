//! Exact second derivatives: the reverse sweep on dual numbers.
//!
//! That costs a pass over the data per column. Where coefficients reach the likelihood only through a
//! linear predictor, row by row, their whole block is `X' W X` instead, and one pass gives `W`.

use std::sync::Arc;

use plausi_math::Level;

use crate::arithmetic::Arithmetic;
use crate::data::Panels;
use crate::function::{Body, Pool, Term};
use crate::graph::{Graph, Id, Op};
use crate::machine::{Job, preferred_layout, weighted_cross_products};
use crate::{GraphError, Machine, Objective};

/// The second derivatives of an [`Objective`].
pub struct SecondOrder {
    whole: Products,
    predictor: Option<Predictor>,
}

/// Hessian-vector products of one body.
struct Products {
    body: Body,
    /// Machines for one direction, and for several.
    pools: [Pool; 2],
}

struct Predictor {
    matrix: Arc<Panels>,
    /// For each coordinate, the column that it multiplies, if that is all it does to the rows.
    columns: Vec<Option<usize>>,
    /// The terms that use the predictor, with one more input, which is added to it.
    shifted: Products,
    /// All other terms.
    rest: Products,
}

/// A product on dual numbers takes about this many gradients.
const PRODUCT_COST: f64 = 3.0;

impl Products {
    fn new(body: &Body, terms: Vec<Term>) -> Products {
        Products::of(Body { graph: body.graph.clone(), terms, output: None })
    }

    fn of(body: Body) -> Products {
        Products { body, pools: Default::default() }
    }

    fn multiply(&self, position: &[f64], directions: &[f64], products: &mut [f64]) -> Result<(), GraphError> {
        let several = directions.len() > position.len();
        let make = || {
            Machine::new(
                &self.body,
                preferred_layout(&self.body, Level::best(), if several { 8 } else { 1 }, true),
            )
        };
        self.pools[usize::from(several)].run(make, Job::Products { position, directions, products })
    }

    fn columns(
        &self,
        position: &[f64],
        coordinates: &[usize],
        columns: &mut [f64],
    ) -> Result<(), GraphError> {
        let dim = position.len().max(1);
        for (coordinates, columns) in coordinates.chunks(8).zip(columns.chunks_mut(8 * dim)) {
            let mut directions = vec![0.0; columns.len()];
            directions
                .chunks_mut(dim)
                .zip(coordinates)
                .for_each(|(direction, &coordinate)| direction[coordinate] = 1.0);
            self.multiply(position, &directions, columns)?;
        }
        Ok(())
    }
}

impl Objective {
    /// Its exact second derivatives, unless it holds a [`CustomOperation`](crate::CustomOperation).
    pub fn second_order(&self) -> Option<SecondOrder> {
        let whole = || Products::new(&self.body, self.body.terms.clone());
        (!self.has_custom_operation())
            .then(|| SecondOrder { whole: whole(), predictor: Predictor::find(&self.body) })
    }
}

impl SecondOrder {
    /// Multiplies the Hessian at `position` by any number of directions, laid end to end.
    pub fn products(
        &self,
        position: &[f64],
        directions: &[f64],
        products: &mut [f64],
    ) -> Result<(), GraphError> {
        self.whole.multiply(position, directions, products)
    }

    /// Overwrites `columns` with the Hessian's column for each of `coordinates`.
    pub fn columns(
        &self,
        position: &[f64],
        coordinates: &[usize],
        columns: &mut [f64],
    ) -> Result<(), GraphError> {
        let dim = self.whole.body.graph.inputs;
        GraphError::check_length("the position", dim, position.len())?;
        GraphError::check_length("the list of columns", dim * coordinates.len(), columns.len())?;
        let reach = coordinates.iter().fold(dim, |reach, coordinate| reach.max(coordinate.saturating_add(1)));
        GraphError::check_length("the position", reach, dim)?;

        let worthwhile = |predictor: &&Predictor| predictor.others().count() + 1 < coordinates.len();
        let Some(predictor) = self.predictor.as_ref().filter(worthwhile) else {
            return self.whole.columns(position, coordinates, columns);
        };
        let others: Vec<usize> = predictor.others().collect();
        let mut other_columns = vec![0.0; dim * others.len()];
        self.whole.columns(position, &others, &mut other_columns)?;
        predictor.rest.columns(position, coordinates, columns)?;

        let chosen: Vec<usize> =
            coordinates.iter().filter_map(|&coordinate| predictor.columns[coordinate]).collect();
        let block = weighted_cross_products(&predictor.matrix, &predictor.weights(position)?[dim..], &chosen);
        let mut block = block.chunks(predictor.matrix.columns);
        for (column, &coordinate) in columns.chunks_mut(dim).zip(coordinates) {
            if let Ok(index) = others.binary_search(&coordinate) {
                column.copy_from_slice(&other_columns[index * dim..][..dim]);
                continue;
            }
            let products = block.next().unwrap_or_default();
            for (entry, place) in column.iter_mut().zip(&predictor.columns) {
                *entry += place.map_or(0.0, |place| products[place]);
            }
            others
                .iter()
                .zip(other_columns.chunks(dim))
                .for_each(|(&row, other)| column[row] = other[coordinate]);
        }
        Ok(())
    }

    /// About how many gradients cost as much as the whole Hessian.
    pub fn cost(&self) -> f64 {
        match &self.predictor {
            Some(predictor) => {
                PRODUCT_COST * (predictor.others().count() + 1) as f64 + predictor.matrix.columns as f64 / 8.0
            }
            None => PRODUCT_COST * self.whole.body.graph.inputs as f64,
        }
    }
}

impl Predictor {
    fn others(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&coordinate| self.columns[coordinate].is_none())
    }

    /// After the first `dim`, the second derivative of the objective in each row's predictor.
    fn weights(&self, position: &[f64]) -> Result<Vec<f64>, GraphError> {
        let (dim, size) = (position.len(), self.shifted.body.graph.inputs);
        let (mut extended, mut direction, mut product) = (vec![0.0; size], vec![1.0; size], vec![0.0; size]);
        extended[..dim].copy_from_slice(position);
        direction[..dim].fill(0.0);
        self.shifted.multiply(&extended, &direction, &mut product)?;
        Ok(product)
    }

    fn find(body: &Body) -> Option<Predictor> {
        let (graph, uses) = (&body.graph, body.uses());
        let live = || graph.ids().filter(|id| uses[id.index()] > 0);
        let products = live()
            .filter_map(|id| if let Op::Product(matrix) = graph.op(id) { Some((id, matrix)) } else { None });
        let (product, matrix) = products.max_by_key(|(_, matrix)| matrix.rows * matrix.columns)?;

        let mut downstream = vec![false; graph.len()];
        downstream[product.index()] = true;
        for id in live().filter(|&id| id > product) {
            downstream[id.index()] = graph.operands(id).iter().any(|operand| downstream[operand.index()]);
            if downstream[id.index()] && !graph.op(id).is_elementwise() {
                return None;
            }
        }
        let (terms, rest): (Vec<Term>, Vec<Term>) =
            body.terms.iter().partition(|term| downstream[term.id.index()]);

        // Whatever else the rows depend on, and every coefficient that is not a bare coordinate.
        let (coordinates, mut roots) = coefficients(graph, graph.operands(product)[0]);
        for id in live().filter(|&id| downstream[id.index()] && id != product) {
            roots.extend(graph.operands(id).iter().filter(|operand| !downstream[operand.index()]));
        }
        let mut entangled = graph.inputs_under(roots);
        let mut columns = vec![None; graph.inputs];
        for (column, coordinate) in coordinates.into_iter().enumerate() {
            if let Some(coordinate) = coordinate {
                columns[coordinate] =
                    (!std::mem::replace(&mut entangled[coordinate], true)).then_some(column);
            }
        }
        if columns.iter().flatten().count() < 4 {
            return None;
        }

        let mut extended = graph.successor();
        extended.inputs += matrix.rows;
        let shifted =
            Body { graph: graph.clone(), terms, output: None }.rewrite(extended, |new, id, operands| {
                let image = new.copy(graph, id, operands);
                if id != product {
                    return image;
                }
                let shift = new.input(graph.inputs, matrix.rows);
                new.arithmetic(Arithmetic::Add, &[image, shift])
            });
        Some(Predictor {
            matrix: matrix.panels().clone(),
            columns,
            shifted: Products::of(shifted),
            rest: Products::new(body, rest),
        })
    }
}

/// For each element of a vector, the coordinate that it is, if any; and the pieces that are something else.
fn coefficients(graph: &Graph, vector: Id) -> (Vec<Option<usize>>, Vec<Id>) {
    let pieces = if *graph.op(vector) == Op::Concatenate { graph.operands(vector) } else { &[vector] };
    let (mut coordinates, mut others) = (Vec::new(), Vec::new());
    for &piece in pieces {
        match (graph.op(piece), graph.operands(piece).first().map(|&source| graph.op(source))) {
            (&Op::Input(first), _) => coordinates.extend((first..first + graph.size(piece)).map(Some)),
            (Op::Element(index), Some(Op::Input(first))) => coordinates.push(Some(first + index)),
            (Op::Gather(indices), Some(Op::Input(first))) => {
                coordinates.extend(indices.iter().map(|&index| Some(first + index as usize)));
            }
            _ => {
                coordinates.extend((0..graph.size(piece)).map(|_| None));
                others.push(piece);
            }
        }
    }
    (coordinates, others)
}
