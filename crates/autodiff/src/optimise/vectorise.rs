//! Turns the iterations of a loop back into vector operations.
//!
//! Scalar nodes fall into classes of the same form, whose members cannot depend on one another, and each
//! large class becomes one node. Form is judged twice. Judged from the result downwards, it finds a
//! loop over rows, and whatever follows a recurrence. Judged from the inputs upwards, it finds what
//! feeds a recurrence. Only the recurrence itself stays scalar.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::arithmetic::Arithmetic;
use crate::data::{Data, Panels};
use crate::function::{Body, Term};
use crate::graph::{Graph, Id, Op, Operands};
use crate::interner::Interner;

/// Below this, gathering the operands costs more than the vector operation saves.
const FEWEST_MEMBERS: u32 = 8;

/// Returns what the roots need, vectorised and with equal nodes merged.
pub(super) fn vectorise(recorded: &Graph, terms: &[Term], output: Option<Id>) -> Body {
    let roots = Roots { terms, output };
    let uses = recorded.uses(roots.ids());
    let upward = Classes::upward(recorded, &uses);
    let downward = Classes::downward(recorded, &uses, &upward);
    if !downward.any_large(recorded) {
        return merge(recorded, roots, &upward, true);
    }
    let body = merge(recorded, roots, &downward, false);
    let upward = Classes::upward(&body.graph, &body.uses());
    merge(&body.graph, Roots { terms: &body.terms, output: body.output }, &upward, true)
}

#[derive(Clone, Copy)]
struct Roots<'a> {
    terms: &'a [Term],
    output: Option<Id>,
}

impl Roots<'_> {
    fn ids(self) -> impl Iterator<Item = Id> {
        self.terms.iter().map(|term| term.id).chain(self.output)
    }
}

/// A dot product with a row of constants, as that row and the other vector. Many make a matrix product.
fn as_dot(graph: &Graph, id: Id) -> Option<(Id, Id)> {
    let (Op::Sum, &[product]) = (graph.op(id), graph.operands(id)) else { return None };
    let (Op::Arithmetic(Arithmetic::Multiply), &[a, b]) = (graph.op(product), graph.operands(product)) else {
        return None;
    };
    let (row, vector) = if graph.is_constant(a) { (a, b) } else { (b, a) };
    let finite = graph.constant(row)?.iter().all(|value| value.is_finite());
    (finite && graph.size(row) == graph.size(vector)).then_some((row, vector))
}

fn is_mergeable(graph: &Graph, id: Id) -> bool {
    graph.size(id) == 1 && (graph.op(id).is_elementwise() || as_dot(graph, id).is_some())
}

struct Classes {
    /// Each node's class, or `DEAD`.
    of: Vec<u32>,
    /// Each class's number of members.
    counts: Vec<u32>,
    /// The classes, each after those that it depends on.
    order: Vec<u32>,
}

const DEAD: u32 = u32::MAX;

impl Classes {
    fn new(graph: &Graph) -> Classes {
        Classes { of: vec![DEAD; graph.len()], counts: Vec::new(), order: Vec::new() }
    }

    /// Puts a node in the class of `first`, which is a new one if that is the node itself.
    fn assign(&mut self, id: Id, first: Id) -> u32 {
        let class = if first == id { self.counts.len() as u32 } else { self.of[first.index()] };
        if first == id {
            self.counts.push(0);
            self.order.push(class);
        }
        self.counts[class as usize] += 1;
        self.of[id.index()] = class;
        class
    }

    fn is_large(&self, id: Id) -> bool {
        self.counts.get(self.of[id.index()] as usize).is_some_and(|&count| count >= FEWEST_MEMBERS)
    }

    fn any_large(&self, graph: &Graph) -> bool {
        graph.ids().any(|id| self.is_large(id) && is_mergeable(graph, id))
    }

    /// The same operation on operands of the same classes. All numbers are alike, as are all elements of
    /// one vector.
    fn upward(graph: &Graph, uses: &[u32]) -> Classes {
        let (mut classes, mut known, mut number) = (Classes::new(graph), Interner::default(), None);
        for id in graph.ids().filter(|id| uses[id.index()] > 0) {
            let forms = |id: Id| -> SmallVec<[u32; 4]> {
                match as_dot(graph, id) {
                    Some((_, vector)) => smallvec![classes.of[vector.index()]],
                    None => graph.operands(id).iter().map(|id| classes.of[id.index()]).collect(),
                }
            };
            let key = |id: Id| match graph.op(id) {
                Op::Element(_) => (&Op::Element(0), forms(id)),
                op => (op, forms(id)),
            };
            let first = match graph.op(id) {
                Op::Number(_) => *number.get_or_insert(id),
                op if is_mergeable(graph, id) || matches!(op, Op::Element(_)) => {
                    known.first(id, forms(id).into_iter().max().map(|newest| newest as usize), key)
                }
                _ => id,
            };
            classes.assign(id, first);
        }
        classes
    }

