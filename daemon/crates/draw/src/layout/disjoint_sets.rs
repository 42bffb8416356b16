//! A union-find structure over `0..count`. The root of a set is its smallest element.

pub(super) struct DisjointSets {
    parents: Vec<usize>,
}

impl DisjointSets {
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count).collect() }
    }

    pub fn from_pairs(count: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut sets = Self::new(count);
        pairs.into_iter().for_each(|(a, b)| sets.union(a, b));
        sets
    }

    pub fn find(&mut self, mut element: usize) -> usize {
        while self.parents[element] != element {
            self.parents[element] = self.parents[self.parents[element]];
            element = self.parents[element];
        }
        element
    }

    pub fn union(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.parents[a.max(b)] = a.min(b);
    }

    /// The sets and their elements, both in ascending order.
    pub fn into_sets(mut self) -> Vec<Vec<usize>> {
        let mut sets = vec![Vec::new(); self.parents.len()];
        (0..sets.len()).for_each(|element| sets[self.find(element)].push(element));
        sets.retain(|set| !set.is_empty());
        sets
    }
}
