//! Calling a finished graph as a function, inside a new recording.

use rustc_hash::FxHashMap;

use crate::function::Body;
use crate::graph::{Graph, Id, Op, Operands};
use crate::{Expr, GraphError, Handle, Shape};

/// Copies nodes of a finished graph into the current recording, with its inputs replaced.
pub struct Replay<'graph> {
    graph: &'graph Graph,
    inputs: FxHashMap<usize, Expr>,
    copies: Vec<Id>,
    /// That of the recording that holds the copies.
    serial: Option<u32>,
}

impl<'graph> Replay<'graph> {
    /// Starts with no input bound.
    pub fn new(graph: &'graph Graph) -> Self {
        Replay { graph, inputs: FxHashMap::default(), copies: vec![Id::NONE; graph.len()], serial: None }
    }

    /// Puts `value` in place of the input that starts at coordinate `first`.
    pub fn bind(&mut self, first: usize, value: Expr) {
        // An empty input shares its place with the next.
        if !value.is_empty() {
            self.inputs.insert(first, value);
        }
    }

    /// The copy of a node. Every input that it depends on must be bound by now.
    #[track_caller]
    pub fn get(&mut self, handle: Handle) -> Expr {
        self.copy(self.graph.node_of(handle), handle.shape)
    }

    #[track_caller]
    fn copy(&mut self, root: Result<Id, GraphError>, shape: Shape) -> Expr {
        Expr::make([], |recording, at| {
            let (Replay { graph, inputs, copies, serial }, root) = (self, root?);
            // After a failure the copies are incomplete, and no recording may use them.
            if serial.replace(0).is_some_and(|serial| serial != recording.serial) {
                return Err(GraphError::Foreign { at });
            }
            let claim = |id: Id| {
                let done = copies[id.index()] != Id::NONE;
                copies[id.index()] = if done { copies[id.index()] } else { Id(0) };
                done
            };
            for id in graph.pending(root, claim) {
                copies[id.index()] = match graph.op(id) {
                    Op::Input(first) => {
                        let bound = inputs.get(first).filter(|value| value.serial == recording.serial);
                        GraphError::check_length(
                            "a bound input",
                            graph.size(id),
                            bound.map_or(0, |value| value.len()),
                        )?;
                        inputs[first].id
                    }
                    _ => {
                        let operands: Operands =
                            graph.operands(id).iter().map(|id| copies[id.index()]).collect();
                        recording.graph.copy(graph, id, &operands)
                    }
                };
            }
            *serial = Some(recording.serial);
            Ok((copies[root.index()], shape))
        })
    }
}

impl Body {
    /// The body's value, or the sum of its terms, on `inputs`, which are in the order and sizes declared.
    #[track_caller]
    pub(crate) fn call(&self, inputs: &[Expr]) -> Expr {
        let mut replay = Replay::new(&self.graph);
        let mut first = 0;
        for &input in inputs {
            replay.bind(first, input);
            first += input.len();
        }
        let mut copy = |id| replay.copy(Ok(id), Shape::Vector(self.graph.size(id)));
        match self.output {
            Some(output) => copy(output),
            None => self.terms.iter().map(|term| copy(term.id).sum() * term.weight).sum(),
        }
    }
}
