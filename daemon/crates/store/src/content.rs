//! What a canvas's path holds at one revision.

use crate::{Result, StoreError};
use canvas::{Cause, Document, ParseError};
use std::sync::Arc;

pub(crate) type ContentHash = u128;

pub(crate) fn hash_bytes(bytes: &[u8]) -> ContentHash {
    xxhash_rust::xxh3::xxh3_128(bytes)
}

#[derive(Debug, Clone)]
pub enum Content {
    Absent,
    Readable(Arc<Document>),
    /// The bytes are kept so that history can restore them.
    Unreadable(Arc<(ParseError, Vec<u8>)>),
}

impl From<Document> for Content {
    fn from(document: Document) -> Self {
        Self::Readable(Arc::new(document))
    }
}

impl Content {
    pub(crate) fn parse(bytes: Option<Vec<u8>>) -> Self {
        match bytes.map(Document::from_bytes) {
            None => Self::Absent,
            Some(Ok(document)) => document.into(),
            Some(Err(failure)) => Self::Unreadable(Arc::new(failure)),
        }
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Absent => None,
            Self::Readable(document) => Some(document.text().as_bytes()),
            Self::Unreadable(failure) => Some(&failure.1),
        }
    }

    pub fn document(&self) -> Option<&Arc<Document>> {
        if let Self::Readable(document) = self { Some(document) } else { None }
    }

    pub fn exists(&self) -> bool {
        !matches!(self, Self::Absent)
    }

    /// The document, or the reason why `filename` has none.
    pub fn require_document(&self, filename: &str) -> Result<&Arc<Document>> {
        match self {
            Self::Readable(document) => Ok(document),
            Self::Unreadable(failure) => Err(StoreError::from_parse_error(filename, failure.0.clone())),
            Self::Absent => Err(StoreError::CanvasNotFound { filename: filename.to_owned(), details: Box::default() }),
        }
    }

    pub(crate) fn compute_hash(&self) -> Option<ContentHash> {
        self.bytes().map(hash_bytes)
    }

    /// Whether a program that saves in place may still be writing it.
    pub(crate) fn may_be_incomplete(&self) -> bool {
        match self {
            Self::Absent => false,
            Self::Readable(document) => document.text().is_empty(),
            Self::Unreadable(failure) => matches!(failure.0.cause, Cause::CutOff | Cause::Syntax(_)),
        }
    }
}
