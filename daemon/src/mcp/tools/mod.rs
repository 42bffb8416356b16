//! The tools that wait for a browser tab. All other tools are the operations in the registry.

mod map;
mod tabs;

use super::browser_tool::BrowserTool;
use std::sync::LazyLock;

pub(super) static BROWSER_TOOLS: LazyLock<Vec<BrowserTool>> =
    LazyLock::new(|| tabs::create_tools().into_iter().chain(map::create_tools()).collect());
