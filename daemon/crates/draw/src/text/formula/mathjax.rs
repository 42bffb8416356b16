//! Translates the TeX dialect of MathJax, which Obsidian uses, to that of KaTeX, which RaTeX implements.

/// Commands that KaTeX lacks, each with its parameters and replacement.
const MACROS: &[(&str, &str)] = &[
    (r"\mspace", r"#1{\mkern#1\relax}"),
    (r"\displaylines", r"#1{\begin{gathered}#1\end{gathered}}"),
    (r"\eqalign", r"#1{\begin{aligned}#1\end{aligned}}"),
    (r"\matrix", r"#1{\begin{matrix}#1\end{matrix}}"),
    (r"\pmatrix", r"#1{\begin{pmatrix}#1\end{pmatrix}}"),
    (r"\cases", r"#1{\begin{cases}#1\end{cases}}"),
    (r"\array", r"#1{\begin{matrix}#1\end{matrix}}"),
    (r"\mbox", r"#1{\text{#1}}"),
    (r"\textsl", r"#1{\textit{#1}}"),
    (r"\label", r"#1{}"),
    (r"\require", r"#1{}"),
    (r"\ref", r"#1{\text{#1}}"),
    (r"\eqref", r"#1{\text{(#1)}}"),
    (r"\class", r"#1#2{#2}"),
    (r"\style", r"#1#2{#2}"),
    (r"\cssId", r"#1#2{#2}"),
    (r"\enclose", r"#1#2{\boxed{#2}}"),
    (r"\cancelto", r"#1#2{\cancel{#2}^{#1}}"),
    (r"\sideset", r"#1#2#3{{}#1\!#3\nolimits#2}"),
    (r"\prescript", r"#1#2#3{{}^{#1}_{#2}#3}"),
    (r"\root", r"#1\of#2{\sqrt[#1]{#2}}"),
    (r"\buildrel", r"#1\over#2{\stackrel{#1}{#2}}"),
    (r"\overparen", r"#1{\overgroup{#1}}"),
    (r"\underparen", r"#1{\undergroup{#1}}"),
    (r"\shoveleft", r"#1{#1}"),
    (r"\shoveright", r"#1{#1}"),
    (r"\iiiint", r"{\int\!\!\!\iiint}"),
    (r"\idotsint", r"{\int\cdots\int}"),
    (r"\iddots", r"{\cdot^{\cdot^{\cdot}}}"),
    (r"\Tiny", r"{\tiny}"),
    (r"\scr", r"{\mathscr}"),
    (r"\mit", r"{}"),
    (r"\strut", r"{\mathstrut}"),
    (r"\*", r"{}"),
    (r"\cr", r"{\\}"),
    (r"\leftroot", r"#1{}"),
    (r"\uproot", r"#1{}"),
    (r"\vspace", r"#1{}"),
    (r"\mathds", r"{\mathbb}"),
    (r"\mathbbm", r"{\mathbb}"),
    (r"\hfil", r"{}"),
    (r"\hfill", r"{}"),
    // MathJax lets either command define or redefine a macro.
    (r"\newcommand", r"#1{\def#1{}\redefinemacro#1}"),
    (r"\renewcommand", r"#1{\def#1{}\redefinemacro#1}"),
    (r"\DeclareMathOperator", r"#1#2{\def#1{\operatorname{#2}}}"),
];

/// Obsidian does not number equations, so each environment maps to an unnumbered one.
const ENVIRONMENTS: &[(&str, &str)] = &[
    ("align", "align*"),
    ("alignat", "alignat*"),
    ("equation", "equation*"),
    ("eqnarray", "align*"),
    ("flalign", "align*"),
    ("gather", "gather*"),
    ("multline", "gather*"),
    ("multlined", "gathered"),
    ("split", "aligned"),
];

/// MathJax accepts these as a subscript or superscript without braces, as in `x^\hat{a}`.
const UNBRACED_SCRIPT_COMMANDS: &[&str] = &[
    r"\bar",
    r"\boldsymbol",
    r"\dot",
    r"\hat",
    r"\operatorname",
    r"\overline",
    r"\sqrt",
    r"\tilde",
    r"\underline",
    r"\vec",
    r"\widehat",
    r"\widetilde",
];
const MAX_ARRAY_COLUMNS: usize = 100;

/// Returns `tex` in KaTeX's dialect, preceded by the user's macro `definitions`.
pub(super) fn translate(definitions: &str, tex: &str) -> String {
    let mut source = format!("{definitions}{tex}").replace(r"\DeclareMathOperator*", r"\DeclareMathOperator");
    if source.contains(r"\begin") {
        for (name, replacement) in ENVIRONMENTS {
            for (command, star) in [("begin", ""), ("begin", "*"), ("end", ""), ("end", "*")] {
                source =
                    source.replace(&format!(r"\{command}{{{name}{star}}}"), &format!(r"\{command}{{{replacement}}}"));
            }
        }
    }
    source = rewrite_command(&source, r"\begin{array}", repair_array_columns);
    source = rewrite_command(&source, r"\unicode", |rest| {
        let (code, rest) = split_argument(rest)?;
        Some((format!(r"\char{} ", code.trim().replace('x', "\"")), rest))
    });
    for (script, command) in
        ["^", "_"].into_iter().flat_map(|script| std::iter::repeat(script).zip(UNBRACED_SCRIPT_COMMANDS))
    {
        source = rewrite_command(&source, &format!("{script}{command}"), |rest| {
            let (argument, rest) = split_argument(rest)?;
            Some((format!("{script}{{{command}{{{argument}}}}}"), rest))
        });
    }
    // RaTeX puts a tag directly after the formula, not at the right margin.
    source = rewrite_command(&source, r"\tag", |rest| Some((r"\quad\tag".to_owned(), rest)));
    source = rewrite_command(&source, r"\bbox", |rest| {
        let after_options = rest.trim_start().strip_prefix('[').and_then(|options| Some(options.split_once(']')?.1));
        Some((" ".to_owned(), after_options.unwrap_or(rest)))
    });
    let mut prelude = String::new();
    if source.contains("newcommand") {
        prelude.push_str(r"\let\redefinemacro\renewcommand");
    }
    for (name, definition) in MACROS.iter().filter(|(name, _)| source.contains(name)) {
        prelude.extend([r"\def", name, definition]);
    }
    prelude + &escape_text_arguments(&source)
}

