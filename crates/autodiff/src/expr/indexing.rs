//! Picking, joining and rearranging elements. Indices count from zero.

use std::borrow::Borrow;
use std::ops::{Bound, RangeBounds};

use plausi_math::Shape;

use super::{Expr, checked_size};
use crate::GraphError;
use crate::graph::Op;

impl Expr {
    /// One element of a vector.
    #[track_caller]
    pub fn at(self, index: usize) -> Expr {
        match self.shape {
            Shape::Vector(length) if index >= length => self.out_of_range(index),
            Shape::Vector(_) => Expr::derive(Op::Element(index), &[self], Shape::Scalar),
            _ => self.refuse("at", "a vector (`entry`, `row` and `column` index a matrix)"),
        }
    }

    /// One element of a matrix.
    #[track_caller]
    pub fn entry(self, row: usize, column: usize) -> Expr {
        match self.shape.extents() {
            (rows, _) if row >= rows => self.out_of_range(row),
            (_, columns) if column >= columns => self.out_of_range(column),
            (rows, _) => Expr::derive(Op::Element(row + column * rows), &[self], Shape::Scalar),
        }
    }

    /// Every element, by columns.
    #[track_caller]
    pub fn elements(self) -> Vec<Expr> {
        let flat = self.flatten();
        (0..self.len()).map(|index| flat.at(index)).collect()
    }

    /// The elements of a vector, or the rows of a matrix, at these indices, which may repeat. This is how
    /// each observation gets its group's effect.
    #[track_caller]
    pub fn index_by(self, indices: impl IntoIterator<Item = impl Borrow<usize>>) -> Expr {
        let (rows, columns) = self.shape.extents();
        let mut picked = Vec::new();
        for index in indices {
            match *index.borrow() {
                index if index >= rows => return self.out_of_range(index),
                index => picked.push(index),
            }
        }
        let count = picked.len();
        match self.shape {
            Shape::Scalar => self.refuse("index_by", "a vector or a matrix"),
            Shape::Vector(_) => self.rearrange(count.into(), |row, _| picked[row]),
            Shape::Matrix(..) => {
                self.rearrange((count, columns).into(), |row, column| picked[row] + column * rows)
            }
        }
    }

    /// Consecutive elements of a vector, or rows of a matrix.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Expr {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.shape.extents().0,
        };
        if start > end { self.out_of_range(start) } else { self.index_by(start..end) }
    }

    /// One row of a matrix, as a vector.
    #[track_caller]
    pub fn row(self, row: usize) -> Expr {
        match self.shape.extents() {
            (rows, _) if row >= rows => self.out_of_range(row),
            (rows, columns) => self.rearrange(columns.into(), |column, _| row + column * rows),
        }
    }

    /// One column of a matrix.
    #[track_caller]
    pub fn column(self, column: usize) -> Expr {
        match self.shape.extents() {
            (_, columns) if column >= columns => self.out_of_range(column),
            (rows, _) => self.rearrange(rows.into(), |row, _| row + column * rows),
        }
    }

    /// The diagonal of a matrix.
    #[track_caller]
    pub fn diagonal(self) -> Expr {
        let Shape::Matrix(rows, columns) = self.shape else { return self.refuse("diagonal", "a matrix") };
        self.rearrange(rows.min(columns).into(), |index, _| index * (rows + 1))
    }

    /// The square matrix with this vector on its diagonal.
    #[track_caller]
    pub fn diagonal_matrix(self) -> Expr {
        let Shape::Vector(size) = self.shape else { return self.refuse("diagonal_matrix", "a vector") };
        let padded = Expr::concatenate([self, 0.0.into()]);
        padded.rearrange((size, size).into(), |row, column| if row == column { row } else { size })
    }

    /// Adds a scalar or a vector to the diagonal of a square matrix, as noise or jitter to a covariance.
    #[track_caller]
    pub fn add_diagonal(self, amount: impl Into<Expr>) -> Expr {
        match self.shape {
            Shape::Matrix(rows, columns) if rows == columns => {
                self + amount.into().filled(rows).diagonal_matrix()
            }
            _ => self.refuse("add_diagonal", "a square matrix"),
        }
    }

    /// The transpose. A vector becomes a matrix of one row.
    #[track_caller]
    pub fn transpose(self) -> Expr {
        let (rows, columns) = self.shape.extents();
        self.rearrange((columns, rows).into(), |row, column| column + row * rows)
    }

    /// The same elements, by columns, in another shape.
    #[track_caller]
    pub fn reshape(self, shape: impl Into<Shape>) -> Expr {
        let shape = shape.into();
        if shape.size() == self.len() {
            Expr { shape, ..self }
        } else {
            self.refuse("reshape", format!("the elements of {shape}"))
        }
    }

    /// The elements, by columns, as a vector.
    pub fn flatten(self) -> Expr {
        Expr { shape: Shape::Vector(self.len()), ..self }
    }

    /// Repeats a scalar to fill `shape`, or a column or row to fill a matrix.
    #[track_caller]
    pub fn filled(self, shape: impl Into<Shape>) -> Expr {
        let (shape, (rows, columns)) = (shape.into(), self.shape.extents());
        if self.shape == shape {
            self
        } else if super::common_shape(self.shape, shape) == Some(shape) {
            self.rearrange(shape, |row, column| row % rows + column % columns * rows)
        } else {
            self.refuse("filled", format!("something that can be repeated to fill {shape}"))
        }
    }

    /// Scalars and vectors, joined into one vector.
    #[track_caller]
    pub fn concatenate(pieces: impl IntoIterator<Item = impl Into<Expr>>) -> Expr {
        let mut kept = Vec::new();
        for piece in pieces {
            kept.extend(Some(piece.into()).filter(|piece: &Expr| !piece.is_empty()));
        }
        let size = kept.iter().map(|piece| piece.len()).sum();
        Expr::derive(Op::Concatenate, &kept, Shape::Vector(size))
    }

    /// The matrix with these columns.
    #[track_caller]
    pub fn from_columns(columns: impl IntoIterator<Item = Expr>) -> Expr {
        let columns: Vec<Expr> = columns.into_iter().collect();
        let Some(&first) = columns.first() else { return Expr::concatenate(columns).reshape((0, 0)) };
        match columns.iter().find(|column| column.len() != first.len()) {
            Some(&other) => first.refuse_with("from_columns", other),
            None => Expr::concatenate(&columns).reshape((first.len(), columns.len())),
        }
    }

    /// The matrix with these rows.
    #[track_caller]
    pub fn from_rows(rows: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::from_columns(rows).transpose()
    }

    /// A value of `shape` whose element in each row and column is this one's element `source(row, column)`.
    #[track_caller]
    pub(super) fn rearrange(self, shape: Shape, source: impl Fn(usize, usize) -> usize) -> Expr {
        Expr::make([self], |recording, at| {
            let mut indices = Vec::with_capacity(checked_size(shape, at)?);
            let (rows, columns) = shape.extents();
            for column in 0..columns.min(shape.size()) {
                indices.extend((0..rows).map(|row| source(row, column) as u32));
            }
            Ok((recording.graph.add(Op::Gather(indices.into()), &[self.id]), shape))
        })
    }

    #[track_caller]
    fn out_of_range(self, index: usize) -> Expr {
        Expr::make([self], |recording, at| Err(GraphError::Index { index, of: recording.describe(self), at }))
    }
}

impl FromIterator<Expr> for Expr {
    /// See [`Expr::concatenate`].
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = Expr>>(pieces: I) -> Expr {
        Expr::concatenate(pieces)
    }
}
