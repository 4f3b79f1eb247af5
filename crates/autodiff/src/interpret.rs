//! The slow, obvious way to evaluate a graph: one plain array per node. It folds constants, and serves
//! those who need a value from the middle of a graph, such as a simulation or an error message.

use std::ops::Range;

use plausi_math::{Level, slice};
use smallvec::SmallVec;

use crate::arithmetic::specialise;
use crate::graph::{Graph, Id, Op};
use crate::{GraphError, Handle};

/// Computes one operation that has operands.
pub(crate) fn apply(op: &Op, operands: &[&[f64]], result: &mut [f64]) {
    match op {
        Op::Input(_) | Op::Number(_) | Op::Data(_) => {}
        Op::Arithmetic(operation) => specialise!(operation, OPERATION => {
            let operands = [0, 1, 2].map(|index| operands[index.min(OPERATION.arity() - 1)]);
            for (row, value) in result.iter_mut().enumerate() {
                *value = OPERATION.value(operands.map(|operand| operand[row.min(operand.len() - 1)]));
            }
        }),
        Op::Kernel(kernel) => {
            let level = if result.len() == 1 { Level::SCALAR } else { Level::best() };
            slice::evaluate_at(level, *kernel, operands, result, &mut []);
        }
        Op::Element(index) => result[0] = operands[0][*index],
        Op::Gather(indices) => {
            result
                .iter_mut()
                .zip(&**indices)
                .for_each(|(value, &index)| *value = operands[0][index as usize]);
        }
        Op::Concatenate => {
            result.iter_mut().zip(operands.iter().copied().flatten()).for_each(|(to, from)| *to = *from)
        }
        Op::Sum => result[0] = pairwise_sum(operands[0]),
        Op::Product(matrix) => {
            result.fill(0.0);
            for (block, first) in result.chunks_mut(crate::data::PANEL).zip((0..).step_by(crate::data::PANEL))
            {
                let (panel, height) = matrix.panels().panel(first);
                for (column, coefficient) in panel.chunks(height).zip(operands[0]) {
                    block.iter_mut().zip(column).for_each(|(value, x)| *value += x * coefficient);
                }
            }
        }
        Op::Routine(routine) => routine.plain(operands, result),
    }
}

pub(crate) fn pairwise_sum(values: &[f64]) -> f64 {
    if values.len() <= 64 {
        return values.iter().sum();
    }
    let (left, right) = values.split_at(values.len() / 2);
    pairwise_sum(left) + pairwise_sum(right)
}

/// Evaluates nodes of a recorded graph on demand, remembering what it has computed.
pub struct Interpreter<'graph> {
    graph: &'graph Graph,
    /// The inputs, then each value computed.
    values: Vec<f64>,
    starts: Vec<usize>,
}

const UNKNOWN: usize = usize::MAX;

impl<'graph> Interpreter<'graph> {
    /// Starts with every input NaN.
    pub fn new(graph: &'graph Graph) -> Self {
        Interpreter { graph, values: vec![f64::NAN; graph.inputs], starts: vec![UNKNOWN; graph.len()] }
    }

    /// Sets the inputs from coordinate `first` on. Values already computed stay as they are, until
    /// [`forget`](Interpreter::forget).
    pub fn set(&mut self, first: usize, inputs: &[f64]) -> Result<(), GraphError> {
        let room = self.graph.inputs.saturating_sub(first);
        GraphError::check_length("the list of inputs", inputs.len().min(room), inputs.len())?;
        self.values.iter_mut().skip(first).zip(inputs).for_each(|(to, from)| *to = *from);
        Ok(())
    }

    /// Forgets all but the inputs.
    pub fn forget(&mut self) {
        self.values.truncate(self.graph.inputs);
        self.starts.fill(UNKNOWN);
    }

    /// The elements of a node of this graph, by columns. Another graph's node has none.
    pub fn value(&mut self, handle: Handle) -> &[f64] {
        let graph = self.graph;
        if graph.node_of(handle).is_err() {
            return &[];
        }
        let claim = |id: Id| {
            let start = &mut self.starts[id.index()];
            let done = *start != UNKNOWN;
            *start = if done { *start } else { 0 };
            done
        };
        for id in graph.pending(handle.id, claim) {
            self.compute(id);
        }
        graph.constant(handle.id).unwrap_or_else(|| &self.values[self.range(handle.id)])
    }

    fn range(&self, id: Id) -> Range<usize> {
        self.starts[id.index()]..self.starts[id.index()] + self.graph.size(id)
    }

    fn compute(&mut self, id: Id) {
        let (graph, start) = (self.graph, self.values.len());
        match graph.op(id) {
            Op::Input(first) => self.starts[id.index()] = *first,
            Op::Number(_) | Op::Data(_) => {}
            op => {
                let mut values = std::mem::take(&mut self.values);
                values.resize(start + graph.size(id), 0.0);
                let (known, result) = values.split_at_mut(start);
                let operand = |&id: &Id| graph.constant(id).unwrap_or_else(|| &known[self.range(id)]);
                apply(op, &graph.operands(id).iter().map(operand).collect::<SmallVec<[_; 4]>>(), result);
                (self.values, self.starts[id.index()]) = (values, start);
            }
        }
    }
}
