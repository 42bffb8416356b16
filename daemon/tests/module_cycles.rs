//! Fails if sibling modules of the daemon, the shim or `config` depend on each other in a cycle.
//!
//! A module includes its descendants, and a path through a parent's re-export counts for the child that defines it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

type ModulePath = Vec<String>;
/// The paths that each module's source mentions, relative to the crate root.
type References = BTreeMap<ModulePath, Vec<ModulePath>>;

/// Splits `source` into identifiers, `::` and single characters, without comment lines and the test module.
fn tokenize_source(source: &str) -> Vec<String> {
    let code = source.split("#[cfg(test)]\nmod tests").next().unwrap();
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let separate_punctuation = |character: char| match character.is_alphanumeric() || "_:".contains(character) {
        true => character.to_string(),
        false => format!(" {character} "),
    };
    let text: String = lines.flat_map(|line| line.chars().chain([' '])).map(separate_punctuation).collect();
    text.replace("::", " :: ").split_whitespace().map(str::to_owned).collect()
}

/// Consumes a path or a `use` tree from `tokens`, and adds each of its leaves, after `prefix`, to `paths`.
fn parse_path(tokens: &mut &[String], mut prefix: ModulePath, paths: &mut Vec<ModulePath>) {
    match tokens.split_off_first().unwrap().as_str() {
        "{" => {
            while let Some(token) = tokens.first().filter(|token| *token != "}") {
                match token.as_str() {
                    "," => *tokens = &tokens[1..],
                    "as" => *tokens = &tokens[2..],
                    _ => parse_path(tokens, prefix.clone(), paths),
                }
            }
            *tokens = &tokens[1..];
            return;
        }
        "crate" => prefix.clear(),
        "super" => drop(prefix.pop()),
        "self" => {}
        name => prefix.push(name.to_owned()),
    }
    if tokens.first().is_some_and(|token| token == "::") {
        *tokens = &tokens[1..];
        parse_path(tokens, prefix, paths);
    } else {
        paths.push(prefix);
    }
}

fn parse_references(module: &ModulePath, source: &str) -> Vec<ModulePath> {
    let (tokens, mut paths) = (tokenize_source(source), Vec::new());
    let mut remaining = &tokens[..];
    while let [first, second, ..] = remaining {
        if second == "::" && (first == "crate" || first == "super") {
            parse_path(&mut remaining, module.clone(), &mut paths);
        } else {
            remaining = &remaining[1..];
            if first == "use" {
                parse_path(&mut remaining, module.clone(), &mut paths);
            }
        }
    }
    paths
}

fn read_modules(directory: &Path, parent: &ModulePath, references: &mut References) {
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let is_parent = ["lib", "mod"].contains(&&*name);
        let module: ModulePath = parent.iter().cloned().chain((!is_parent).then_some(name)).collect();
        if path.is_dir() {
            read_modules(&path, &module, references);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            references.insert(module.clone(), parse_references(&module, &fs::read_to_string(path).unwrap()));
        }
    }
}

/// Returns the module that defines `path`.
fn resolve_module<'a>(references: &'a References, path: &'a [String]) -> &'a [String] {
    let length = (0..=path.len()).rfind(|&length| references.contains_key(&path[..length])).unwrap();
    let module = &path[..length];
    let is_reexport = |import: &&ModulePath| import.len() > length + 1 && import.last() == path.get(length);
    let reexport = references[module].iter().filter(|import| import.starts_with(module)).find(is_reexport);
    reexport.map_or(module, |import| &import[..=length])
}

/// Returns the dependencies that are on a cycle, such as `a -> b`.
fn find_cyclic_dependencies(references: &References) -> Vec<String> {
    let mut edges = BTreeSet::new();
    for (module, paths) in references {
        for target in paths.iter().map(|path| resolve_module(references, path)) {
            if let Some(depth) = module.iter().zip(target).position(|(first, second)| first != second) {
                edges.insert((module[..=depth].join("::"), target[..=depth].join("::")));
            }
        }
    }
    let is_on_path = |edges: &BTreeSet<(String, String)>, (from, to): &(String, String)| {
        edges.iter().any(|edge| edge.0 == *to) && edges.iter().any(|edge| edge.1 == *from)
    };
    while let Some(edge) = edges.iter().find(|edge| !is_on_path(&edges, edge)).cloned() {
        edges.remove(&edge);
    }
    edges.iter().map(|(from, to)| format!("{from} -> {to}")).collect()
}

#[test]
fn modules_are_acyclic() {
    for directory in ["src", "../shim/src", "../config/src"] {
        let mut references = References::new();
        read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join(directory), &Vec::new(), &mut references);
        assert!(references.len() > 5, "no modules were found in {directory}");
        assert_eq!(find_cyclic_dependencies(&references), [""; 0], "in {directory}");
    }
}

#[test]
fn a_cycle_is_found_through_use_trees_inline_paths_and_reexports() {
    let find_in = |source_of_c: &str| {
        let sources = [("", "pub use a::A;"), ("a", "use crate::{b::{self as x, inner::B}, c::C};"), ("b", "")];
        let sources = sources.into_iter().chain([("b::inner", "fn f() { crate::c::g() }"), ("c", source_of_c)]);
        let parse_module = |(name, source): (&str, &str)| {
            let module: ModulePath = name.split_terminator("::").map(str::to_owned).collect();
            (module.clone(), parse_references(&module, source))
        };
        find_cyclic_dependencies(&sources.map(parse_module).collect())
    };
    assert_eq!(find_in("// crate::a\nuse std::fs;"), [""; 0]);
    assert_eq!(find_in("use super::b::inner::B;"), ["b -> c", "c -> b"]);
    assert_eq!(find_in("use crate::A;"), ["a -> b", "a -> c", "b -> c", "c -> a"]);
}