    /// The same operation, at the same distance from the result, in the same place under a user of the
    /// same class.
    fn downward(graph: &Graph, uses: &[u32], upward: &Classes) -> Classes {
        let (mut classes, mut known) = (Classes::new(graph), Interner::default());
        // For each node: its distance, its farthest user's class, and its place among that user's operands.
        let mut contexts = vec![(0u32, DEAD, 0u32); graph.len()];
        let mut distances = Vec::new();
        for id in graph.ids().rev().filter(|id| uses[id.index()] > 0) {
            let context = contexts[id.index()];
            let key = |id: Id| {
                // Two loops over one distribution stay apart if their arguments differ in form.
                let keeps_form = upward.is_large(id) || !graph.op(id).is_elementwise();
                (graph.op(id), contexts[id.index()], if keeps_form { upward.of[id.index()] } else { DEAD })
            };
            let anchor = (context.1 != DEAD).then(|| 2 * context.1 as usize + context.2 as usize % 2);
            let class =
                classes.assign(id, if is_mergeable(graph, id) { known.first(id, anchor, key) } else { id });
            distances.resize(classes.counts.len(), context.0);
            for (place, operand) in graph.operands(id).iter().enumerate() {
                let place = if *graph.op(id) == Op::Concatenate { 0 } else { place as u32 };
                if contexts[operand.index()].0 <= context.0 {
                    contexts[operand.index()] = (context.0 + 1, class, place);
                }
            }
        }
        classes.order.sort_by_key(|&class| Reverse(distances[class as usize]));
        classes
    }
}

/// Where an old node's value is in the new graph: a whole node, or one element of it.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    id: Id,
    element: Option<u32>,
}

struct Merger<'a> {
    old: &'a Graph,
    new: Graph,
    places: Vec<Place>,
}

fn merge(old: &Graph, roots: Roots<'_>, classes: &Classes, simplifying: bool) -> Body {
    let mut merger =
        Merger { old, new: old.successor(), places: vec![Place { id: Id::NONE, element: None }; old.len()] };
    merger.new.set_simplifying(simplifying);

    // A counting sort of the nodes by class.
    let mut ends: Vec<u32> = classes
        .counts
        .iter()
        .scan(0, |total, count| Some(std::mem::replace(total, *total + count)))
        .collect();
    let mut sorted = vec![Id::NONE; old.len()];
    for id in old.ids().filter(|id| classes.of[id.index()] != DEAD) {
        let end = &mut ends[classes.of[id.index()] as usize];
        sorted[*end as usize] = id;
        *end += 1;
    }
    for &class in &classes.order {
        let (end, count) = (ends[class as usize], classes.counts[class as usize]);
        let members = &sorted[(end - count) as usize..end as usize];
        if count >= FEWEST_MEMBERS && is_mergeable(old, members[0]) {
            merger.emit_vector(members);
        } else {
            members.iter().for_each(|&id| merger.emit_alone(id));
        }
    }

    // Terms that are elements of one vector, with one weight, become one term.
    let (mut groups, mut known) = (Vec::<(f64, SmallVec<[Id; 1]>)>::new(), FxHashMap::default());
    for term in roots.terms {
        let place = merger.place(term.id);
        let fresh = groups.len();
        let group =
            place.element.map_or(fresh, |_| *known.entry((place.id, term.weight.to_bits())).or_insert(fresh));
        groups.resize(groups.len().max(group + 1), (term.weight, SmallVec::new()));
        groups[group].1.push(term.id);
    }
    let mut terms = Vec::new();
    for (weight, members) in groups {
        let id = if let [only] = members[..] { merger.whole(only) } else { merger.pack(&members) };
        let repeats = if merger.new.size(id) == 1 { members.len() } else { 1 };
        terms.push(Term { id, weight: weight * repeats as f64 });
    }
    let output = roots.output.map(|id| merger.whole(id));
    Body { graph: merger.new, terms, output }
}

