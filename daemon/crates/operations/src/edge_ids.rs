//! Resolves `FROM->TO` to the id of the one edge between those nodes.

use crate::{OperationError, Result};
use canvas::{Document, Kind};
use foldhash::HashMap;
use std::cell::OnceCell;

pub struct EdgeIdResolver<'a> {
    document: &'a Document,
    /// The ids of the edges with each `FROM->TO`. An id that has that form itself maps only to itself.
    ids_by_ends: OnceCell<HashMap<String, Vec<String>>>,
}

impl<'a> EdgeIdResolver<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, ids_by_ends: OnceCell::new() }
    }

    /// `id` itself, unless it is the `FROM->TO` of an edge and no element has that id.
    pub fn resolve_id(&self, id: &str) -> Result<String> {
        let matches = id.contains("->").then(|| self.ids_by_ends.get_or_init(|| self.index_edges()).get(id)).flatten();
        match matches.map(Vec::as_slice) {
            None => Ok(id.to_owned()),
            Some([only]) => Ok(only.clone()),
            Some(ids) => Err(OperationError::invalid_request(format!(
                "\"{id}\" matches {} edges. Use one of their ids, such as \"{}\".",
                ids.len(),
                ids[..ids.len().min(10)].join("\", \"")
            ))),
        }
    }

    pub fn resolve_ids(&self, ids: &[String]) -> Result<Vec<String>> {
        ids.iter().map(|id| self.resolve_id(id)).collect()
    }

    fn index_edges(&self) -> HashMap<String, Vec<String>> {
        let mut index: HashMap<String, Vec<String>> = HashMap::default();
        for edge in &self.document.canvas().edges {
            index.entry(format!("{}->{}", edge.from_node, edge.to_node)).or_default().push(edge.id.clone());
        }
        for element in Kind::BOTH.into_iter().flat_map(|kind| self.document.elements(kind)) {
            index.remove(&*element.id());
        }
        index
    }
}
