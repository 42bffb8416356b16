//! Syntax highlighting. The syntax definitions are loaded by the first block that is drawn, never for measuring.

use notes::TokenKind;
use std::sync::LazyLock;
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

/// Code after this offset, or from the first longer line on, is not highlighted.
const MAX_HIGHLIGHTED_BYTES: usize = 20_000;
const MAX_LINE_BYTES: usize = 1_000;

/// Scope prefixes and their token kinds. The first match applies.
const SCOPE_KINDS: &[(&str, TokenKind)] = &[
    ("comment", TokenKind::Comment),
    ("meta.mapping.key", TokenKind::Property),
    ("string", TokenKind::String),
    ("markup.inserted", TokenKind::String),
    ("markup.deleted", TokenKind::Keyword),
    ("markup.heading", TokenKind::Property),
    ("constant", TokenKind::Constant),
    ("keyword", TokenKind::Keyword),
    ("storage", TokenKind::Keyword),
    ("entity.name.tag", TokenKind::Property),
    ("entity.name.function", TokenKind::Function),
    ("support.function", TokenKind::Function),
    ("variable.function", TokenKind::Function),
    ("variable.language", TokenKind::Constant),
    ("entity", TokenKind::Type),
    ("support", TokenKind::Type),
];

struct Highlighter {
    syntaxes: SyntaxSet,
    scope_kinds: Vec<(Scope, TokenKind)>,
}

static HIGHLIGHTER: LazyLock<Highlighter> = LazyLock::new(|| {
    let parse_scope = |&(name, kind)| (Scope::new(name).expect("the scope names are valid"), kind);
    Highlighter {
        syntaxes: two_face::syntax::extra_newlines(),
        scope_kinds: SCOPE_KINDS.iter().map(parse_scope).collect(),
    }
});

/// Splits `code` into consecutive tokens with their kinds.
pub(crate) fn highlight_code<'a>(language: &str, code: &'a str) -> Vec<(&'a str, Option<TokenKind>)> {
    let mut tokens: Vec<(&str, Option<TokenKind>)> = Vec::new();
    let mut offset = 0;
    if !matches!(language, "" | "text" | "txt" | "plaintext" | "mermaid")
        && let Highlighter { syntaxes, scope_kinds } = &*HIGHLIGHTER
        && let Some(syntax) = syntaxes.find_syntax_by_token(resolve_alias(language))
    {
        let (mut state, mut scopes) = (ParseState::new(syntax), ScopeStack::new());
        for line in code.split_inclusive('\n') {
            let is_within_limits = line.len() <= MAX_LINE_BYTES && offset < MAX_HIGHLIGHTED_BYTES;
            let Some(operations) = is_within_limits.then(|| state.parse_line(line, syntaxes).ok()).flatten() else {
                break;
            };
            for (text, operation) in ScopeRegionIterator::new(&operations, line) {
                // An unbalanced syntax definition affects only the colours.
                _ = scopes.apply(operation);
                let is_active = |prefix: &Scope| scopes.as_slice().iter().any(|&scope| prefix.is_prefix_of(scope));
                let kind = scope_kinds.iter().find(|(prefix, _)| is_active(prefix)).map(|entry| entry.1);
                offset += text.len();
                match tokens.last_mut() {
                    Some((last, last_kind)) if *last_kind == kind => {
                        *last = &code[offset - text.len() - last.len()..offset]
                    }
                    _ if text.is_empty() => {}
                    _ => tokens.push((&code[offset - text.len()..offset], kind)),
                }
            }
        }
    }
    tokens.extend((offset < code.len()).then(|| (&code[offset..], None)));
    tokens
}

/// Maps the language names that Obsidian accepts to those of the syntax definitions.
fn resolve_alias(language: &str) -> &str {
    match language {
        "shell" | "console" | "shellscript" => "bash",
        "csharp" => "cs",
        "golang" => "go",
        "jsx" | "dataviewjs" | "node" => "tsx",
        "jsonc" | "json5" => "json",
        "objc" | "objectivec" => "m",
        "docker" => "dockerfile",
        "mysql" | "postgresql" | "plsql" => "sql",
        "python3" => "python",
        other => other,
    }
}