impl Merger<'_> {
    /// Numbers and elements are copied only when something needs them one by one.
    fn place(&mut self, id: Id) -> Place {
        match *self.old.op(id) {
            Op::Number(value) => Place { id: self.new.number(value), element: None },
            Op::Element(index) => {
                Place { id: self.whole(self.old.operands(id)[0]), element: Some(index as u32) }
            }
            _ => self.places[id.index()],
        }
    }

    fn whole(&mut self, id: Id) -> Id {
        let Place { id, element } = self.place(id);
        element.map_or(id, |element| self.new.add(Op::Element(element as usize), &[id]))
    }

    fn emit_alone(&mut self, id: Id) {
        let (old, operands) = (self.old, self.old.operands(id));
        let image = match old.op(id) {
            Op::Number(_) | Op::Element(_) => return,
            // Its class was ordered by the vector alone, so its row and product may not be copied yet.
            Op::Sum if as_dot(old, id).is_some() => {
                let Some((row, vector)) = as_dot(old, id) else { return };
                let factors = [self.new.copy(old, row, &[]), self.whole(vector)];
                let products = self.new.arithmetic(Arithmetic::Multiply, &factors);
                self.new.add(Op::Sum, &[products])
            }
            Op::Concatenate if operands.len() == old.size(id) => {
                let packed = self.pack(operands);
                self.new.repeated(packed, operands.len())
            }
            _ => {
                let operands: Operands = operands.iter().map(|&operand| self.whole(operand)).collect();
                self.new.copy(old, id, &operands)
            }
        };
        self.places[id.index()] = Place { id: image, element: None };
    }

    fn emit_vector(&mut self, members: &[Id]) {
        let old = self.old;
        let id = if let Some((_, vector)) = as_dot(old, members[0]) {
            let rows: Vec<&[f64]> =
                members.iter().filter_map(|&id| old.constant(as_dot(old, id)?.0)).collect();
            let matrix = Panels::from_fn(rows.len(), old.size(vector), |row, column| rows[row][column]);
            let vector = self.whole(vector);
            self.new.add(Op::Product(Data::matrix(matrix)), &[vector])
        } else {
            let column = |place| members.iter().map(|&id| old.operands(id)[place]).collect::<Vec<_>>();
            let operands: Operands =
                (0..old.operands(members[0]).len()).map(|place| self.pack(&column(place))).collect();
            self.new.copy(old, members[0], &operands)
        };
        // If no operand varied, this was an invariant of the loop, and one scalar serves all.
        let varies = self.new.size(id) > 1;
        for (element, member) in members.iter().enumerate() {
            self.places[member.index()] = Place { id, element: varies.then_some(element as u32) };
        }
    }

    /// The vector of these old scalars, or a scalar if they are all the same.
    fn pack(&mut self, scalars: &[Id]) -> Id {
        if let Some(values) = scalars.iter().map(|&id| self.old.as_number(id)).collect::<Option<Vec<f64>>>() {
            let same = values.iter().all(|value| value.to_bits() == values[0].to_bits());
            return if same { self.new.number(values[0]) } else { self.new.vector(values) };
        }
        let mut places: Vec<Place> = scalars.iter().map(|&id| self.place(id)).collect();
        if places.iter().all(|&place| place == places[0]) {
            return self.whole(scalars[0]);
        }
        if places.iter().all(|place| place.id == places[0].id) {
            let indices = places.iter().map(|place| place.element.unwrap_or(0)).collect();
            return self.new.add(Op::Gather(indices), &[places[0].id]);
        }
        let (mut sources, mut starts, mut size) = (Vec::new(), FxHashMap::default(), 0);
        let mut indices = Vec::with_capacity(places.len());
        for (place, &scalar) in places.iter_mut().zip(scalars) {
            // Do not copy a long vector for the sake of a few of its elements.
            if self.new.size(place.id) > 4 * scalars.len() {
                *place = Place { id: self.whole(scalar), element: None };
            }
            let start = *starts.entry(place.id).or_insert_with(|| {
                sources.push(place.id);
                size += self.new.size(place.id) as u32;
                size - self.new.size(place.id) as u32
            });
            indices.push(start + place.element.unwrap_or(0));
        }
        let joined = self.new.add(Op::Concatenate, &sources);
        self.new.add(Op::Gather(indices.into()), &[joined])
    }
}
