//! Changes to the z-order, which is the order of the nodes in the file.

use crate::splice::{InsertPosition, Splicer};
use crate::{Document, Json, Kind};
use std::collections::HashSet;

impl Document {
    /// This document with the nodes in `front_ids` above all others, and those in `back_ids` below. The moved nodes keep
    /// their relative order, and a card that is sent back stays above the groups at the bottom. Fails with an id that
    /// names no node.
    pub fn reorder_nodes<'a>(&self, front_ids: &'a [String], back_ids: &'a [String]) -> Result<Document, &'a str> {
        let [front_ids, back_ids] =
            [front_ids, back_ids].map(|ids| ids.iter().map(String::as_str).collect::<HashSet<_>>());
        let mut unknown_ids = &front_ids | &back_ids;
        let is_group = |node: Json| node.get("type").and_then(Json::as_str).is_some_and(|kind| kind == "group");
        let first_card = self.elements(Kind::Node).position(|node| !is_group(node)).unwrap_or(0);
        let mut splicer = Splicer::new(self);
        for (handle, node) in self.elements(Kind::Node).enumerate() {
            let id = node.get("id").and_then(Json::as_str).unwrap_or_default();
            unknown_ids.remove(&*id);
            if front_ids.contains(&*id) {
                splicer.move_element(Kind::Node, handle, InsertPosition::Last);
            } else if back_ids.contains(&*id) {
                let bottom = if is_group(node) { 0 } else { first_card };
                splicer.move_element(Kind::Node, handle, InsertPosition::Before(bottom));
            }
        }
        unknown_ids.into_iter().min().map_or_else(|| Ok(splicer.finish()), Err)
    }
}
