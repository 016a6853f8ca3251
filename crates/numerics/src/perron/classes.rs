//! The classes of a reducible matrix that hold its Perron root.

use super::{Perron, vector};
use crate::components::{Components, strong};
use crate::{Control, Sparse, Stop};

/// Roots this close, relatively, count as equal.
const TIE: f64 = 1e-12;

/// One strongly connected class and the Perron pair of its block.
#[derive(Clone, Debug)]
pub struct Class {
    /// The rows of the class, ascending.
    pub states: Vec<u32>,
    /// The root and right vector of the block on `states`.
    pub perron: Perron,
}

/// The result of [`dominant`].
#[derive(Clone, Debug)]
pub struct Dominant {
    /// All the strongly connected classes.
    pub classes: Components,
    /// Those that share the greatest root to 1e-12, in order of their first rows. There is none
    /// if the matrix has no cycle.
    pub leaders: Vec<Class>,
    /// The classes that had to be solved to be ruled out. Row sums rule out all the others.
    pub rivals: Vec<Class>,
}

/// The classes of greatest Perron root in a square matrix whose stored entries are positive.
pub fn dominant(matrix: &Sparse, control: &Control) -> Result<Dominant, Stop> {
    let classes = strong(matrix.pattern());
    if classes.count == 1 && !matrix.values().is_empty() {
        let states = (0..matrix.rows() as u32).collect();
        let leaders = vec![Class {
            states,
            perron: vector(matrix, control)?,
        }];
        return Ok(Dominant {
            classes,
            leaders,
            rivals: Vec::new(),
        });
    }
    let blocks = Diagonal::new(matrix, &classes);
    // A block's greatest row sum bounds its root, which spares most blocks a solve.
    let bound = |class: usize| {
        let sums = blocks.rows(class).map(|row| row.map(|entry| entry.1).sum());
        (sums.fold(0.0, f64::max), class)
    };
    let mut bounds: Vec<_> = (0..classes.count).map(bound).collect();
    bounds.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut leaders, mut floor) = (Vec::new(), 0.0);
    for (bound, class) in bounds {
        if bound == 0.0 || bound < floor {
            break;
        }
        let perron = vector(&blocks.block(class), control)?;
        floor = f64::max(floor, perron.lower * (1.0 - TIE));
        leaders.push(Class {
            states: blocks.states(class).to_vec(),
            perron,
        });
    }
    let rivals = leaders
        .extract_if(.., |class| class.perron.upper < floor)
        .collect();
    leaders.sort_by_key(|leader| leader.states[0]);
    Ok(Dominant {
        classes,
        leaders,
        rivals,
    })
}

/// The diagonal blocks of a matrix. Taking one costs its own size, not the matrix's.
pub struct Diagonal<'a> {
    matrix: &'a Sparse,
    classes: &'a Components,
    members: crate::Pattern,
    places: Vec<u32>,
}

impl<'a> Diagonal<'a> {
    /// One block for each of the `classes`.
    pub fn new(matrix: &'a Sparse, classes: &'a Components) -> Self {
        let members = classes.members();
        let mut places = vec![0; matrix.rows()];
        for class in 0..classes.count {
            for (&state, place) in members.row(class).iter().zip(0..) {
                places[state as usize] = place;
            }
        }
        Self {
            matrix,
            classes,
            members,
            places,
        }
    }

    /// The rows of one block in the whole matrix, ascending.
    pub fn states(&self, class: usize) -> &[u32] {
        self.members.row(class)
    }

    /// One block.
    pub fn block(&self, class: usize) -> Sparse {
        Sparse::from_sorted_rows(self.states(class).len(), self.rows(class))
    }

    fn rows(&self, class: usize) -> impl Iterator<Item = impl Iterator<Item = (usize, f64)>> {
        self.states(class).iter().map(move |&state| {
            let row = self.matrix.row(state as usize);
            let inside = row.filter(move |&(col, _)| self.classes.of[col] as usize == class);
            inside.map(|(col, value)| (self.places[col] as usize, value))
        })
    }
}
