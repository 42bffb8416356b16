use crate::cli::{Context, ExitStatus, client};
use crate::error::Result;
use canvasd_config::ipc::ControlRequest;
use serde_json::{Value, json};

/// Show the daemon, its clients, tabs and root directories; exit with 1 when none is running
#[derive(clap::Args)]
#[command(after_help = "Example:\n  canvasd status --json | jq .port")]
pub struct Args {}

pub fn run(context: &Context) -> Result<ExitStatus> {
    // The daemon may be another version, so its status is not deserialized into a type.
    let Some(status) = client::send_control_request::<Value>(context, ControlRequest::Status)? else {
        context.print(
            &json!({ "running": false }),
            || "No daemon is running. An MCP client or `canvasd serve` starts one.",
        )?;
        return Ok(ExitStatus::Negative);
    };
    context.print(&status, || format_status(&status))?;
    Ok(ExitStatus::Success)
}

fn format_status(status: &Value) -> String {
    let starter = if status["detached"] == true { "a client" } else { "`serve`" };
    let settings = &status["settings"];
    let paths = [("streamable_http", "/mcp"), ("sse", "/sse")];
    let endpoints: Vec<_> =
        paths.iter().filter(|(key, _)| settings["endpoints"][key] == true).map(|(_, path)| *path).collect();
    let http = match settings["http_root"].as_str() {
        _ if endpoints.is_empty() => "off".to_owned(),
        root => format!("{}, on {}", endpoints.join(" and "), root.unwrap_or("no directory")),
    };
    let daemon = format!("{}, process {}, started by {starter}", format_string(&status["version"]), status["pid"]);
    let sections = [
        ("Daemon", vec![daemon]),
        ("Address", vec![format_string(&status["url"])]),
        ("HTTP MCP", vec![http]),
        ("Files", vec![format_string(&status["config_dir"])]),
        ("Clients", format_rows(&status["clients"], format_client)),
        ("Tabs", format_rows(&status["tabs"], format_tab)),
        ("Roots", format_rows(&status["store"]["folders"], format_workspace)),
    ];
    let sections = sections.map(|(title, rows)| format!("{title:10}{}", rows.join(&format!("\n{:10}", ""))));
    sections.join("\n")
}

fn format_client(client: &Value) -> String {
    let name = client["name"].as_str().unwrap_or("unnamed");
    let limit = if client["read_only"] == true { ", read-only" } else { "" };
    format!("{name} (process {}{limit}) on {}", client["pid"], format_string(&client["root"]))
}

fn format_tab(tab: &Value) -> String {
    match tab["kind"].as_str() {
        Some("canvas") => format!("the editor on {}", format_string(&tab["folder"])),
        _ => format!("the map page {:?} at {}", format_string(&tab["label"]), format_string(&tab["origin"])),
    }
}

pub(super) fn format_workspace(workspace: &Value) -> String {
    let count = match workspace["canvases"].as_u64() {
        Some(1) => "1 canvas".to_owned(),
        Some(count) => format!("{count} canvases"),
        None => "being scanned".to_owned(),
    };
    format!("{}: {count}", format_string(&workspace["path"]))
}

fn format_rows(list: &Value, format_row: fn(&Value) -> String) -> Vec<String> {
    let rows: Vec<_> = list.as_array().into_iter().flatten().map(format_row).collect();
    if rows.is_empty() { vec!["none".into()] } else { rows }
}

/// Without control characters, since pages choose their own labels.
pub(super) fn format_string(value: &Value) -> String {
    crate::cli::sanitize_line(value.as_str().unwrap_or("?"))
}
