//! Builds a canvas and prints it: `cargo run -p canvas --example hello > hello.canvas`.

use canvas::{Canvas, Color, Edge, Node, Side};

fn main() {
    let document = Canvas::default()
        .with_node(Node::group("intro", "Introduction").at(60, 60).sized(880, 180))
        .with_node(Node::text("title", "# Hello Canvas").at(100, 100).sized(320, 100).colored("#4285F4"))
        .with_node(Node::text("info", "More information here").at(600, 100).sized(300, 100).colored(Color::Preset(2)))
        .with_edge(Edge::new("link", "title", "info").sides(Side::Right, Side::Left).labelled("Connection"))
        .to_document();
    assert_eq!(document.validate(), []);
    println!("{}", document.text());
}
