use super::export::{format_saved_export, save_file};
use crate::cli::client::Client;
use crate::cli::input::read_json_object;
use crate::cli::{Context, ExitStatus, print_json, print_warning};
use crate::error::{Error, Result, code};
use base64::prelude::{BASE64_STANDARD, Engine};
use operations::export_canvas::{Export, ExportFormat};
use std::path::PathBuf;

/// Call any tool with JSON arguments, and print its result as JSON
///
/// The tool works on the root, or else on this directory. Without TOOL, this lists the tools.
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  canvasd call create_canvas --schema
  canvasd call search_canvases '{"query": "launch"}' --root ~/Vault
  canvasd call edit_canvas < arguments.json
  canvasd call render_canvas '{"filename": "plan"}' -o plan.png"#)]
pub struct Args {
    tool: Option<String>,
    /// A JSON object [default: standard input]
    #[arg(value_name = "JSON")]
    arguments: Option<String>,
    /// Print the tool's description and the schema of its arguments instead
    #[arg(long, conflicts_with_all = ["arguments", "output"])]
    schema: bool,
    /// Where to save an image that the tool returns
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Let --output replace a file
    #[arg(long, requires = "output")]
    overwrite: bool,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let client = Client::connect(context, &context.get_default_directory())?;
    let Some(name) = args.tool else {
        let tools = client.list_tools()?;
        let lines =
            tools.iter().map(|tool| format!("{}\n    {}", tool.name, tool.description.as_deref().unwrap_or_default()));
        context.print(&serde_json::json!({ "tools": tools }), || lines.collect::<Vec<_>>().join("\n"))?;
        return Ok(ExitStatus::Success);
    };
    let create_unknown_tool_error =
        || Error::new(code::NOT_FOUND, format!("there is no tool {name:?}; `canvasd call` lists them"));
    if args.schema {
        print_json(
            &client.list_tools()?.into_iter().find(|tool| tool.name == name).ok_or_else(create_unknown_tool_error)?,
        )?;
        return Ok(ExitStatus::Success);
    }
    let result = client.call_tool(&name, &read_json_object(args.arguments)?).map_err(|error| {
        if error.message.starts_with(crate::mcp::UNKNOWN_TOOL) { create_unknown_tool_error() } else { error }
    })?;
    match (result.content.into_iter().find_map(|block| block.data), args.output) {
        (Some(image), Some(output)) => {
            let bytes = BASE64_STANDARD.decode(image).map_err(|cause| Error::new(code::INTERNAL, cause.to_string()))?;
            let export = Export { format: ExportFormat::Png, bytes, warning: None };
            let path = super::export::resolve_output_file(&output, ExportFormat::Png, true)?;
            print_warning(format_args!(
                "saved {}",
                format_saved_export(&save_file(context, export, &path, args.overwrite)?)
            ));
        }
        (Some(_), None) => print_warning("pass --output FILE to save the image"),
        (None, Some(_)) => print_warning(format_args!("{name} returned no image, so --output was not written")),
        (None, None) => {}
    }
    print_json(&result.structured_content).map(|()| ExitStatus::Success)
}