/// Calls `rewrite` with the text after each `command`. It returns a replacement for the command and its arguments, and
/// the remaining text, or `None` to keep the command.
fn rewrite_command(mut source: &str, command: &str, rewrite: impl Fn(&str) -> Option<(String, &str)>) -> String {
    let mut output = String::with_capacity(source.len());
    while let Some((before, after)) = source.split_once(command) {
        let is_longer_name =
            !command.ends_with('}') && after.starts_with(|character: char| character.is_ascii_alphabetic());
        let rewritten = (!is_longer_name).then(|| rewrite(after)).flatten();
        let (replacement, rest) = rewritten.unwrap_or_else(|| (command.to_owned(), after));
        output.extend([before, &replacement]);
        source = rest;
    }
    output + source
}

/// Splits off the first argument of `text`, which is a group, a command or a character. A group loses its braces.
fn split_argument(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let length = match text.chars().next()? {
        '[' => return None,
        '{' => {
            let mut depth = 0;
            let end = iter_tokens(text).find_map(|(offset, token)| {
                depth += i32::from(token == "{") - i32::from(token == "}");
                (depth == 0).then_some(offset)
            })?;
            return Some((&text[1..end], &text[end + 1..]));
        }
        _ => iter_tokens(text).next()?.1.len(),
    };
    Some(text.split_at(length))
}

/// Iterates over the commands and other characters of `text`, with their offsets.
fn iter_tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (start, rest) = (end, &text[end..]);
        let name_length = rest.strip_prefix('\\').map(|name| name.bytes().take_while(u8::is_ascii_alphabetic).count());
        end += name_length.map_or(rest.ceil_char_boundary(1), |length| rest.ceil_char_boundary(1 + length.max(1)));
        (end > start).then(|| (start, &text[start..end]))
    })
}

/// MathJax ignores what it does not know in a column specification and centres any further columns, whereas KaTeX
/// rejects both. `text` follows `\begin{array}`.
fn repair_array_columns(text: &str) -> Option<(String, &str)> {
    let (mut specification, body) = split_argument(text)?;
    let mut columns = String::new();
    while let Some((token, rest)) = split_argument(specification) {
        specification = rest;
        match token {
            "l" | "c" | "r" | "|" | ":" => columns.push_str(token),
            "p" | "m" | "b" | "@" => {
                specification = split_argument(rest).map_or("", |(_, rest)| rest);
                columns.extend((token != "@").then_some('l'));
            }
            _ => {}
        }
    }
    let (mut depth, mut cell_count, mut column_count) = (0, 1, 1);
    for (_, token) in iter_tokens(body) {
        match token {
            "{" | r"\begin" => depth += 1,
            r"\end" if depth == 0 => break,
            "}" | r"\end" => depth -= 1,
            "&" if depth == 0 => cell_count += 1,
            r"\\" | r"\cr" if depth == 0 => cell_count = 1,
            _ => {}
        }
        column_count = cell_count.clamp(column_count, MAX_ARRAY_COLUMNS);
    }
    let missing_count = column_count.saturating_sub(columns.matches(['l', 'c', 'r']).count());
    Some((format!(r"\begin{{array}}{{{columns}{}}}", "c".repeat(missing_count)), body))
}

/// In `\text{…}` MathJax takes `_`, `^`, `&`, `%` and `#` literally, whereas KaTeX rejects them.
fn escape_text_arguments(source: &str) -> String {
    const TEXT_COMMANDS: [&str; 6] = [r"\text", r"\mbox", r"\textbf", r"\textit", r"\textrm", r"\texttt"];
    let mut output = String::with_capacity(source.len());
    let (mut text_depth, mut is_escaped, mut is_nested_formula) = (0, false, false);
    for character in source.chars() {
        match character {
            _ if is_escaped => {}
            '{' if text_depth > 0 || TEXT_COMMANDS.iter().any(|name| output.trim_end().ends_with(name)) => {
                text_depth += 1
            }
            '}' if text_depth > 0 => text_depth -= 1,
            '$' if text_depth > 0 => is_nested_formula = !is_nested_formula,
            '^' if text_depth > 0 && !is_nested_formula => {
                output.push_str(r"\textasciicircum{}");
                continue;
            }
            '_' | '&' | '%' if text_depth > 0 && !is_nested_formula => output.push('\\'),
            '#' if text_depth > 0 && !source.contains(r"\def") && !source.contains("newcommand") => output.push('\\'),
            _ => {}
        }
        is_escaped = !is_escaped && character == '\\';
        output.push(character);
    }
    output
}
