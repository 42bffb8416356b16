//! The HTML slide deck: one self-contained page with an inline SVG for each slide.

use crate::html::compute_script_hashes;
use std::fmt::Write;

const PAGE_TEMPLATE: &str = include_str!("html_slides.html");

pub(crate) fn build_slides_page(title: &str, slides: &[String]) -> String {
    let title = title.replace('&', "&amp;").replace('<', "&lt;");
    let policy = format!(
        "default-src 'none'; script-src {}; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'",
        compute_script_hashes(PAGE_TEMPLATE)
    );
    let head = format!(r#"<meta http-equiv="Content-Security-Policy" content="{policy}"><title>{title}</title>"#);
    let mut body = String::new();
    for (index, svg) in slides.iter().enumerate() {
        _ = writeln!(body, r#"<section id="{}">{svg}</section>"#, index + 1);
    }
    PAGE_TEMPLATE.replacen("<!-- head -->", &head, 1).replacen("<!-- slides -->", &body, 1)
}
