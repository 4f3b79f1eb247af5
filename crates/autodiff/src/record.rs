//! The recorder: a stack of graphs per thread, of which expressions add to the top one.
//!
//! With the graph out of sight, an [`Expr`] needs no lifetime, and helper functions need no context.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering};

use plausi_math::Shape;
use rustc_hash::FxHashMap;

use crate::graph::{Graph, Id, Op};
use crate::{Expr, GraphError};

pub(crate) struct Recording {
    /// Tells this recording's expressions from those of any other.
    pub(crate) serial: u32,
    pub(crate) graph: Graph,
    pub(crate) names: FxHashMap<Id, String>,
    pub(crate) error: Option<GraphError>,
}

thread_local! {
    static RECORDINGS: RefCell<Vec<Recording>> = const { RefCell::new(Vec::new()) };
}

/// Works on the current recording, if there is one.
pub(crate) fn current<T>(work: impl FnOnce(&mut Recording) -> T) -> Option<T> {
    RECORDINGS.with_borrow_mut(|recordings| recordings.last_mut().map(work))
}

/// A node of a finished [`Graph`]. Unlike an [`Expr`], it can cross threads. Any other graph
/// refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    pub(crate) serial: u32,
    pub(crate) id: Id,
    pub(crate) shape: Shape,
}

impl Handle {
    /// The shape of the expression that it came from.
    pub fn shape(self) -> Shape {
        self.shape
    }
}

impl Graph {
    /// Runs `body` once, and returns the graph of every [`Expr`] that it made, or the first fault.
    pub fn record<T>(body: impl FnOnce() -> T) -> Result<(Graph, T), GraphError> {
        let mut graph = Graph::default();
        let result = graph.extend(body)?;
        Ok((graph, result))
    }

    /// Records more into this graph.
    pub(crate) fn extend<T>(&mut self, body: impl FnOnce() -> T) -> Result<T, GraphError> {
        /// Takes the graph back even if `body` panics.
        struct Loan<'a>(&'a mut Graph);
        impl Drop for Loan<'_> {
            fn drop(&mut self) {
                *self.0 =
                    RECORDINGS.with_borrow_mut(Vec::pop).map(|recording| recording.graph).unwrap_or_default();
            }
        }

        static SERIAL: AtomicU32 = AtomicU32::new(1);
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        self.serial = Some(serial);
        let graph = std::mem::take(self);
        let recording = Recording { serial, graph, names: FxHashMap::default(), error: None };
        RECORDINGS.with_borrow_mut(|recordings| recordings.push(recording));
        let _loan = Loan(self);
        let result = body();
        current(|recording| recording.error.take()).flatten().map_or(Ok(result), Err)
    }

    /// The node behind a handle that was taken while this graph was recorded.
    #[track_caller]
    pub(crate) fn node_of(&self, handle: Handle) -> Result<Id, GraphError> {
        let at = std::panic::Location::caller();
        (self.serial == Some(handle.serial)).then_some(handle.id).ok_or(GraphError::Foreign { at })
    }

    /// The number of input coordinates.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// For each input coordinate, whether any of `roots` depends on it.
    pub fn inputs_used_by(&self, roots: impl IntoIterator<Item = Handle>) -> Vec<bool> {
        self.inputs_under(roots.into_iter().filter_map(|root| self.node_of(root).ok()))
    }

    pub(crate) fn inputs_under(&self, roots: impl IntoIterator<Item = Id>) -> Vec<bool> {
        let mut used = vec![false; self.inputs];
        let mut whole = vec![false; self.len()];
        roots.into_iter().for_each(|root| whole[root.index()] = true);
        for id in self.ids().rev() {
            if !whole[id.index()] {
                continue;
            }
            let source = self.operands(id).first().map(|&source| self.op(source));
            match (self.op(id), source) {
                (&Op::Input(first), _) => used[first..][..self.size(id)].fill(true),
                (Op::Element(index), Some(Op::Input(first))) => used[first + index] = true,
                (Op::Gather(indices), Some(Op::Input(first))) => {
                    indices.iter().for_each(|&index| used[first + index as usize] = true);
                }
                _ => self.operands(id).iter().for_each(|operand| whole[operand.index()] = true),
            }
        }
        used
    }
}

impl Recording {
    /// An expression as an error message shows it.
    pub(crate) fn describe(&self, expression: Expr) -> String {
        match self.names.get(&expression.id) {
            Some(name) => format!("`{name}` ({})", expression.shape()),
            None => expression.shape().to_string(),
        }
    }
}
